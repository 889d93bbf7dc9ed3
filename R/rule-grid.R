# The grid of thresholds, and the starts: the thresholds with a positive initial alpha in the
# multiple testing procedure. Neither may depend on the calibration data.

# Short decimals, so that a threshold is easy to copy exactly.
uniform_grid <- 0:500 / 500

# Adds thresholds whose distance to 0 or 1 has two significant digits, down to 1e-8, where single
# precision rounds 1 - 1e-8 to 1.
fine_grid <- local({
  near <- as.vector(outer(10:99, 10^-(3:9)))
  sort(as.double(unique(sprintf("%.9f", c(uniform_grid, near, 1 - near)))))
})

# Multiples of 0.1 for uniformly spread scores, and integer log odds for scores concentrated near 0
# or 1.
default_starts <- c(1:9 / 10, stats::plogis(c(-8:-3, 3:8)))

# Returns the sorted `thresholds` and `is_default`. `scores` is the argument named `arg`. If
# `splits_delta`, each added threshold reduces alpha, so the default grid is coarser.
new_grid <- function(thresholds, scores, arg, splits_delta, call) {
  if (is.null(thresholds)) {
    check_probabilities(scores, arg, call)
    return(list(thresholds = if (splits_delta) uniform_grid else fine_grid, is_default = TRUE))
  }
  count <- if (is.numeric(thresholds) && is_numeric_input(thresholds)) length(thresholds) else 0
  max_count <- input_limits$thresholds
  if (count == 0 || count > max_count || anyNA(thresholds)) {
    requirement <- paste("1 to", format_count(max_count), "numbers, none of them missing")
    abort_argument("thresholds", requirement, thresholds, call)
  }
  thresholds <- sort(unique(as.vector(as_numbers(thresholds, "thresholds", call))))
  list(thresholds = thresholds, is_default = FALSE)
}

check_probabilities <- function(scores, arg, call) {
  extent <- core_extent(scores)
  if (extent$min < 0 || extent$max > 1) {
    abort_input(c(
      "The values of {.arg {arg}} range from {format_number(extent$min, 7, -1)} to
       {format_number(extent$max, 7, 1)}, outside the default grid on [0, 1].",
      i = "Give {.arg thresholds} computed from independent data, as in
           {.code thresholds = signif(quantile(training_{arg}, 0:500 / 500), 4)}."
    ), call)
  }
}

# Returns the grid indices from the most conservative threshold to the least.
get_testing_order <- function(grid, least_conservative) {
  size <- length(grid$thresholds)
  if (least_conservative == "largest") seq_len(size) else size:1
}

# Returns the grid indices with a positive initial alpha under `loss$procedure`.
get_start_indices <- function(grid, loss) {
  test_order <- get_testing_order(grid, loss$least_conservative)
  switch(loss$procedure,
    holm = test_order,
    fixed_sequence = test_order[[1]],
    fallback = if (grid$is_default) {
      findInterval(default_starts, grid$thresholds)
    } else {
      # Quadratic spacing is denser at the most conservative end, where a strict target is most
      # likely to be met.
      steps <- seq_along(default_starts) - 1
      unique(test_order[1 + floor(length(test_order) * steps^2 / length(steps)^2)])
    },
    abort_unknown("procedure", loss$procedure)
  )
}
