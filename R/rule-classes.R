# Identifies the class score columns in a table of predictions.

# Returns `scores` without the numeric columns that the terms of `input` name, such as an `id`. A
# column named for one of the `labels` is kept, and so is the only numeric column. Text columns are
# kept for find_table_classes() to detect, unless only one other column remains.
drop_argument_columns <- function(scores, input, labels) {
  if (!is.data.frame(scores)) {
    return(scores)
  }
  quosures <- Filter(Negate(is.null), input[c("truth", "group", "id", "weights")])
  argument_names <- unlist(lapply(quosures, function(quosure) {
    expression <- rlang::quo_get_expr(quosure)
    is_pronoun <- rlang::is_call(expression, c("$", "[[")) &&
      rlang::is_symbol(expression[[2]], ".data")
    name <- if (is_pronoun) expression[[3]] else expression
    if (is_pronoun || is.symbol(name)) as.character(name)
  }))
  is_argument <- names(scores) %in% argument_names & !startsWith(names(scores), ".pred_") &
    !names(scores) %in% labels
  is_numeric <- vapply(scores, is_numeric_input, NA)
  is_dropped <- is_argument & (is_numeric | sum(!is_argument) == 1)
  if (any(is_dropped) && any(is_numeric & !is_dropped)) drop_columns(scores, is_dropped) else scores
}

# `[` would keep the grouping columns of a grouped table, and selects rows of a data.table.
drop_columns <- function(scores, is_dropped) {
  if (is.data.frame(scores)) {
    vctrs::new_data_frame(as.list(scores)[!is_dropped], nrow(scores))
  } else {
    scores[, !is_dropped, drop = FALSE]
  }
}

# `scores` without tidymodels' confidence limits, `.pred_lower_*` and `.pred_upper_*`. Such a name
# is a class if it or its counterpart is one of the `labels`, as "lower_middle" may be.
drop_interval_columns <- function(scores, labels) {
  is_limit <- if (length(dim(scores)) == 2) grepl("^\\.pred_(lower|upper)(_|$)", colnames(scores))
  if (!any(is_limit)) {
    return(scores)
  }
  to_lower_limit <- function(names) sub("^upper", "lower", names)
  is_limit <- is_limit & !to_lower_limit(get_class_names(scores)) %in% to_lower_limit(labels)
  if (all(is_limit[is_prediction_column(scores)])) scores else drop_columns(scores, is_limit)
}

is_prediction_column <- function(scores) {
  is_numeric <- if (is.data.frame(scores)) vapply(scores, is.numeric, NA) else TRUE
  startsWith(colnames(scores) %||% character(), ".pred_") & is_numeric
}

# Returns the labels that `truth` declares or contains, as a character vector.
list_truth_labels <- function(truth) {
  if (NCOL(truth) > 1) {
    return(get_class_names(truth))
  }
  c(levels(truth), names(attr(truth, "labels")), if (is.character(truth)) unique(unclass(truth)))
}

# Returns the classes of a table of predictions, or NULL if every score column is a class. For a
# factor `truth` they are its levels. A character `truth` declares no levels, so a class without
# observations keeps its column.
find_table_classes <- function(scores, truth) {
  is_prediction <- is_prediction_column(scores)
  is_numeric <- if (is.data.frame(scores)) vapply(scores, is_numeric_input, NA) else TRUE
  if (!any(is_prediction) && all(is_numeric)) {
    return(NULL)
  }
  columns <- get_class_names(scores)[if (any(is_prediction)) is_prediction else is_numeric]
  if (is.factor(truth)) {
    classes <- intersect(levels(truth), columns)
    # One matching column does not show that the columns are named for the levels.
    if (length(classes) > 1 || identical(classes, columns)) classes
  } else if (is.character(truth) && !any(is_prediction) && all(columns %in% truth)) {
    columns
  }
}

# A sentence on the `.pred_*` columns that are not among `classes`, or NULL.
describe_unused_columns <- function(scores, classes) {
  unused <- colnames(scores)[is_prediction_column(scores) & !get_class_names(scores) %in% classes]
  if (length(unused) > 0) {
    column_list <- format_list(dQuote(unused, FALSE), 6)
    paste0("Not levels of truth, and so not used as classes: ", column_list, ".")
  }
}
