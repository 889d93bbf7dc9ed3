# Support for custom_statistic(), whose score function `s` is user-defined.

# Converts `statistic` to the core's representation, for samples of up to `n` observations.
as_core_statistic <- function(statistic, n, call) {
  if (!is_custom_statistic(statistic)) {
    return(statistic)
  }
  if (!is.null(statistic$levels)) {
    return(list(kind = "frozen", levels = statistic$levels))
  }
  if (n > input_limits$custom_sample_size) {
    abort_input(c(
      "A custom statistic takes at most {format_count(input_limits$custom_sample_size)} rows, not
       {format_count(n)}.",
      i = "Use {.fn berk_jones} or {.fn kolmogorov_smirnov}."
    ), call)
  }
  scores <- function(u, i, n) check_return_value(statistic$s(u, i, n), length(u), "s", call)
  checked_size <- 0
  list(kind = "custom", scores = function(u, i, n) {
    if (n != checked_size) {
      check_non_decreasing(scores, n, call)
      checked_size <<- n
    }
    scores(u, i, n)
  })
}

# Checks on a grid that `scores` is non-decreasing in `u`, only to give a clear error. The band is
# valid regardless, because the core computes the crossing probability of the resulting levels.
check_non_decreasing <- function(scores, n, call) {
  u <- stats::plogis(seq(-8, 8, by = 0.5))
  ranks <- unique(round(seq(1, n, length.out = 5)))
  grid <- matrix(scores(rep(u, length(ranks)), rep(ranks, each = length(u)), n), length(u))
  invalid_ranks <- ranks[colSums(diff(grid) < -1e-12 * abs(grid[-1, ]), na.rm = TRUE) > 0]
  if (length(invalid_ranks) > 0) {
    abort_input(c(
      "{.arg s} must be non-decreasing in {.arg u}, but decreases at rank {invalid_ranks[[1]]}.",
      i = "For a statistic that is a maximum, change its sign."
    ), call)
  }
}

# Stores a custom statistic's band levels for each sample size in `statistic$levels`, because the
# environment of its function can change later.
store_custom_levels <- function(statistic, samples, alpha, sides, call) {
  if (is_custom_statistic(statistic)) {
    statistic$levels <- lapply(setdiff(samples$index$units, 0), function(n) {
      invert_band(statistic, n, alpha, sides, call)$levels
    })
  }
  statistic
}
