# The proxy design: every observation has a cheap prediction of its loss, and a random subset of the
# units is labelled with the loss itself. It extends the design `base`, which defines the units.
#
# The samples hold the labelled observations, whose records have the column `proxy`. Their field
# `unlabelled` holds samples of the other units' proxies, one record for each unit or count of equal
# units, and `index$unlabelled_sample` points into it. Proxies are on the loss scale.

new_proxy_design <- function(base, proxy_weight) {
  base$proxy_weight <- proxy_weight
  `class<-`(base, c("proxy_design", class(base)))
}

get_base_design <- function(design) {
  `class<-`(design, class(design)[-1])
}

# For each sample, whether it has observations, but no labelled one.
are_unlabelled <- function(samples) {
  samples$index$n == 0 & (samples$index$n_unlabelled %||% 0) > 0
}

unlabelled_note <- "Every observation is unlabelled. Label a random subset of them."

drop_unlabelled <- function(samples) {
  samples[names(samples) != "unlabelled"]
}

has_proxy <- function(samples) {
  !is.null(samples[["unlabelled"]])
}

#' @export
assign_sampling_units.proxy_design <- function(design, samples, call) {
  samples$design <- get_base_design(design)
  is_unlabelled <- is.na(samples$records$upper_endpoint)
  labelled <- select_observations(samples, !is_unlabelled)
  labelled_proxies <- take_proxies_as_losses(labelled)
  unlabelled <- select_observations(take_proxies_as_losses(samples), is_unlabelled)
  assign_units <- function(samples) assign_sampling_units(samples$design, samples, call)
  samples <- assign_units(labelled)
  samples$records$proxy <- assign_units(labelled_proxies)$records$upper_endpoint
  samples$unlabelled <- average_units(assign_units(unlabelled))
  samples$index$n_unlabelled <- unlabelled$index$n
  samples$index$unlabelled_sample <- seq_len(nrow(samples$index))
  samples$design <- design
  check_random_labelling(samples, call)
  if (isTRUE(design$is_default_weighting)) {
    # The estimate if observations, not clusters, have equal weight.
    average <- function(samples) sum_losses(samples) / samples$index$n
    correction <- design$proxy_weight * (average(unlabelled) - average(labelled_proxies))
    samples$index$pooled_mean <- clamp_to_range(
      average(labelled) + ifelse(uses_proxy(samples), correction, 0),
      get_loss_support(samples$scale)
    )
  }
  samples
}

select_observations <- function(samples, keep) {
  samples <- filter_records(samples, keep)
  samples$index$n <- samples$index$units <-
    sum_counts(samples$records$count, samples$index$record_count)
  samples
}

take_proxies_as_losses <- function(samples) {
  samples$records$upper_endpoint <- orient_values(samples$scale, samples$records$proxy)
  samples$records$proxy <- NULL
  samples
}

# Replaces the records of each cluster by one record, with the means of their values.
average_units <- function(samples) {
  records <- samples$records
  columns <- intersect(c("upper_endpoint", "proxy"), names(records))
  if (is.null(records$unit)) {
    return(replace(samples, "records", list(new_frame(records[columns], count = records$count))))
  }
  unit <- get_global_unit_index(samples)
  unit_count <- sum(samples$index$units)
  samples$records <- new_frame(
    lapply(records[columns], core_unit_losses, records$count, unit, unit_count, TRUE)
  )
  samples$index$record_count <- samples$index$units
  samples
}

# For each sample, whether its limits use the proxy. It depends only on the numbers of units. At
# this ratio a proxy whose correlation with the loss is 0.7 neither gains nor costs.
uses_proxy <- function(samples) {
  unlabelled_units <- samples$unlabelled$index$units[samples$index$unlabelled_sample]
  units <- samples$index$units
  units > 0 & units <= get_max_proxy_labels(unlabelled_units, samples$design$proxy_weight)
}

get_max_proxy_labels <- function(unlabelled_units, proxy_weight) {
  if (proxy_weight == 0) 0 else floor(unlabelled_units / (2 * proxy_weight))
}

#' @export
describe_design.proxy_design <- function(design) {
  description <- NextMethod()
  description$assumption <- c(
    description$assumption,
    paste0(
      "the labelled ", description$unit, "s are a random subset, chosen without regard to their ",
      "values or proxies"
    ),
    "neither the proxy nor its weight was fitted to these labels"
  )
  description
}
