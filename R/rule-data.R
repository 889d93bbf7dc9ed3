# The `data` argument of the calibrators.

check_rule_data <- function(data, call) {
  if (!is_column_list(data) || inherits(data, "tbl_lazy")) {
    hint <- if (inherits(data, c("tbl_lazy", "arrow_dplyr_query", "ArrowObject", "dtplyr_step"))) {
      "Use dplyr::collect() on it first."
    }
    abort_argument("data", "a data frame in memory", data, call, hint)
  }
  check_rule_ungrouped(data, "data", call)
}

# Aborts if `table`, the argument named `arg`, has dplyr groups.
check_rule_ungrouped <- function(table, arg, call) {
  if (inherits(table, "grouped_df")) {
    abort_input(c(
      "{.arg {arg}} is grouped by {.field {dplyr::group_vars(table)}}. {.arg delta} is divided
       among groups, so they must be named in the call.",
      i = if (arg == "data") {
        "Use {.code data = dplyr::ungroup(df)}, with {.arg group} for a threshold in each group."
      } else {
        "Give {.arg group}, or use {.fn dplyr::ungroup} for one threshold."
      }
    ), call)
  }
}

# Returns the value in `data` of the quosure `term`, which is checked like the left side of a
# formula. `other_terms` is a list of the quosures of the other arguments.
evaluate_data_term <- function(term, other_terms, data, call) {
  value <- evaluate_term(term, data, call)
  check_not_null(list(loss = term), list(loss = value), call)
  check_terms_use_data(data, c(list(loss = term), other_terms), value, rlang::as_label(term), call)
  value
}

# The display name of `value`, which the quosure `term` gave in a table; NULL unless it is a vector.
get_term_name <- function(value, term) {
  expr <- rlang::quo_squash(term)
  if (is.null(dim(value))) get_variable_name(value, expr) %||% deparse1(expr)
}

# As read_observations(), for a loss `input$x` with this `name`, evaluated in `input$data`.
read_data_observations <- function(input, name, analysis, call) {
  design <- read_design(input, analysis, call)
  observations <- read_wide_table(input$x, input$arg, evaluate_terms(input, call), call)
  observations$source["name"] <- list(name)
  resolve_values(resolve_sampling(observations, design, input, analysis, call), input, call)
}

# Aborts on `df |> calibrate_abstention(confidence, loss)`, where `risk`, an expression, names a
# column of the table `confidence`.
check_data_not_first <- function(confidence, risk, call) {
  if (is.data.frame(confidence) && is.symbol(risk) && as.character(risk) %in% names(confidence)) {
    abort_input(c(
      "{.arg confidence} must come first, with the table as {.arg data}.",
      i = "In a pipe, use {.code df |> calibrate_abstention(confidence, loss, ..., data = _)}."
    ), call)
  }
}
