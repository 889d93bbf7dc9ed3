# Bounds on a stratified sample that reduce to weighted sums of the strata's means.

# Replaces the betting bound `spec`, if the stratum weights and sizes make another one tighter.
# The design of an upgraded certificate has `saved_constructions`, by kind of risk.
prefer_stratum_sum <- function(spec, samples, sides) {
  design <- samples$design
  risk <- spec$risk
  has_reduction <- spec$upper$kind == "reduction" && has_stratum_reduction(risk) &&
    (is.null(risk$best) || has_stratum_reduction(risk$best))
  if (!has_reduction || is.null(design$stratum_sizes) || is_tail_search_too_large(risk, samples)) {
    return(spec)
  }
  alpha <- spec$upper$alpha
  is_binary <- switch(risk$kind,
    mean = has_binary_units(samples),
    quantile = is.null(samples$records$unit),
    FALSE
  )
  is_bounded <- risk$kind == "quantile" || all(is.finite(samples$scale$support))
  construction <- design$saved_constructions[[risk$kind]] %||%
    select_stratum_construction(design, alpha, is_binary, is_bounded, risk$kind == "mean")
  if (construction == "betting") {
    return(spec)
  }
  method <- new_bound_method("strata", alpha, construction = construction)
  new_bound_spec(risk, sum_labels[[construction]], method, if (sides == 2) method)
}

# A mean of quantiles has a reduction if it extends to an end of the distribution.
has_stratum_reduction <- function(risk) {
  risk$kind %in% c("mean", "quantile", "cvar") ||
    (risk$kind == "interval" && (risk$from == 0 || risk$to == 1))
}

# The limit on a tail mean tests about a hundred ranges of its quantile, each in every stratum.
# Beyond these sizes that takes too long, and the ranges are too wide if the losses have a gap
# there.
max_tail_search_strata <- 64
max_tail_search_units <- 1e4

is_tail_search_too_large <- function(risk, samples) {
  sizes <- samples$design$stratum_sizes
  # Any cluster may have observations in the tail.
  tail_proportion <- if (is.null(samples$records$unit)) risk$to - risk$from else 1
  risk$kind %in% c("cvar", "interval") && (
    sum(samples$design$stratum_weights > 0) > max_tail_search_strata ||
      max(rowSums(sizes)) * tail_proportion > max_tail_search_units
  )
}

# The name of one construction for every predictor; see select_sum_construction(). The sum of the
# strata's limits is considered only if `allows_separate`, or if there is one stratum.
select_stratum_construction <- function(design, alpha, is_binary = FALSE, is_bounded = TRUE,
                                        allows_separate = FALSE, max_width = max_region_width) {
  cell_sizes <- t(design$stratum_sizes)
  is_used <- cell_sizes > 0 & design$stratum_weights > 0
  if (!any(is_used)) {
    return("betting")
  }
  predictor <- col(cell_sizes)[is_used]
  # Empty strata count against separate limits, which the approximation favours on small strata.
  sizes <- summarise_sum_sizes(new_frame(
    sum = match(predictor, unique(predictor)), size = cell_sizes[is_used],
    weight = unname(design$stratum_weights)[row(cell_sizes)[is_used]],
    is_bounded = rep(is_bounded, length(predictor))
  ), alpha, separate_alpha = alpha / sum(design$stratum_weights > 0))
  is_separate <- allows_separate && sum(sizes$bonferroni_margin) < sum(sizes$betting_margin)
  select_sum_construction(lapply(sizes, max), is_binary, is_separate, max_width)
}

# The core's name for the test of paired differences in `risk`, each limit at error rate `alpha`.
select_paired_test <- function(samples, method, risk, alpha) {
  design <- samples$design
  if (risk$kind != "mean" || is.null(design$stratum_sizes)) {
    return(select_mean_test(design, method))
  }
  max_width <- if (has_binary_units(samples)) max_region_width else max_difference_region_width
  select_stratum_construction(design, alpha, max_width = max_width)
}
