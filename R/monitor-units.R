# R chooses the unit of a difference of date-times from its values, so it can change between
# batches. A loss such as `elapsed > 300` must mean the same in all of them.

# Returns the unit of each difftime column that the formula of `input` computes with.
get_column_units <- function(input) {
  if (inherits(input$x, "formula") && is.call(input$x[[2]])) {
    columns <- as.list(input$data)[intersect(all.vars(input$x[[2]]), names(input$data))]
    lapply(Filter(function(column) inherits(column, "difftime"), columns), units)
  }
}

# Returns `data` with its duration columns in the named `column_units`.
convert_column_units <- function(data, column_units, call) {
  for (name in intersect(names(column_units), names(data))) {
    unit <- column_units[[name]]
    if (is_duration(data[[name]]) && get_duration_unit(data[[name]]) != unit) {
      data[[name]] <- .difftime(as_numbers(data[[name]], name, call, unit), unit)
    }
  }
  data
}

# Aborts if the loss of `input` depends on the unit that R chooses for a difference of date-times.
check_no_automatic_unit <- function(input, call) {
  term <- if (inherits(input$x, "formula")) parse_formula(input$x, call)$loss
  columns <- as.list(input$data)[intersect(all.vars(term), names(input$data))]
  if (!any(vapply(columns, inherits, NA, "POSIXt"))) {
    return(invisible())
  }
  evaluate_in_unit <- function(unit) {
    subtract <- function(e1, e2) {
      if (missing(e2)) {
        return(-e1)
      }
      if (inherits(e2, "POSIXt")) difftime(e1, e2, units = unit) else e1 - e2
    }
    env <- rlang::env(
      rlang::quo_get_env(term),
      `-` = subtract, difftime = function(..., units = unit) difftime(..., units = units)
    )
    loss <- evaluate_input_term(rlang::quo_set_env(term, env), input, call)
    if (is_duration(loss)) as_numbers(loss, "x", call, "secs") else loss
  }
  if (!isTRUE(all.equal(evaluate_in_unit("secs"), evaluate_in_unit("weeks")))) {
    abort_input(c(
      "{.code {rlang::as_label(term)}} depends on the unit of a difference of date-times, which R
       chooses separately for each batch.",
      i = "Fix the unit, as in {.code difftime(end, start, units = \"secs\")}."
    ), call)
  }
}
