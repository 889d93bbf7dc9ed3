# The weighted design: each observation is an independent unit with a known weight.
# `records$weight` is that weight divided by `max_weight`.

new_weighted_design <- function(max_weight) {
  new_design("weighted_design", max_weight = max_weight)
}

#' @export
get_valid_tests.weighted_design <- function(design) {
  c("gaffke", "betting", "anytime")
}

# Every observation of positive weight is a sampling unit. Drops the others, and computes Kish's
# effective sample size.
#' @export
assign_sampling_units.weighted_design <- function(design, samples, call) {
  samples <- drop_zero_weights(samples)
  counts <- samples$records$count
  sizes <- samples$index$record_count
  samples$index$units <- sum_counts(counts, sizes)
  samples$index$effective_size <- compute_effective_sizes(samples$records$weight, counts, sizes)
  samples
}

# Removes the records of weight 0, which affect no test.
drop_zero_weights <- function(samples) {
  weights <- samples$records$weight
  if (min(weights, 1) > 0) samples else filter_records(samples, weights > 0)
}

# Kish's effective sample size for each run of `sizes` weights, with frequencies `counts` (or NULL).
# Very small weights are rescaled so that their squares do not underflow.
compute_effective_sizes <- function(weights, counts, sizes) {
  if (length(weights) > 0 && max(weights) < sqrt(.Machine$double.eps)) {
    weights <- weights / max(weights)
  }
  masses <- if (is.null(counts)) weights else weights * counts
  sums_of_squares <- sum_by_run(masses * weights, sizes)
  ifelse(sizes > 0, sum_by_run(masses, sizes)^2 / sums_of_squares, 0)
}

#' @export
describe_design.weighted_design <- function(design) {
  list(
    unit = "observation", population = "in the weighted population, ", features = "weights",
    assumption = c(
      "the observations are independent draws from one population",
      describe_weight_assumption(design, "weight")
    )
  )
}

# `noun` names what `max_weight` bounds.
describe_weight_assumption <- function(design, noun) {
  paste0(
    "the weights were not estimated from these data; no ", noun, " can exceed ",
    format_exactly(design$max_weight)
  )
}
