#' Berk-Jones, Kolmogorov-Smirnov and custom confidence bands
#'
#' These functions specify a goodness-of-fit statistic. Inverting it gives a confidence band for the
#' distribution function of i.i.d. losses, and the band gives simultaneous confidence bounds on all
#' risk measures. See `vignette("method")`.
#'
#' * `berk_jones()` gives every order statistic the same pointwise error rate, so its band is narrow
#'   in the tails. With `from` or `to`, it constrains only the order statistics needed for that
#'   range of quantiles, and is narrower there. With `from == to` it constrains a single order
#'   statistic, which gives Wilks's bound on a quantile.
#' * `truncated_berk_jones()` is the Quantile Risk Control method of Snell and colleagues (2022):
#'   `berk_jones()` on the smallest range of quantile levels that covers all the requested risk
#'   measures. Results report that range, as in `berk_jones(0.9, 1)`. It is the default whenever
#'   [direct()] is not.
#' * `kolmogorov_smirnov()` gives a band of constant width, which is comparatively narrow near the
#'   median and wide in the tails. It is the exact counterpart of the Dvoretzky-Kiefer-Wolfowitz
#'   (DKW) band.
#' * `custom_statistic()` defines the statistic as the minimum over `i` of `s(U[i], i, n)`, where
#'   `U` holds the order statistics of `n` uniform variables. It is inverted again in every call, on
#'   one thread, for at most 1e6 observations.
#'
#' Choose the statistic before seeing the losses. None of these bands depends on the preprint behind
#' [direct()].
#'
#' @param from,to Numbers in `[0, 1]`, with `from <= to`: the range of quantile levels to cover.
#' @param s A function `s(u, i, n)` that is vectorised over `u` and `i`, and non-decreasing in `u`.
#' @return An object of class `riskbound_method`, to pass as `method` or to [invert_statistic()].
#' @seealso [direct()], which bounds each risk measure separately; [cdf_bound()] for the band
#'   itself.
#' @eval format_references(c("berk_jones", "birnbaum_tingey", "quantile_risk_control", "wilks"))
#' @examples
#' losses <- mortality_losses$logistic
#' risk_bound(losses, cvar(0.9), support = c(0, 1), method = kolmogorov_smirnov())
#' risk_bound(losses, cvar(0.9), support = c(0, 1), method = truncated_berk_jones())
#'
#' ratio <- custom_statistic(function(u, i, n) u * n / i)
#' invert_statistic(ratio, 100)
#' @concept Berk-Jones
#' @concept Berk Jones
#' @concept Kolmogorov-Smirnov
#' @concept Dvoretzky-Kiefer-Wolfowitz
#' @concept DKW
#' @concept Quantile Risk Control
#' @concept confidence band
#' @concept goodness-of-fit statistic
#' @name statistics
NULL

#' @rdname statistics
#' @export
berk_jones <- function(from = 0, to = 1) {
  interval <- check_interval(from, to, environment(), allow_equal = TRUE)
  new_berk_jones(interval[[1]], interval[[2]])
}

new_berk_jones <- function(from, to) {
  label <- format_call_label("berk_jones", if (from > 0 || to < 1) c(from, to))
  new_method("berk_jones", label, from = from, to = to)
}

#' @rdname statistics
#' @export
truncated_berk_jones <- function() {
  new_method("truncated", "truncated_berk_jones()")
}

#' @rdname statistics
#' @export
kolmogorov_smirnov <- function() {
  new_method("kolmogorov_smirnov", "kolmogorov_smirnov()")
}

#' @rdname statistics
#' @export
custom_statistic <- function(s) {
  check_required(s, "s", "function(u, i, n) u - i / n", environment())
  arguments <- if (is.function(s)) names(formals(args(s)))
  if (length(arguments) < 3 && !"..." %in% arguments) {
    abort_argument("s", "a function of the three arguments u, i and n", s, environment())
  }
  new_method("custom", "custom_statistic()", s = s)
}

is_custom_statistic <- function(statistic) {
  identical(statistic$kind, "custom")
}

# Removes the levels that store_custom_levels() added, which fit only the original sample sizes.
drop_custom_levels <- function(method) {
  if (is_custom_statistic(method)) method$levels <- NULL
  method
}
