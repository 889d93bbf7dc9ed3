# Samples: the losses of each predictor in each group, which every stage after input takes.
#
#   index    one row per sample, sorted by predictor and then group: the factors `predictor` and
#            `group` (NA without groups), `record_count`, the observation counts `n` and
#            `n_missing`, the number of independent `units` and, with weights, `effective_size`;
#            under the serial design, also the list `gaps` (see design-serial.R)
#   records  the records of all samples, concatenated, and unsorted within a sample:
#              upper_endpoint            the loss, or the max loss of a bin
#            and where they apply:
#              lower_endpoint, bin_mean  the min and mean loss of a bin
#              count                     the number of observations
#              id                        the cluster's integer code, the same in every sample
#              unit                      the index of the independent unit within the sample
#              weight                    relative to the max possible weight of a unit
#              stratum                   the index of the stratum
#              proxy                     the predicted loss; see design-proxy.R
#   scale    see new_scale()
#   design   the sampling design; see design.R
#   missing  the treatment of missing values: "worst", "drop", or "error" if there were none
new_samples <- function(table, blocks, scale, design) {
  counts <- .subset2(table, "count")
  blocks <- unclass(blocks)
  n <- sum_counts(counts, blocks$size)
  index <- new_frame(
    predictor = blocks$predictor, group = blocks$group, record_count = blocks$size,
    n = n, n_missing = 0, units = n
  )
  samples <- as_samples(index, orient_records(scale, table), scale, design, "error")
  if (all(counts > 0)) samples else filter_records(samples, counts > 0)
}

# The number of observations in each run of `record_count` records. NULL `counts` are all 1.
sum_counts <- function(counts, record_count) {
  if (is.null(counts)) record_count else sum_by_run(counts, record_count)
}

# For each sample, the sum of `losses`, which has a value for each record, over its observations.
sum_losses <- function(samples, losses = samples$records$upper_endpoint) {
  counts <- samples$records$count
  sum_by_run(if (is.null(counts)) losses else losses * counts, samples$index$record_count)
}

# The `group` of a sample without groups.
no_group <- factor(NA)

as_samples <- function(index, records, scale, design, missing) {
  list(index = index, records = records, scale = scale, design = design, missing = missing)
}

filter_records <- function(samples, keep) {
  samples$index$record_count <- sum_by_run(keep, samples$index$record_count)
  samples$records <- vctrs::vec_slice(samples$records, keep)
  samples
}

# The samples at `indices`, in time proportional to their own records.
slice_samples <- function(samples, indices) {
  sizes <- samples$index$record_count
  if (!identical(indices, seq_along(sizes))) {
    records <- list_run_elements(sizes, indices)
    samples$records <- vctrs::vec_slice(samples$records, records)
    samples$index <- vctrs::vec_slice(samples$index, indices)
  }
  samples
}

# Drops or imputes the missing losses of `samples`, as `missing` says, and sets `n_missing`.
resolve_missing <- function(samples, missing, sides) {
  records <- samples$records
  if (missing == "error" || !anyNA(records$upper_endpoint)) {
    return(samples)
  }
  is_na <- is.na(records$upper_endpoint)
  samples$missing <- missing
  samples$index$n_missing <- sum_losses(samples, is_na)
  if (missing == "drop") {
    samples$index$n <- samples$index$units <- samples$index$n - samples$index$n_missing
    return(filter_records(samples, !is_na))
  }
  # A missing loss is interval-censored on `support` if `sides` is 2, and otherwise its maximum.
  support <- get_loss_support(samples$scale)
  if (sides == 2 || !is.null(records$lower_endpoint)) {
    lower <- records$lower_endpoint %||% records$upper_endpoint
    samples$records$lower_endpoint <- replace(lower, is_na, support[[if (sides == 2) 1 else 2]])
  }
  for (column in intersect(c("upper_endpoint", "bin_mean"), names(records))) {
    samples$records[[column]][is_na] <- support[[2]]
  }
  samples
}

# Whether any record is an interval that ends at the support's maximum, as a missing loss is when
# it is imputed for a two-sided analysis.
has_best_case_imputation <- function(samples) {
  upper <- samples$records$upper_endpoint
  any(samples$records$lower_endpoint < upper & upper == get_support_max(samples))
}

get_support_max <- function(samples) {
  get_loss_support(samples$scale)[[2]]
}

# For each sample, whether it has any observation, missing or not.
has_observations <- function(samples) {
  index <- unclass(samples$index)
  index$n + index$n_missing > 0
}

get_predictor_names <- function(samples) {
  levels(samples$index$predictor)
}

get_group_names <- function(samples) {
  levels(samples$index$group)
}

has_ids <- function(samples) {
  !is.null(.subset2(samples$design, "id_name"))
}

has_weights <- function(samples) {
  !is.null(.subset2(samples$design, "max_weight"))
}

is_grouped <- function(samples) {
  length(get_group_names(samples)) > 0
}

# For each predictor, the number of its samples that have observations.
count_observed_groups <- function(samples) {
  predictor <- samples$index$predictor
  tabulate(predictor[has_observations(samples)], nlevels(predictor))
}

has_every_group <- function(samples) {
  count_observed_groups(samples) == max(1, length(get_group_names(samples)))
}

# FALSE for a single unnamed vector of losses, whose default name "1" is not displayed.
has_predictor_names <- function(samples) {
  !identical(get_predictor_names(samples), "1")
}

# Whether there are several predictors and more samples than predictors, so several groups.
is_crossed <- function(samples) {
  count <- length(get_predictor_names(samples))
  count > 1 && nrow(samples$index) > count
}

get_sample_labels <- function(samples) {
  index <- samples$index
  if (!is_grouped(samples)) {
    as.character(index$predictor)
  } else if (length(get_predictor_names(samples)) == 1) {
    as.character(index$group)
  } else {
    paste(index$predictor, "|", index$group)
  }
}

# One row per sample: the factors `predictor` and `group` (NA without groups), and `size`, its
# number of records.
new_blocks <- function(predictor, size, group = no_group) {
  new_frame(predictor = predictor, group = group, size = as.double(size))
}

# " for a in group b" for each of the table's `rows`, omitting a label that `samples` do not use.
describe_sample <- function(samples, rows) {
  paste0(
    "", if (has_predictor_names(samples)) paste(" for", rows$predictor),
    if (is_grouped(samples)) paste(" in group", rows$group)
  )
}

get_group_indices <- function(samples) {
  if (is_grouped(samples)) as.integer(samples$index$group) else rep(1L, nrow(samples$index))
}

# The total weight of each record; NULL if every record is one observation of weight 1.
get_record_weights <- function(records) {
  if (is.null(records$weight) || is.null(records$count)) {
    records$weight %||% records$count
  } else {
    records$weight * records$count
  }
}
