# Selects and evaluates the columns of a predictions table.

selection_helpers <- c(
  "all_of", "any_of", "contains", "ends_with", "matches", "num_range", "starts_with"
)

check_predictions_table <- function(data, call) {
  check_required(data, "data", "predictions", call)
  if (!is.data.frame(data)) {
    hint <- if (inherits(data, c("tbl_lazy", "arrow_dplyr_query", "ArrowObject", "dtplyr_step"))) {
      "Use dplyr::collect() on the columns that you need."
    } else {
      "It has a row for each prediction, as from tune::collect_predictions() or augment()."
    }
    abort_argument("data", "a data frame", data, call, hint)
  }
  if (nrow(data) == 0) {
    abort_input("{.arg data} has no rows.", call)
  }
}

# Returns a list with a quosure for each column that the argument `arg` selects, named by its text.
# `term` may be a bare name, names as strings, `c()` of those, a range `a:b`, a tidyselect helper or
# any other expression.
select_terms <- function(term, data, arg, call) {
  if (rlang::quo_is_missing(term) || rlang::quo_is_null(term) || is_null_variable(term, data)) {
    return(list())
  }
  expr <- rlang::quo_get_expr(term)
  if (rlang::is_call(expr, "c")) {
    arguments <- lapply(unname(as.list(expr)[-1]), rlang::as_quosure, rlang::quo_get_env(term))
    terms <- do.call(c, lapply(arguments, select_terms, data, arg, call))
    return(terms[!duplicated(names(terms))])
  }
  names <- find_selected_names(term, data)
  if (is.null(names)) {
    # do.call() inlines a whole column, which is slow to deparse.
    label <- if (is.call(expr)) deparse1(rlang::quo_squash(term)) else rlang::as_label(term)
    return(rlang::set_names(list(term), label))
  }
  if (length(names) == 0 || !all(names %in% names(data))) {
    abort_input(c(
      "{.code {arg} = {rlang::as_label(term)}} must name columns of {.arg data}.",
      i = "The columns are {.field {names(data)}}."
    ), call)
  }
  lapply(rlang::set_names(names), function(name) rlang::quo_set_expr(term, as.name(name)))
}

# The column names that the quosure `term` denotes, or NULL if it is an expression for values.
find_selected_names <- function(term, data) {
  expr <- rlang::quo_get_expr(term)
  if (rlang::is_call(expr, ":")) {
    endpoints <- match(vapply(as.list(expr)[-1], rlang::as_label, ""), names(data))
    if (!anyNA(endpoints)) names(data)[endpoints[[1]]:endpoints[[2]]]
  } else if (rlang::is_call(expr, selection_helpers) && rlang::is_installed("dplyr")) {
    names(dplyr::select(vctrs::new_data_frame(as.list(data)), !!term))
  } else if (is.character(expr) && length(expr) != max(2, nrow(data))) {
    expr
  } else if (is.symbol(expr) && !as.character(expr) %in% names(data)) {
    value <- get0(as.character(expr), rlang::quo_get_env(term))
    if (is.character(value) && length(value) != nrow(data)) value
  }
}

# As select_terms(), for an argument that is one column. Returns its quosure, or NULL.
select_term <- function(term, data, arg, call) {
  terms <- select_terms(term, data, arg, call)
  if (length(terms) > 1) {
    abort_input("{.arg {arg}} must be one column, not {length(terms)}.", call)
  }
  if (length(terms) == 1) terms[[1]]
}

# The value of the quosure `term`, which must have one element or row for each row of `data`.
evaluate_column <- function(term, data, arg, call, allows_matrix = FALSE) {
  if (is.null(term)) {
    return(NULL)
  }
  check_rowwise_term(term, data, call)
  values <- evaluate_term(term, data, call)
  is_table <- is.list(values) || NCOL(values) > 1
  if (is.function(values) || NROW(values) != nrow(data) || (is_table && !allows_matrix)) {
    abort_input(c(
      "{.arg {arg}} must have one value for each of the {format_count(nrow(data))} rows, but
       {.code {rlang::as_label(term)}} is {describe_type(values)}.",
      i = "The columns are {.field {names(data)}}."
    ), call)
  }
  values
}

# Returns the quosures of `by`. A grouped data frame supplies them, except for the `model` column.
select_by_terms <- function(by, model, data, call) {
  terms <- select_terms(by, data, "by", call)
  groups <- if (inherits(data, "grouped_df")) setdiff(names(attr(data, "groups")), ".rows")
  groups <- setdiff(as.character(groups), if (!is.null(model)) rlang::as_label(model))
  if (length(terms) == 0) {
    return(lapply(rlang::set_names(groups), function(name) rlang::quo(!!as.name(name))))
  }
  if (!all(groups %in% names(terms))) {
    abort_input(c(
      "{.arg data} is grouped by {.field {groups}}, but {.arg by} is {.field {names(terms)}}.",
      i = "Leave out {.arg by}, or use {.fn dplyr::ungroup}."
    ), call)
  }
  terms
}

# Returns `rows`, with one index of each distinct element of the vector `x`, and `codes`, the index
# in `rows` of every element. Labels usually have low cardinality, and then one lookup in a small
# table is several times faster than hashing every element.
find_distinct_rows <- function(x) {
  keys <- as.vector(unclass(x))
  sampled_rows <- unique(round(seq(1, length(keys), length.out = min(length(keys), 1000))))
  rows <- sampled_rows[!duplicated(keys[sampled_rows])]
  codes <- match(keys, keys[rows])
  if (anyNA(codes)) {
    unmatched <- which(is.na(codes))
    new_rows <- unmatched[!duplicated(keys[unmatched])]
    codes[unmatched] <- length(rows) + match(keys[unmatched], keys[new_rows])
    rows <- c(rows, new_rows)
  }
  list(rows = rows, codes = codes)
}

# Equals `convert(labels, ...)`, a factor, but converts only the distinct labels.
convert_distinct_labels <- function(labels, convert, ...) {
  distinct <- find_distinct_rows(labels)
  converted <- convert(labels[distinct$rows], ...)
  new_label_factor(levels(converted), as.integer(converted)[distinct$codes])
}

# As as_label_factor(), whose error counts the missing labels.
encode_labels <- function(labels, arg, call) {
  labels <- as_labels(labels, arg, call)
  if (anyNA(labels)) {
    return(as_label_factor(labels, arg, call))
  }
  convert_distinct_labels(labels, as_label_factor, arg, call)
}

# Combines the `columns` of `by` into one `group` label for each row. If all are factors, every
# combination of their levels is a group; otherwise those that occur are. `labels` is a data frame
# of the columns' labels, with a row for each level of `group`.
combine_by_columns <- function(columns, call) {
  factors <- lapply(columns, encode_labels, "group", call)
  codes <- new_frame(lapply(factors, as.integer))
  is_declared <- all(vapply(columns, is.factor, NA))
  combinations <- if (is_declared || length(factors) == 1) {
    sizes <- vapply(factors, nlevels, 0)
    check_sample_count(prod(sizes), call)
    rev(expand.grid(rev(lapply(sizes, seq_len)), KEEP.OUT.ATTRS = FALSE))
  } else {
    vctrs::vec_sort(vctrs::vec_unique(codes))
  }
  labels <- Map(function(factor, code) levels(factor)[code], factors, combinations)
  names <- make.unique(do.call(paste, c(unname(labels), sep = " / ")))
  index <- if (length(factors) == 1) codes[[1]] else vctrs::vec_match(codes, combinations)
  list(
    group = new_label_factor(names, index), labels = new_frame(labels), is_declared = is_declared
  )
}
