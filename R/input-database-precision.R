# The precision that bins must have, and tests of whether they have it. Precision affects only the
# tightness of the bounds, never their validity. A margin is a margin of error, and `sample` is an
# element of split_bins_by_sample().

# Binning may increase a quantile's margin by this fraction.
quantile_tolerance <- 0.05

# The same for an average of quantiles. It is lower because that margin is only estimated.
average_tolerance <- 0.047

# A quantile's margin at the default `delta`, in standard errors of its rank.
default_z_score <- 1.645

# Sample sizes at which a band's critical value is fast to compute, exactly or from an inequality.
calibration_sizes <- c(1e2, 1e4, 2e7)
# No bound lies this many standard errors from its estimate.
max_z_score <- 10

# Over fewer ranks than this, the spacings between losses are too variable to estimate a margin.
min_rank_margin <- 30

# A table with at most this many times `max_distinct` rows is cheaper to group by value than to bin.
small_table_factor <- 10

# The precision that `analysis` requires, whose `risks` may be NULL. Quantile levels are on the
# user's `scale`, in ascending order of value.
#   max_distinct      a sample with at most this many distinct values gets one bin for each
#   small_table_rows  a table with at most this many rows is grouped by value
#   levels            the interval of levels that the risks weight
#   averages          for each unweighted average of quantiles: its `levels`, its minimum margin in
#                     standard errors as `z_score`, and whether its method `uses_band`
#   pointwise_levels  NULL, or the interval in which each quantile must meet `quantile_tolerance`
#                     even if the averages meet theirs
#   get_z_score       see new_z_score_function()
new_bin_precision <- function(analysis, scale, max_distinct) {
  get_levels <- function(risk) get_level_interval(risk, mirrored = is_score(scale))
  get_range <- function(risks) if (length(risks) > 0) range(vapply(risks, get_levels, double(2)))
  risks <- analysis$risks
  risks <- c(risks, if (identical(analysis$sides, 2L)) lapply(risks, `[[`, "best"))
  risks <- Filter(Negate(is.null), risks)
  method <- if (is_anytime(analysis$method)) "direct" else analysis$method$kind %||% "direct"
  # These methods and risks may concentrate their weight, or their margin, at any level.
  is_nonuniform <- method == "custom" |
    vapply(risks, function(risk) is_dispersion(risk) || risk$kind == "weighted", NA)
  is_average <- !is_nonuniform & vapply(risks, function(risk) risk$from < risk$to, NA)
  averages <- lapply(risks[is_average], function(risk) {
    # A band that extends into a tail is at least as wide as Kolmogorov-Smirnov's at the median.
    is_tail_band <- method != "direct" && (risk$from == 0 || risk$to == 1)
    z_score <- if (is_tail_band) sqrt(-2 * log(analysis$delta)) else -stats::qnorm(analysis$delta)
    list(levels = get_levels(risk), z_score = z_score, uses_band = method != "direct")
  })
  list(
    max_distinct = max_distinct, small_table_rows = small_table_factor * max_distinct,
    levels = get_range(risks) %||% c(0, 1), averages = averages,
    pointwise_levels = if (length(risks) > 0) get_range(risks[!is_average]) else c(0, 1),
    get_z_score = new_z_score_function(analysis)
  )
}

# A function from the sample size `n` to a quantile's minimum margin, in standard errors of its
# rank. For a full Berk-Jones band this increases with `n`, so a smaller size gives a lower bound.
new_z_score_function <- function(analysis) {
  # Only cdf_bound() has an empty list of risks.
  method <- analysis$method %||% if (identical(analysis$risks, list())) berk_jones()
  if (!identical(method$label, berk_jones()$label)) {
    return(function(n) default_z_score)
  }
  function(n) {
    size <- max(calibration_sizes[calibration_sizes <= n], 1)
    -stats::qnorm(invert_band(method, size, analysis$delta, 1L, NULL, 1)$critical_value)
  }
}

# The minimum margin, in ranks, of a bound on the quantile at each of `ranks`.
compute_rank_margin <- function(sample, ranks, precision) {
  pmax(precision$get_z_score(sample$n) * sqrt(ranks * (1 - ranks / sample$n)), min_rank_margin)
}

# The interval of ranks that a bound on the quantiles in `levels` can depend on. Non-finite losses
# shift the ranks. A pilot scaled up by `expansion` has that many times the variance in its ranks.
get_rank_interval <- function(sample, levels, expansion = 1) {
  standard_errors <- sqrt(expansion * sample$n * levels * (1 - levels))
  margins <- max_z_score * standard_errors + min_rank_margin + sample$nonfinite_count
  levels * sample$n + c(-1, 1) * margins
}

# The minimum margin of `average`, times the number of losses that it averages. Its influence
# function is the loss winsorised at `average$levels`. A band shifts all quantiles together, so
# there their standard errors add.
estimate_total_margin <- function(sample, average) {
  ranks <- pmin(pmax(average$levels * sample$n, min_rank_margin), sample$n - min_rank_margin)
  index <- pmin(findInterval(ranks, sample$max_rank, left.open = TRUE) + 1, length(sample$size))
  winsorised <- pmin(pmax(sample$mean, sample$mean[[index[[1]]]]), sample$mean[[index[[2]]]])
  standard_error <- if (average$uses_band) {
    edge_ranks <- sample$max_rank[-length(sample$size)]
    sum(diff(winsorised) * sqrt(edge_ranks * (1 - edge_ranks / sample$n)))
  } else {
    sqrt(sum(sample$size * (winsorised - sum(sample$size / sample$n * winsorised))^2))
  }
  if (is.finite(standard_error)) average$z_score * standard_error else 0
}

# Whether moving every loss to either endpoint of its bin keeps `average` within its tolerance.
is_average_precise <- function(average, sample) {
  is_used <- overlaps_ranks(sample, get_rank_interval(sample, average$levels))
  sum_shifts <- function(endpoint) sum((sample$size * abs(endpoint - sample$mean))[is_used])
  shift <- max(sum_shifts(sample$high), sum_shifts(sample$low))
  shift <= average_tolerance * estimate_total_margin(sample, average)
}

# Whether the width of each bin at `levels` is at most `quantile_tolerance` times the margin of an
# upper or lower quantile bound that falls in it.
are_quantiles_precise <- function(sample, levels, precision) {
  is_used <- overlaps_ranks(sample, get_rank_interval(sample, levels))
  index <- which(sample$low < sample$high & is_used)
  rank <- sample$max_rank[index] - sample$size[index] / 2
  rank_margin <- compute_rank_margin(sample, rank, precision)
  below <- c(-Inf, sample$high)[findInterval(rank - rank_margin, c(0, sample$max_rank)) + 1]
  above <- c(sample$low, Inf)[findInterval(rank + rank_margin, c(0, sample$max_rank))]
  margin <- pmin(sample$low[index] - below, above - sample$high[index])
  all(sample$high[index] - sample$low[index] <= quantile_tolerance * margin)
}

# Whether each bin holds one value, or else `sample` provably has over `max_distinct` values and its
# bins meet the tolerances. Every risk is an average of quantiles, so precise quantiles suffice.
is_sample_precise <- function(sample, precision) {
  interval_count <- sum(sample$low < sample$high)
  if (interval_count == 0 || length(sample$size) + interval_count <= precision$max_distinct) {
    return(interval_count == 0)
  }
  has_precise_averages <- all(vapply(precision$averages, is_average_precise, NA, sample))
  levels <- if (has_precise_averages) precision$pointwise_levels else precision$levels
  is.null(levels) || are_quantiles_precise(sample, levels, precision)
}

are_bins_precise <- function(bins, labels, precision) {
  # No query can refine the bins of a missing label, since NULL matches nothing in a join.
  bins <- vctrs::vec_slice(bins, !has_missing_label(bins, labels))
  !any(bins$low < bins$high, na.rm = TRUE) ||
    all(vapply(split_bins_by_sample(bins, labels), is_sample_precise, NA, precision))
}
