#' Risk measures: mean, value at risk and expected shortfall
#'
#' These functions specify the population parameter to bound. Each is a weighted average of the
#' quantiles of the loss distribution.
#'
#' * `expected_loss()` is the mean. For logical data it is a proportion, such as an error rate.
#' * `value_at_risk(beta)` is the value at risk (VaR): the `beta` quantile of the loss, such as the
#'   99th percentile (p99) of latency. For i.i.d. observations, its direct bound is Wilks's
#'   one-sided nonparametric tolerance bound, with content `beta` and confidence level `1 - delta`.
#' * `cvar(beta)` is the conditional value at risk (CVaR), or expected shortfall: the mean of the
#'   worst `1 - beta` proportion of the population.
#' * `var_interval(from, to)` is the average of the quantiles between the levels `from` and `to`,
#'   that is, a trimmed mean.
#'
#' The mean and CVaR depend on the most extreme losses, so their bounds are finite only if the worst
#' endpoint of `support` is finite.
#'
#' @section Which tail is bounded:
#' Quantile levels run from the best case (0) to the worst (1), for both losses and scores. A level
#' near 1 therefore always refers to the unfavourable tail: the upper tail of losses, or the lower
#' tail of scores and returns (`better = "higher"`).
#'
#' | Risk measure | For losses, an upper bound on | For scores, a lower bound on |
#' |---|---|---|
#' | `value_at_risk(0.99)` | The 99th percentile | The 1st percentile |
#' | `cvar(0.99)` | The mean of the highest 1% | The mean of the lowest 1% |
#' | `value_at_risk(0.01)` | The 1st percentile | The 99th percentile |
#' | `cvar(0.01)` | The mean of the highest 99% | The mean of the lowest 99% |
#'
#' Finance often names the tail probability instead. **A "1% VaR" is `value_at_risk(0.99)`**, not
#' `value_at_risk(0.01)`, and a "2.5% expected shortfall" is `cvar(0.975)`. For returns, use
#' `better = "higher"`; the result is then a return, and its sign is not reversed.
#'
#' @param beta A number: the quantile level, in `(0, 1)` for `value_at_risk()` and in `[0, 1)` for
#'   `cvar()`. It is not the confidence level.
#' @param from,to Numbers in `[0, 1]`, with `from < to`: the range of quantile levels.
#' @return An object of class `risk_measure`, to pass as `risk` to [risk_bound()] and related
#'   functions.
#' @seealso [weighted_risk()] for other weight functions; [gini()] for measures of dispersion.
#' @eval format_references(c("quantile_risk_control", "rockafellar_uryasev"))
#' @examples
#' risks <- list(expected_loss(), value_at_risk(0.9), cvar(0.9), var_interval(0.85, 0.95))
#' risk_bound(mortality_losses$logistic, risks, support = c(0, 1))
#'
#' # The "1% VaR" of returns: a lower confidence bound on their 1st percentile.
#' set.seed(1)
#' returns <- rnorm(2000, sd = 0.01)
#' risk_bound(returns, value_at_risk(0.99), better = "higher")
#' @concept value at risk
#' @concept value-at-risk
#' @concept conditional value at risk
#' @concept expected shortfall
#' @concept superquantile
#' @concept tail risk
#' @concept tolerance bound
#' @concept tolerance limit
#' @concept one-sided tolerance interval
#' @concept Wilks
#' @concept percentile
#' @concept p99
#' @concept tail latency
#' @concept trimmed mean
#' @name risk_measures
NULL

#' @rdname risk_measures
#' @export
expected_loss <- function() {
  new_uniform_risk("expected_loss()", 0, 1)
}

#' @rdname risk_measures
#' @export
value_at_risk <- function(beta) {
  beta <- check_level(beta, "beta", environment(), open = 0:1)
  new_quantile_risk(beta)
}

#' @rdname risk_measures
#' @export
cvar <- function(beta) {
  beta <- check_level(beta, "beta", environment(), open = 1)
  new_uniform_risk(format_call_label("cvar", beta), beta, 1)
}

#' @rdname risk_measures
#' @export
var_interval <- function(from, to) {
  interval <- check_interval(from, to, environment())
  new_uniform_risk(format_call_label("var_interval", interval), interval[[1]], interval[[2]])
}

#' Gini coefficient and Atkinson index
#'
#' These measures of dispersion describe how unequally a non-negative loss or score is distributed,
#' from 0 (all values equal) to 1. They need two-sided limits, so use them with [risk_ci()] or
#' [risk_compare()]. Requesting one asserts that no value can be negative.
#'
#' * `gini()` is half the mean absolute difference between two independent observations, divided by
#'   the mean.
#' * `atkinson(epsilon)` is one minus the ratio of the power mean of order `1 - epsilon` to the
#'   arithmetic mean.
#'
#' The confidence limits are the minimum and maximum of the measure over all distributions inside a
#' confidence band. The upper limit is below 1 only if `support` is finite and, for `epsilon >= 1`,
#' excludes 0. The dispersion of a distribution concentrated at 0 is defined as 0.
#'
#' @param epsilon A number from 0.001 to 10: the inequality aversion. Larger values give more weight
#'   to the smallest observations.
#' @return An object of class `risk_measure`, to pass as `risk`.
#' @eval format_references("dispersion_control")
#' @examples
#' risk_ci(mortality_losses$logistic, list(gini(), atkinson(0.5)), support = c(0, 1))
#' @concept Gini coefficient
#' @concept Gini index
#' @concept Atkinson index
#' @concept inequality measure
#' @export
gini <- function() {
  new_risk("gini", "gini()")
}

#' @rdname gini
#' @export
atkinson <- function(epsilon) {
  check_required(epsilon, "epsilon", "0.5", environment())
  epsilon <- check_number(epsilon, "epsilon", 0.001, 10, environment())
  new_risk("atkinson", format_call_label("atkinson", epsilon), epsilon = epsilon)
}
