# The i.i.d. design: each observation is an independent unit, and all have equal weight.

new_independent_design <- function() {
  new_design("independent_design")
}

# Every observation is a sampling unit, as new_samples() has already counted.
#' @export
assign_sampling_units.independent_design <- function(design, samples, call) {
  samples
}

#' @export
get_valid_tests.independent_design <- function(design) {
  c("order_statistics", "gaffke", "betting", "anytime")
}

#' @export
describe_design.independent_design <- function(design) {
  list(
    unit = "observation", population = "",
    assumption = "the observations are independent draws from the population of interest"
  )
}

# Builds i.i.d. samples from `losses` with frequencies `counts`. `sizes` is the number of
# elements of `losses` for each predictor.
new_counted_samples <- function(losses, counts, scale, sizes = length(losses)) {
  table <- new_frame(value = orient_values(scale, losses), count = counts)
  blocks <- new_blocks(new_label_factor(as.character(seq_along(sizes))), sizes)
  new_samples(table, blocks, scale, new_independent_design())
}
