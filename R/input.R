# The input pipeline of every verb. read_samples() runs its four steps. Comparisons and monitors
# rearrange the observations before step 4, and threshold calibration replaces that step.

read_samples <- function(input, analysis, call) {
  build_samples(read_observations(input, analysis, call), input, analysis, call)
}

# `check_parsed` is NULL, or a check of the observations that precedes the general ones.
read_observations <- function(input, analysis, call, check_parsed = NULL) {
  # Arguments that describe no valid design are rejected before any value is read.
  design <- read_design(input, analysis, call)
  observations <- parse_input(input, analysis, call)
  if (!is.null(check_parsed)) check_parsed(observations, input, call)
  observations <- resolve_sampling(observations, design, input, analysis, call)
  observations <- resolve_values(observations, input, call)
  check_serial_assumptions(observations, input, call)
  observations
}

# Step 1: parses any form of `input$x` into observations. `analysis` sets the bin precision for a
# database table.
parse_input <- function(input, analysis, call) {
  x <- input$x
  if (inherits(x, "formula")) {
    return(read_formula(input, analysis, call))
  }
  if (!is.null(input$data) || inherits(x, "tbl_lazy")) {
    abort_input(c(
      "{.arg data}, and any database table, needs a formula as {.arg x}.",
      i = "Use {.code {format_example_call(call)}}."
    ), call)
  }
  if (is.object(x)) check_ungrouped(x, call)
  columns <- evaluate_terms(input, call)
  if (is_sample_list(x) && is.null(columns$counts) && length(x) > 2 && all(lengths(x) <= 1)) {
    abort_list_column(input$arg, call)
  }
  if (!is.null(columns$counts)) {
    check_not_rate(input$expressions[[input$arg]], input, call)
  }
  observations <- read_wide_table(x, input$arg, columns, call)
  observations$source["name"] <- list(get_variable_name(x, input$expressions[[input$arg]]))
  observations
}

# Step 2: checks the counts, weights and labels of `observations`, and sets their `design`.
resolve_sampling <- function(observations, design, input, analysis, call) {
  table <- unclass(observations$table)
  if (!is.null(table[["count"]])) {
    observations <- check_counts(observations, call, input$is_update)
    if (observations$source$has_counts && is.null(input$id)) {
      check_not_precomputed_rate(unclass(observations$table), input, call)
    }
  }
  if (!is.null(table[["weight"]])) {
    observations <- check_weights(observations, input, call)
  }
  if (!is.null(input$data)) {
    # With `mix`, the groups of a predictor are pooled into one sample.
    labels <- list(table$predictor, if (is.null(input$mix)) table$group)
    check_resampled_predictions(input$data, labels, table$id, call)
  }
  if (is_anytime(analysis$method)) {
    check_labels_declared(observations, input, call)
  }
  if (!is.null(input$id) && !input$is_update) {
    # The names of `mix` declare the groups.
    declared <- observations
    declared$source$factors <- c(declared$source$factors, if (!is.null(input$mix)) "group")
    check_undeclared_labels(declared, call)
  }
  if (!is.null(input$mix)) {
    names(design$stratum_weights) <- resolve_label_names(
      names(design$stratum_weights), levels(table$group), observations$source$value_labels$group
    )
  }
  if (is_finite_design(design)) {
    design <- resolve_population_groups(design, observations, call)
  }
  observations$design <- design
  if (is_serial_design(design)) {
    return(assign_serial_blocks(observations, call))
  }
  observations
}

# Step 3: checks the values of `observations` against the support, and sets their `scale`.
resolve_values <- function(observations, input, call) {
  scale <- observations$scale <- read_scale(observations, input, call)
  if (!is.null(input$proxy)) {
    check_proxy_values(observations, call)
    input$missing <- "drop"
  }
  if (!scale$histogram) {
    check_support_not_derived(input, observations, call)
    range <- check_values(observations, scale, input$missing, call, !is.null(input$support))
    if (!input$is_update) check_support_not_range(observations, range, scale$support, call)
    return(observations)
  }
  if (any(c("id", "weight") %in% names(observations$table))) {
    abort_input(c(
      "{.arg id} and {.arg weights} cannot be combined with a histogram from {.fn buckets}.",
      i = "Give each case's own loss, or plain {.arg counts} with each bucket's worst edge."
    ), call)
  }
  observations <- read_buckets(sort_by_sample(observations, call), scale$support, call)
  check_values(observations, scale, input$missing, call)
  observations
}

# Step 4: imputes or drops the missing values, and forms the independent units of each sample.
build_samples <- function(observations, input, analysis, call) {
  observations <- sort_by_sample(observations, call)
  warn_if_cumulative(observations, call)
  design <- observations$design
  samples <- new_samples(observations$table, observations$blocks, observations$scale, design)
  samples <- resolve_missing(samples, input$missing, analysis$sides)
  samples <- if (is.null(.subset2(observations$table, "id_rows"))) {
    assign_sampling_units(design, samples, call)
  } else {
    apply_id_totals(samples, observations, input)
  }
  check_sample_sizes(samples$index$n, call)
  samples
}
