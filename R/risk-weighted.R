#' Quantile-weighted risk measures
#'
#' Defines a risk measure as the integral of `psi(p) * Q(p)` over `p` from `from` to `to`, where `Q`
#' is the quantile function of the loss. This is a distortion risk measure, and a spectral risk
#' measure if the weight is non-decreasing on `[0, 1]`. Its estimate is an L-statistic.
#'
#' The weight function is integrated once by adaptive quadrature, and the estimated integration
#' error is added to every bound. Quadrature can miss a feature that lies between its nodes, so list
#' the endpoints of any peak narrower than about 0.001 in `breaks`. If the weight is 0 above some
#' level, give that level as `to` or in `breaks`; otherwise the weight is assumed to extend to the
#' worst case.
#'
#' @param psi A vectorised function of the quantile level that is non-negative and integrates to 1
#'   on `[from, to]`. It may be omitted if `cumulative` is given.
#' @inheritParams risk_measures
#' @param ... Must be empty. The arguments that follow it must be named.
#' @param breaks `NULL`, or a numeric vector of the levels at which `psi` is discontinuous.
#' @param cumulative `NULL`, or a vectorised function that returns the exact integral of `psi` from
#'   `from` to its argument.
#' @return An object of class `risk_measure`, to pass as `risk`.
#' @eval format_references("quantile_risk_control")
#' @examples
#' # A linearly increasing weight gives the expected maximum of two independent losses.
#' worse_of_two <- weighted_risk(function(p) 2 * p)
#' risk_bound(mortality_losses$logistic, worse_of_two, support = c(0, 1))
#'
#' weighted_risk(cumulative = function(p) p^2)
#' weighted_risk(function(p) ifelse(p < 0.9, 0.5 / 0.9, 5), breaks = 0.9)
#' @concept spectral risk measure
#' @concept distortion risk measure
#' @concept L-statistic
#' @export
weighted_risk <- function(psi, from = 0, to = 1, ..., breaks = NULL, cumulative = NULL) {
  call <- environment()
  check_no_dots(...)
  psi <- if (!missing(psi)) psi
  edges <- get_weight_breaks(check_interval(from, to, call), breaks, call)
  table <- if (is.null(cumulative)) {
    tabulate_weight(psi, "psi", edges, call)
  } else {
    tabulate_weight(cumulative, "cumulative", edges, call)
  }
  if (abs(table$total - 1) > 1e-6) {
    abort_input(c(
      "The weight must integrate to 1 on [{from}, {to}], not {format(table$total, digits = 7)}.",
      i = "Rescale it if that is its true total. Otherwise name its jumps and narrow peaks in
           {.arg breaks}, or give its exact integral as {.arg cumulative}."
    ), call)
  }
  risk <- new_tabulated_risk(table, edges)
  if (!is.null(cumulative) && !is.null(psi)) {
    psi_risk <- new_tabulated_risk(tabulate_weight(psi, "psi", edges, call), edges)
    check_same_weight(risk, psi_risk, call)
  }
  risk
}

get_weight_breaks <- function(interval, breaks, call) {
  is_valid <- is.numeric(breaks) && isTRUE(all(breaks >= interval[[1]] & breaks <= interval[[2]]))
  if (!is.null(breaks) && !is_valid) {
    abort_argument("breaks", "quantile levels between `from` and `to`", breaks, call)
  }
  sort(unique(c(interval, breaks)))
}

# The risk measure for a weight `table`. Its [from, to] excludes only whole intervals between
# `edges` that have zero weight, because a zero elsewhere may be an underflow.
new_tabulated_risk <- function(table, edges) {
  intervals <- findInterval(table$edges[which(table$weighted)], edges)
  risk <- new_risk(
    "weighted", "weighted_risk()",
    from = edges[[min(intervals, length(edges) - 1)]], to = edges[[max(intervals, 1) + 1]],
    table = table[c("edges", "coefficients", "errors")]
  )
  if (has_uniform_weight(risk)) new_uniform_risk(risk$label, risk$from, risk$to) else risk
}

# The max rounding error by which the tabulated integral of a constant weight deviates from a line.
uniform_weight_tolerance <- 2e-14

has_uniform_weight <- function(risk) {
  edges <- risk$table$edges
  # 20 points on each panel, which is more than its polynomial has coefficients.
  levels <- as.vector(outer(diff(edges), 1:20 / 21) + edges[-length(edges)])
  uniform <- core_weight_above(new_uniform_risk(risk$label, risk$from, risk$to), levels)
  max(abs(core_weight_above(risk, levels) - uniform)) < uniform_weight_tolerance
}

check_same_weight <- function(risk, other, call) {
  levels <- seq(risk$from, risk$to, length.out = 101)
  error <- max(abs(diff(core_weight_above(risk, levels) - core_weight_above(other, levels))[2:99]))
  if (error > 1e-6) {
    abort_input(c(
      "{.arg cumulative} must be the integral of {.arg psi}; they differ by {signif(error, 2)}.",
      i = "Correct one of them, or give only one."
    ), call)
  }
}
