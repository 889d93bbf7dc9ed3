# Returns the core's piecewise polynomial table of the user-defined function `weight`, with
# breakpoints `edges`. `arg` is "psi" for a density, or "cumulative" for its integral.
tabulate_weight <- function(weight, arg, edges, call) {
  if (!is.function(weight)) {
    abort_argument(arg, "a function of the quantile level", weight, call)
  }
  # `levels` consists of ascending runs of length `run_size`.
  evaluate <- function(levels, run_size) {
    values <- matrix(check_return_value(weight(levels), length(levels), arg, call), run_size)
    is_invalid <- if (arg == "psi") values < 0 else rbind(FALSE, diff(values) < -1e-12)
    first <- match(TRUE, is_invalid | !is.finite(values))
    if (!is.na(first)) {
      abort_input(c(
        "{.arg {arg}} must be finite and {if (arg == 'psi') 'non-negative' else 'non-decreasing'}.",
        x = "At level {signif(levels[[first]], 4)} it is {signif(values[[first]], 4)}."
      ), call)
    }
    values
  }
  with_core_errors(core_tabulate_weight(evaluate, arg == "psi", edges), call) %||%
    abort_input(c(
      "{.arg {arg}} is too irregular to integrate accurately.",
      i = "List its discontinuities in {.arg breaks}."
    ), call)
}
