# The clustered design: each id is an independent unit. The risk is that of a random observation of
# a random id or, with weights, of an observation sampled with probability proportional to weight.

new_clustered_design <- function(id_name, max_weight) {
  new_design("clustered_design", id_name = id_name, max_weight = max_weight)
}

#' @export
get_valid_tests.clustered_design <- function(design) {
  c("gaffke", "betting", "anytime")
}

# Makes each cluster a sampling unit. With weights, it first drops the records of weight 0, and then
# checks each cluster's total against `max_weight` and computes Kish's effective sample size.
#' @export
assign_sampling_units.clustered_design <- function(design, samples, call) {
  if (is.null(design$max_weight)) {
    return(assign_unit_numbers(samples))
  }
  samples <- assign_unit_numbers(drop_zero_weights(samples))
  weights <- sum_unit_weights(samples)
  check_id_weights(weights, design, call)
  samples$index$effective_size <- compute_effective_sizes(weights, NULL, samples$index$units)
  samples
}

# The total weight of each unit, concatenated over the samples.
sum_unit_weights <- function(samples) {
  weights <- get_record_weights(samples$records)
  core_totals(weights, get_global_unit_index(samples), sum(samples$index$units))
}

# The index of each record's unit among the concatenated units of all samples.
get_global_unit_index <- function(samples) {
  index <- samples$index
  samples$records$unit + rep.int(as.integer(get_offsets(index$units)), index$record_count)
}

# Adds the column `unit`, which numbers the ids of each sample from 1.
assign_unit_numbers <- function(samples) {
  numbering <- core_number_units(samples$records$id, samples$index$record_count)
  samples$index$units <- numbering$counts
  samples$records$unit <- numbering$units
  samples
}

#' @export
describe_design.clustered_design <- function(design) {
  population <- if (is.null(design$max_weight)) {
    paste("with observations weighted so that each", describe_cluster(design), "counts equally, ")
  } else {
    "in the weighted population of observations, "
  }
  describe_cluster_design(design, population, "clusters")
}

describe_cluster <- function(design) {
  paste0("cluster (", design$id_name, ")")
}

# See describe_design().
describe_cluster_design <- function(design, population, features = NULL) {
  is_weighted <- !is.null(design$max_weight)
  list(
    unit = "cluster", population = population, features = c(features, if (is_weighted) "weights"),
    assumption = c(
      paste0(
        "whole clusters (", design$id_name, ") are independent draws from ",
        if (is_weighted) "one population" else "the population of interest"
      ),
      if (is_weighted) describe_weight_assumption(design, "cluster's total weight")
    )
  )
}

# The relative rounding error by which a sum of weights may exceed `max_weight`.
weight_tolerance <- 1e-12

# `weights` are the total weights of the ids, divided by `max_weight`.
check_id_weights <- function(weights, design, call) {
  if (any(weights > 1 + weight_tolerance)) {
    abort_input(c(
      "The rows of one {design$id_name} weigh {format_number(max(weights) * design$max_weight, 13)}
       in all, above {.arg max_weight}, {format_exactly(design$max_weight)}.",
      i = "With {.arg id}, {.arg max_weight} must bound the total weight of the rows of one id."
    ), call)
  }
}
