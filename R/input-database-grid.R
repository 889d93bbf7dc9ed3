# A grid is a piecewise-uniform binning of the losses: increasing `knots`, and for each segment
# between two knots a `density`, in bins per unit of loss. For large samples, one grid of a few
# segments usually meets the required precision, at a third of the cost of a query that joins rows
# to their cells. It is fitted to coarse bins, often those of a pilot scan of the first rows, and
# `expansion` is the number of rows in the table for each row scanned.

# The fraction of a margin of error that a grid aims to add. It is below `average_tolerance` to
# allow for the pilot's sampling error.
grid_tolerance <- 0.044
# A bin with `low < high` has at least two distinct values, so this proportion of `max_distinct`
# such bins shows that a sample exceeds `max_distinct`.
min_bin_proportion <- 0.55
# Above `max_distinct + max_bins_per_root_n * sqrt(n)` bins, joining rows to cells is cheaper.
max_bins_per_root_n <- 80
# This many extreme rows at each end of a pilot are too sparse to estimate a density from.
trimmed_row_count <- 50
# A tail segment is this many times as wide as the range of the adjacent `trimmed_row_count` rows.
tail_width_factor <- 3
# The density of losses is estimated at this many quantile levels, evenly spaced in log-odds.
density_level_count <- 200
# One more segment costs the engine about as much time as this proportion more bins.
segment_cost <- 0.1

# The SQL key of one grid for all samples in `bins`, or NULL if no grid is suitable.
fit_grid_key <- function(bins, source, precision, expansion = 1) {
  samples <- split_bins_by_sample(bins, source$labels)
  if (length(samples) == 0 || min(vapply(samples, `[[`, 0, "n")) < precision$small_table_rows) {
    return(NULL)
  }
  grids <- lapply(samples, fit_sample_grid, precision, expansion)
  if (any(vapply(grids, is.null, NA))) {
    return(NULL)
  }
  grid <- Reduce(function(x, y) merge_segments(overlay_grids(x, y)), grids)
  if (all(vapply(samples, is_grid_suitable, NA, grid, precision))) {
    build_grid_key_sql(grid, Reduce(`|`, lapply(grids, `[[`, "has_tails")), source$engine)
  }
}

# A grid for one sample, with `has_tails` for build_grid_key_sql(). NULL if the losses at
# `precision$levels` are nearly constant or too large to bin.
fit_sample_grid <- function(sample, precision, expansion) {
  # The rank interval must hold enough rows to show that the sample exceeds `max_distinct`.
  required <- get_rank_interval(sample, precision$levels, expansion) +
    c(-2, 2) * precision$max_distinct
  trim <- min(trimmed_row_count * expansion, sample$n / 4)
  trimmed <- pmin(pmax(required, trim), sample$n - trim)
  logits <- stats::qlogis(trimmed / sample$n)
  ranks <- sample$n * stats::plogis(seq(logits[[1]], logits[[2]], length.out = density_level_count))
  ranks <- ranks[!duplicated((ranks - ranks[[1]]) %/% trim)]
  losses <- interpolate_losses(sample, ranks)
  segments <- vctrs::vec_rbind(
    if (required[[1]] < trim) build_tail_segment(sample, trim, -1),
    new_frame(
      min_rank = ranks[-length(ranks)], max_rank = ranks[-1], size = diff(ranks),
      from = losses[-length(losses)], to = losses[-1]
    ),
    if (required[[2]] > sample$n - trim) build_tail_segment(sample, trim, 1)
  )
  segments <- vctrs::vec_slice(segments, segments$to - segments$from > min_binned_magnitude)
  density <- if (nrow(segments) > 0) compute_bin_density(segments, sample, precision, expansion)
  knots <- c(segments$from[1], segments$to)
  if (length(density) > 0 && all(is.finite(density)) && max(abs(knots)) <= max_binned_magnitude) {
    c(merge_segments(list(knots = knots, density = density)), list(has_tails = trimmed != required))
  }
}

# The losses at `ranks`, assuming that losses are uniform within each bin.
interpolate_losses <- function(sample, ranks) {
  edge_ranks <- c(rbind(sample$max_rank - sample$size, sample$max_rank))
  stats::approx(edge_ranks, c(rbind(sample$low, sample$high)), ranks, ties = "ordered")$y
}

# The segment for the `trim` lowest (`direction` -1) or highest (1) ranks. NULL if it would cross 0,
# where logarithmic cells are finer.
build_tail_segment <- function(sample, trim, direction) {
  rank <- if (direction > 0) sample$n else 0
  inner <- interpolate_losses(sample, rank - direction * trim * 1:2)
  ends <- inner[[1]] + c(0, tail_width_factor * (inner[[1]] - inner[[2]]))
  size <- tail_width_factor * trim
  if (sign(ends[[1]]) == sign(ends[[2]])) {
    new_frame(min_rank = rank, max_rank = rank, size = size, from = min(ends), to = max(ends))
  }
}

# The bins per unit of loss that each of `segments` needs to meet `precision`.
compute_bin_density <- function(segments, sample, precision, expansion) {
  widths <- segments$to - segments$from
  row_density <- segments$size / widths
  overlaps_levels <- function(levels) {
    ranks <- get_rank_interval(sample, levels, expansion)
    segments$max_rank >= ranks[[1]] & segments$min_rank <= ranks[[2]]
  }
  density <- numeric(nrow(segments))
  for (average in precision$averages) {
    # Binning shifts a loss by half its bin's width on average. For a given total shift, a density
    # proportional to sqrt(row_density) minimises the number of bins.
    is_used <- overlaps_levels(average$levels)
    unit_shift <- sum(sqrt(segments$size * widths)[is_used]) / 2
    max_shift <- grid_tolerance * estimate_total_margin(sample, average)
    density <- pmax(density, is_used * sqrt(row_density) * unit_shift / max_shift)
  }
  if (!is.null(precision$pointwise_levels)) {
    rank_margin <- pmin(
      compute_rank_margin(sample, segments$min_rank, precision),
      compute_rank_margin(sample, segments$max_rank, precision)
    )
    # Part of a segment may be as dense as its neighbour. `inflation` allows for sampling error in
    # the pilot and in the spacings between losses.
    neighbour_density <- pmax(c(row_density[-1], 0), c(0, row_density[-length(row_density)]))
    peak_density <- pmax(row_density, (row_density + neighbour_density) / 2)
    inflation <- (1 + 2 * sqrt(expansion / segments$size)) * (1 + 4 / sqrt(rank_margin))
    required <- peak_density * inflation / (grid_tolerance * rank_margin)
    density <- pmax(density, overlaps_levels(precision$pointwise_levels) * required)
  }
  bin_deficit <- max(0, 1.1 * min_bin_proportion * precision$max_distinct - sum(density * widths))
  density + row_density * bin_deficit / sum(segments$size)
}

# The grid whose density is the pointwise maximum of those of the grids `x` and `y`.
overlay_grids <- function(x, y) {
  knots <- sort(unique(c(x$knots, y$knots)))
  starts <- knots[-length(knots)]
  get_density <- function(grid) c(0, grid$density, 0)[findInterval(starts, grid$knots) + 1]
  list(knots = knots, density = pmax(get_density(x), get_density(y)))
}

# Greedily merges adjacent segments, at the higher of their densities, while the bins that a merge
# adds cost less than `segment_cost`.
merge_segments <- function(grid) {
  while (length(grid$density) > 1) {
    widths <- diff(grid$knots)
    change <- diff(grid$density)
    added_bins <- ifelse(change > 0, change * widths[-length(widths)], -change * widths[-1])
    index <- which.min(added_bins)
    if (added_bins[[index]] > segment_cost * sum(grid$density * widths)) break
    grid$density[[index]] <- max(grid$density[index + 0:1])
    grid <- list(knots = grid$knots[-(index + 1)], density = grid$density[-(index + 1)])
  }
  grid
}

# The number of keys before each knot. Two spare keys in each segment keep the segments' keys
# disjoint despite rounding.
compute_knot_offsets <- function(grid) cumsum(c(0, ceiling(grid$density * diff(grid$knots)) + 2))

# Whether the keys of `grid` fit in 32 bits, and `sample` is expected to fill enough of its bins to
# exceed `max_distinct` but few enough to be cheaper than a join.
is_grid_suitable <- function(sample, grid, precision) {
  offsets <- compute_knot_offsets(grid)
  get_key <- function(losses) stats::approx(grid$knots, offsets, losses, rule = 2)$y
  bin_count <- sum(pmin(sample$size / 2, get_key(sample$high) - get_key(sample$low)))
  isTRUE(min_grid_key + max(offsets) < max_grid_key) &&
    bin_count > min_bin_proportion * precision$max_distinct &&
    bin_count <= precision$max_distinct + max_bins_per_root_n * sqrt(sample$n)
}
