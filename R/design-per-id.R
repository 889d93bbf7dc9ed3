# The per-id design: each id is reduced to one loss, its mean, maximum or minimum (`per_id` "mean",
# "worst" or "best") or the value of the user's function `summarise` (`per_id` "function"). Those
# losses are independent observations, each weighted by its id's total weight.

new_per_id_design <- function(id_name, per_id, max_weight = NULL, summarise = NULL) {
  design <- new_design("per_id_design", id_name = id_name, per_id = per_id, max_weight = max_weight)
  design$summarise <- if (per_id == "function") summarise
  design
}

# Returns the argument `per_id` of the input specification as a string, which may be "function".
check_per_id <- function(input, call) {
  per_id <- input$per_id
  if (is.null(per_id)) {
    return("rows")
  }
  choices <- c("rows", "mean", "worst", "best")
  if (!is.function(per_id) && !(rlang::is_string(per_id) && per_id %in% choices)) {
    requirement <- paste0("one of ", toString(dQuote(choices, FALSE)), ", or a function")
    abort_argument("per_id", requirement, per_id, call)
  }
  if (is.null(input$id) && !identical(per_id, "rows")) {
    text <- if (is.function(per_id)) "function(values) ..." else dQuote(per_id, FALSE)
    abort_input("{.code per_id = {text}} needs an {.arg id} for each row.", call)
  }
  if (is.function(per_id) && input$missing == "worst") {
    abort_input(c(
      "A function as {.arg per_id} cannot be combined with {.code missing = \"worst\"}: the worst
       value of a row need not give the worst value of the function.",
      i = "Replace the missing values yourself, or use {.code missing = \"drop\"}."
    ), call)
  }
  if (is.function(per_id)) "function" else per_id
}

#' @export
get_valid_tests.per_id_design <- function(design) {
  c(if (is.null(design$max_weight)) "order_statistics", "gaffke", "betting", "anytime")
}

# Replaces the records of each cluster by one record.
#' @export
assign_sampling_units.per_id_design <- function(design, samples, call) {
  samples <- assign_sampling_units.clustered_design(design, samples, call)
  records <- samples$records
  unit <- get_global_unit_index(samples)
  unit_count <- sum(samples$index$units)
  weights <- get_record_weights(records)
  losses <- lapply(records[intersect(loss_columns, names(records))], function(column) {
    switch(design$per_id,
      mean = ,
      worst = core_unit_losses(column, weights, unit, unit_count, design$per_id == "mean"),
      best = -core_unit_losses(-column, weights, unit, unit_count, FALSE),
      "function" = summarise_units(design, column, records$count, unit, samples$scale, call),
      abort_unknown("per_id", design$per_id)
    )
  })
  samples$records <- new_frame(
    losses,
    id = replace(integer(unit_count), unit, records$id),
    weight = if (!is.null(records$weight)) pmin(1, sum_unit_weights(samples))
  )
  samples$index$record_count <- samples$index$units
  samples
}

# Calls `design$summarise` on the values of each unit, on the user's scale, and returns losses.
# `unit` has the unit index, from 1, of each of `losses`, and `counts` is NULL or their frequencies.
summarise_units <- function(design, losses, counts, unit, scale, call) {
  values <- orient_values(scale, losses)
  if (isTRUE(scale$is_binary)) values <- values == 1
  if (!is.null(counts)) {
    check_size_limit(
      sum(counts), input_limits$per_id_observations, "observations for the function `per_id`",
      "Compute each cluster's value yourself, and leave out `id`.", call
    )
    values <- rep.int(values, counts)
    unit <- rep.int(unit, counts)
  }
  sizes <- tabulate(unit, max(0L, unit))
  values <- values[order(unit, method = "radix")]
  last <- cumsum(sizes)
  first <- last - sizes + 1L
  summarise <- design$summarise
  abort_result <- function(result, index) {
    abort_input(c(
      "{.arg per_id} must return one number in {.arg support},
       [{toString(format_exactly(scale$support))}], not {describe_value(result)}.",
      i = "It was given {describe_value(values[first[[index]]:last[[index]]])}, the values of one
           {design$id_name}."
    ), call)
  }
  summaries <- double(length(sizes))
  # With split() and lapply(), garbage collection of all the clusters would take most of the time.
  for (index in seq_along(sizes)) {
    result <- summarise(values[first[[index]]:last[[index]]])
    is_scalar <- length(result) == 1 && (is.numeric(result) || is.logical(result))
    summaries[[index]] <- if (is_scalar) as.double(result) else abort_result(result, index)
  }
  index <- match(FALSE, !is.na(summaries) & summaries == clamp_to_range(summaries, scale$support))
  if (!is.na(index)) abort_result(summaries[[index]], index)
  orient_values(scale, summaries)
}

# A noun for the value that represents a cluster, such as "worst value".
describe_cluster_summary <- function(design) {
  switch(design$per_id,
    mean = "mean",
    "function" = "per_id function value",
    paste(design$per_id, "value")
  )
}

#' @export
describe_design.per_id_design <- function(design) {
  describe_cluster_design(design, paste0(
    "taking the ", describe_cluster_summary(design), " of each ", describe_cluster(design),
    " as one ", if (!is.null(design$max_weight)) "weighted ", "observation, "
  ))
}
