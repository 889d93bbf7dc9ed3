#' Boundary crossing probability of uniform order statistics
#'
#' Computes the probability that `U[i] < lower[i]` or `U[i] > upper[i]` for some `i`, where `U`
#' holds the order statistics of `n = length(lower)` independent standard uniform variables. This is
#' the error rate of the confidence band with that boundary.
#'
#' The computation time is nearly linear in `n`. The relative error is below 1e-9 for probabilities
#' down to at least 1e-25. Any probability mass that the recursion truncates is counted as crossing,
#' which is conservative.
#'
#' @param lower A non-decreasing numeric vector with values in `[0, 1]`: the lower boundary for each
#'   order statistic.
#' @param upper `NULL`, or a non-decreasing numeric vector of the same length with values in
#'   `[0, 1]`: the upper boundary.
#' @return A number: the crossing probability.
#' @seealso [invert_statistic()] to find a boundary with a given crossing probability.
#' @examples
#' # The boundary a * i / n has crossing probability a, for every n.
#' crossing_probability(0.05 * (1:1000) / 1000)
#'
#' band <- invert_statistic(berk_jones(), 100, sides = 2)
#' crossing_probability(band$levels, band$upper_levels)
#' @concept boundary crossing probability
#' @concept order statistics
#' @export
crossing_probability <- function(lower, upper = NULL) {
  call <- environment()
  check_levels(lower, "lower", call)
  if (!is.null(upper)) {
    check_levels(upper, "upper", call)
    if (length(upper) != length(lower)) {
      abort_input(c(
        "{.arg upper} must have the length of {.arg lower}, {length(lower)}, not {length(upper)}.",
        i = "Use 1 for a rank that has no upper level."
      ), call)
    }
  }
  if (lower[[length(lower)]] == 1 || any(lower >= upper)) {
    return(1)
  }
  run_core("Computing", function(progress) {
    core_crossing(as.double(lower), as.double(upper), progress)
  }, call)
}

check_levels <- function(levels, arg, call) {
  check_required(levels, arg, "c(0.01, 0.2)", call)
  if (!is.numeric(levels) || is.object(levels) || length(levels) == 0) {
    abort_argument(arg, "a numeric vector of levels", levels, call)
  }
  if (length(levels) > input_limits$levels) {
    abort_input("{.arg {arg}} may hold at most {format_count(input_limits$levels)} levels.", call)
  }
  if (anyNA(levels) || min(levels) < 0 || max(levels) > 1) {
    first <- which(is.na(levels) | levels < 0 | levels > 1)[[1]]
    abort_input(
      "{.arg {arg}} must lie in [0, 1], but element {first} is {describe_value(levels[[first]])}.",
      call
    )
  }
  if (is.unsorted(levels)) {
    abort_input(c(
      "{.arg {arg}} must be non-decreasing, but it decreases after element
       {which(diff(as.vector(levels)) < 0)[[1]]}.",
      i = "{.code {if (arg == 'lower') 'cummax(lower)' else 'rev(cummin(rev(upper)))'}} has the
           same crossing probability."
    ), call)
  }
}
