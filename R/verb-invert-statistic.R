#' Critical value and boundary of a goodness-of-fit statistic
#'
#' Inverts a goodness-of-fit statistic to obtain the boundary (the `levels`) of a confidence band.
#' It finds the largest critical value whose boundary has a
#' [crossing probability][crossing_probability] of at most `delta`. With probability at least
#' `1 - delta`, the distribution function at the `i`-th smallest of `n` i.i.d. losses is then at
#' least `levels[i]`, simultaneously for all `i`.
#'
#' The crossing probability never exceeds `delta`, and is within a relative 1e-8 of it whenever the
#' statistic can attain that value. It can be lower if upper levels are so close to 1 that double
#' precision limits them. If more than 1e7 order statistics are constrained, an inequality replaces
#' the exact computation: the band is then conservative, and `crossing_probability` is an upper
#' bound. Results are cached in memory, up to 200 MB.
#'
#' @param statistic A method object: [berk_jones()], [kolmogorov_smirnov()] or [custom_statistic()].
#' @param n A whole number from 1 to 2e7: the sample size.
#' @param delta A number from 1e-25 to 0.5: the error rate of the band.
#' @param sides A number: 1 for a lower boundary only, or 2 for lower and upper boundaries with a
#'   joint error rate of `delta`.
#' @param ... Must be empty.
#' @return An object of class `inverted_statistic`; see [riskbound-results] for its methods. It is a
#'   list with the components `levels`, `critical_value`, `ranks` (the first and last constrained
#'   order statistics), `crossing_probability`, `exact` (`FALSE` for a conservative band) and, for
#'   two sides, `upper_levels`. `as.data.frame()` has the columns `rank`, `level` and `upper_level`.
#' @eval format_references(c("berk_jones", "quantile_risk_control"))
#' @examples
#' band <- invert_statistic(berk_jones(0.9), 500)
#' band
#' band$ranks
#' plot(invert_statistic(berk_jones(), 100, sides = 2))
#' @concept critical value
#' @concept goodness-of-fit statistic
#' @export
invert_statistic <- function(statistic, n, delta = 0.05, sides = 1, ...) {
  call <- environment()
  check_no_dots(...)
  check_statistic(statistic, "statistic", call)
  check_required(n, "n", "500", call)
  n <- check_number(n, "n", 1, input_limits$levels, call,
    whole = TRUE,
    hint = if (is_number(n) && n > input_limits$levels) {
      "risk_bound() and cdf_bound() take larger samples, and need no vector of levels."
    }
  )
  delta <- check_delta(delta, call, min = input_limits$alpha)
  sides <- check_sides(sides, call)
  rlang::exec(new_result, "inverted_statistic", !!!invert_band(statistic, n, delta, sides, call),
    statistic = statistic, n = n, delta = delta, sides = sides
  )
}
