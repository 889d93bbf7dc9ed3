# Class scores as a matrix, and its columns matched to a rule's classes.

get_class_names <- function(x) {
  if (!is.null(colnames(x))) enc2utf8(sub("^\\.pred_", "", colnames(x)))
}

# Returns `scores` as a numeric matrix with class names. From a table it selects the `.pred_*`
# columns, or else any named in `classes`. Missing values are kept.
as_scores <- function(scores, call, classes = NULL, arg = "scores") {
  if (is.null(dim(scores)) && length(classes) > 1 && all(classes %in% names(scores))) {
    scores <- rbind(scores)
  }
  is_class <- if (is.matrix(scores)) get_class_names(scores) %in% classes
  if (any(is_class) && !all(is_class)) {
    scores <- scores[, is_class, drop = FALSE]
  }
  if (is.data.frame(scores)) {
    is_selected <- is_prediction_column(scores) &
      (is.null(classes) | get_class_names(scores) %in% classes)
    if (!any(is_selected)) {
      is_selected <- names(scores) %in% classes
    }
    scores <- list2DF(as.list(scores)[is_selected | !any(is_selected)], nrow(scores))
  } else if (is.list(scores)) {
    abort_argument(arg, "a numeric vector, matrix or data frame", scores, call)
  }
  check_not_text(scores, arg, call)
  joined <- concatenate_columns(scores, arg, call)
  if (!is.null(joined$unit)) {
    abort_input(c(
      "{.arg {arg}} cannot be durations, since a threshold has no unit.",
      i = "Convert them, as in {.code as.numeric({arg}, units = \"secs\")}."
    ), call)
  }
  classes <- if (length(dim(scores)) == 2) get_class_names(scores)
  if (anyDuplicated(classes) > 0) {
    abort_input("{.arg {arg}} has the class {.val {classes[anyDuplicated(classes)]}} twice.", call)
  }
  shape <- c(joined$lengths[[1]], length(joined$lengths))
  `attributes<-`(joined$values, list(dim = shape, dimnames = list(NULL, classes)))
}

# The general hints for text convert it to losses, whose direction is the opposite of a score's.
check_not_text <- function(scores, arg, call) {
  is_text <- function(x) is.character(x) || is.factor(x)
  if (is_text(scores)) {
    abort_input(c(
      "{.arg {arg}} must hold numbers, not {describe_type(scores)}.",
      i = "Convert numbers stored as text with {.code as.numeric(as.character({arg}))}, and a factor
           whose levels run from least to most likely with {.code as.integer({arg})}."
    ), call)
  }
  text_columns <- if (is.data.frame(scores)) names(Filter(is_text, as.list(scores)))
  if (length(text_columns) > 0) {
    abort_input(c(
      "Every column of {.arg {arg}} must hold numbers, but {.field {text_columns}} {?is/are} text.",
      i = "Pass only the columns of scores."
    ), call)
  }
}

# Returns the `count` columns of `x` in the order of `classes`: by name if both have names, and
# otherwise by index.
match_classes <- function(x, classes, count, arg, call) {
  if (!is.null(colnames(x)) && !all(classes %in% colnames(x))) {
    abort_input(c(
      "{.arg {arg}} has no column for {.val {setdiff(classes, colnames(x))}}.",
      i = "Columns are matched by name, and it has {.val {colnames(x)}}."
    ), call)
  }
  if (ncol(x) != count) {
    abort_input(
      "{.arg {arg}} must have {count} column{?s}, one for each class, not {ncol(x)}.", call
    )
  }
  if (is.null(colnames(x)) || is.null(classes) || identical(colnames(x), classes)) {
    `colnames<-`(x, classes %||% colnames(x))
  } else {
    x[, classes, drop = FALSE]
  }
}

# Returns `scores` and the true `labels` as matrices with the same columns, and any `matching`
# sentences; see as_truth().
read_classes <- function(scores, truth, call) {
  score_matrix <- as_scores(scores, call, find_table_classes(scores, truth))
  parsed <- as_truth(truth, score_matrix, call)
  parsed$matching <- c(parsed$matching, describe_unused_columns(scores, colnames(score_matrix)))
  c(list(scores = score_matrix), parsed)
}
