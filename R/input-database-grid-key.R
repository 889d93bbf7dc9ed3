# The SQL that maps a loss `x` to the integer key of its bin in a grid (see input-database-grid.R).
# Losses outside the grid are keyed by their logarithmic cell (see input-database-query.R).

# The `cells_per_log` of a tail that affects the bounds, whose cells should hold few rows.
tail_cells_per_log <- 8192
# Keys are 32-bit integers, which engines group fastest. Grid keys lie in this range, above the
# cell keys.
min_grid_key <- 1e8
max_grid_key <- 2e9

# `has_tails` says, for the lower and the upper tail, whether it affects the bounds. Keys are even
# below the grid and odd above it, since one cell may extend to both sides.
build_grid_key_sql <- function(grid, has_tails, engine) {
  to_sql <- function(x) vapply(x, build_number_sql, "", engine)
  # Losses outside the binned magnitudes cannot be their own integer keys. They share overflow bins,
  # by sign: one for tiny, one for huge and one for infinite losses.
  overflow_key <- sprintf(
    "SIGN(x) * CASE WHEN ABS(x) < 1 THEN 1 WHEN ABS(x) < %s THEN 2e7 ELSE 3e7 END", to_sql(Inf)
  )
  resolutions <- ifelse(has_tails, tail_cells_per_log, cells_per_log)
  cell_keys <- build_cell_key_sql(engine, resolutions, overflow_key)
  knots <- to_sql(grid$knots)
  offsets <- compute_knot_offsets(grid)
  # The engine tests the cases in order, so the segments with the most bins come first.
  segments <- order(diff(offsets), decreasing = TRUE)
  cases <- sprintf(
    "WHEN x BETWEEN %1$s AND %2$s THEN FLOOR(%3$s + %4$s * (x - %1$s))", knots[segments],
    knots[segments + 1], to_sql(min_grid_key + offsets[segments]), to_sql(grid$density[segments])
  )
  sprintf(
    "CAST(CASE %s WHEN x < %s THEN 2 * %s ELSE 2 * %s + 1 END AS INTEGER)",
    paste(cases, collapse = " "), knots[[1]], cell_keys[[1]], cell_keys[[2]]
  )
}

# Whether any overflow bin holds more than one distinct loss.
has_overflow_bins <- function(bins) {
  magnitude <- pmax(abs(bins$low), abs(bins$high))
  is_overflow <- magnitude < min_binned_magnitude | magnitude > max_binned_magnitude
  any(bins$low < bins$high & is_overflow, na.rm = TRUE)
}
