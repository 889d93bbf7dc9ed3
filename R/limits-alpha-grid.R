# Limits on a difference, from each sample's own confidence limits at several error rates.
# vignette("decisions") has the proof.

# Above this many units, the bands or quantile grids take most of a comparison's time.
max_fine_band_grid_size <- 5e4

# Each error rate costs two limits for each sample. Twelve would narrow an interval by only 1%. The
# width of a large band or quantile grid depends so little on its error rate that four widen an
# interval by about 1%. Under anytime(), the error rates must not depend on the sample sizes.
select_alpha_grid_size <- function(samples, analysis) {
  is_weighted_risk <- vapply(analysis$risks, `[[`, "", "kind") == "weighted"
  has_band <- any(are_dispersion(analysis$risks)) ||
    (any(is_weighted_risk) && !uses_order_statistics(samples$design, analysis$method))
  is_large <- max(samples$index$units) > max_fine_band_grid_size
  if (has_band && is_large && !is_anytime(analysis$method)) 4 else 8
}

# Returns the `estimates` of each sample and the `limits` of each pair, for each risk of `analysis`.
# The upper limit is the maximum over k of the first sample's upper limit at `alphas[k]` minus the
# second's lower limit at `rev(alphas)[k]`. `analysis$alpha` only selects the bound methods. With
# `sides` 1, the lower limit on the loss scale is -Inf.
compute_grid_differences <- function(samples, pairs, analysis, alphas, sides, call) {
  risk_count <- length(analysis$risks)
  tables <- compute_grid_limits(samples, analysis, alphas, call)
  first <- get_block_indices(pairs$first, risk_count)
  second <- get_block_indices(pairs$second, risk_count)
  compute_upper_limits <- function(first, second) {
    do.call(pmax, Map(function(table, opposite_table) {
      subtract_rounding_up(table$upper[first], opposite_table$lower[second])
    }, tables, rev(tables)))
  }
  limits <- new_frame(
    lower = if (sides == 2) -compute_upper_limits(second, first) else -Inf,
    upper = compute_upper_limits(first, second)
  )
  widest <- tables[[1]]
  check_pooled_limits(widest, samples, analysis$risks, call)
  keeps_band <- shares_two_sided_band(analysis$risks, analysis$method)
  widest_analysis <- modify_spec(analysis, alpha = alphas[[1]] * if (keeps_band) 1 else 2)
  explain_ends <- function(ends) explain_limits(widest, samples, widest_analysis, ends, call)
  first_notes <- explain_ends(if (sides == 2) c("lower", "upper") else "upper")
  second_notes <- if (sides == 2) first_notes else explain_ends("lower")
  risk <- widest$risk[first]
  list(estimates = tabulate_limits(widest, samples, analysis$risks), limits = new_frame(
    risk = names(analysis$risks)[risk],
    orient_intervals(limits, get_risk_signs(analysis$risks, samples$scale)[risk]) + 0,
    method = format_pair_method(
      if (length(alphas) > 1) "independent" else "unpaired", widest$method[first],
      widest$method[second]
    ),
    note = ifelse(is.na(first_notes[first]), second_notes[second], first_notes[first])
  ))
}

# Returns a table like that of compute_limits() for each of the ascending `alphas`, which is the
# error rate of each limit.
compute_grid_limits <- function(samples, analysis, alphas, call) {
  keeps_band <- shares_two_sided_band(analysis$risks, analysis$method)
  limits <- compute_limits(samples, analysis, call, specify = function(...) {
    specs <- specify_bounds(...)
    unlist(lapply(alphas, function(alpha) lapply(specs, set_limit_alpha, alpha, keeps_band)), FALSE)
  })
  risk_count <- length(analysis$risks)
  alpha_index <- (limits$risk - 1L) %/% risk_count + 1L
  limits$risk <- limits$risk - (alpha_index - 1L) * risk_count
  nest_grid_limits(vctrs::vec_split(limits, alpha_index)$val)
}

# Widens the limits in each of `tables` to contain those of all later tables, whose error rates are
# higher. The proof needs that, and a bound method need not be monotone in its error rate.
nest_grid_limits <- function(tables) {
  for (index in rev(seq_along(tables))[-1]) {
    tables[[index]]$lower <- pmin(tables[[index]]$lower, tables[[index + 1]]$lower)
    tables[[index]]$upper <- pmax(tables[[index]]$upper, tables[[index + 1]]$upper)
  }
  tables
}
