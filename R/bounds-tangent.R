# The direct (tangent) bound on a weighted risk, and the sample size from which it is the default.

# Whether the loss `support` is finite on each side that has a confidence limit.
has_tangent_support <- function(sides, support) {
  support[[2]] < Inf && (sides == 1 || support[[1]] > -Inf)
}

specify_tangent_bound <- function(risk, alpha, sides, support) {
  if (!has_tangent_support(sides, support)) {
    return(specify_band_bound(risk, alpha, sides))
  }
  bound_method <- new_bound_method("tangent", alpha / sides)
  new_bound_spec(risk, direct_label, bound_method, if (sides == 2) bound_method)
}

# The min sample size at which the tangent bound is the default, for the error rate `alpha` of one
# limit. The formula is fitted so that, in bench/margins.R, a band's margin is never 10% smaller.
get_tangent_min_size <- function(risk, alpha) {
  ceiling(20 * sqrt(-log(alpha)) * (1 + compute_weight_variation(risk))^3.5)
}

# The total variation of the weight function, with a change at level p scaled by sqrt(p * (1 - p)).
compute_weight_variation <- function(risk) {
  # The grid is densest near 0 and 1, like a band's levels, and finer than a band for n = 1e6.
  levels <- sin(seq(0, pi / 2, length.out = 4097))^2
  weights <- -diff(core_weight_above(risk, levels)) / diff(levels)
  interior_levels <- levels[-c(1, length(levels))]
  sum(abs(diff(weights)) * sqrt(interior_levels * (1 - interior_levels)))
}
