# The interim analyses of the observations that are due. A batch is those of one sample and time.

# Adds `rowset` to the pending observations of `state`. Returns the new `state`, and if any interim
# analysis is due, its `times` and the `rowset` to analyse. That includes any late observations:
# those up to `last_time`, the time of the last interim analysis.
release_due_rows <- function(state, rowset, last_time, allowed_lateness, call) {
  state$has_observed_values <- state$has_observed_values || has_observed_values(rowset$rows)
  rowset <- bind_rowsets(state$pending, rowset)
  check_rowset_ids(rowset, state$analysed_ids, call)
  for (kind in names(rowset$labels)) {
    check_new_label_variants(rowset$labels[[kind]], state$labels[[kind]], kind, call)
  }
  time <- rowset$rows$time
  times <- if (min(time) == max(time)) time[[1]] else sort(vctrs::vec_unique(time))
  state$max_time <- max(state$max_time, times)
  times <- times[times > last_time & times + allowed_lateness <= state$max_time]
  is_due <- if (state$max_time %in% times) TRUE else time <= max(times, -Inf)
  state$pending <- filter_rowset(rowset, !is_due)
  list(state = state, times = times, rowset = filter_rowset(rowset, is_due))
}

# A cluster that is too heavy must be rejected by the update that adds its rows, since it would
# otherwise fail every later one.
check_pending_weights <- function(pending, design, call) {
  rows <- pending$rows
  if (!is.null(rows[["id"]]) && !is.null(rows$weight)) {
    cluster <- vctrs::vec_group_id(rows[c("predictor", "group", "id")])
    totals <- core_totals(get_record_weights(rows), cluster, attr(cluster, "n"))
    check_id_weights(totals, design, call)
  }
}

# Performs the interim analyses at `times` on `rowset`. `observations` supplies the design, scale
# and source of its rows. Returns the new `state`, the `missing` field of the rows' samples, the
# numbers `merged_count` of late observations and `excluded_count` of those that precede a restart,
# and `results`; see tabulate_batch_results().
analyse_rowset <- function(state, rowset, times, observations, input, analysis, call) {
  analysis_index <- findInterval(rowset$rows$time, times)
  started <- start_new_labels(state, rowset, analysis_index, call)
  state <- started$state
  labels <- state$labels
  check_interim_count(length(times) * count_samples(labels), call)
  if (!is.null(rowset$ids)) {
    state$analysed_ids <- sort(concatenate_ids(state$analysed_ids, rowset$ids), method = "radix")
  }
  rows <- recode_labels(rowset, labels)
  rows$analysis <- analysis_index
  design <- observations$design
  is_observed <- NULL
  if (is_serial_design(design)) {
    is_observed <- find_observed_batches(exclude_restarted_rows(rows, state), state, times, input)
    formed <- form_complete_blocks(
      state$incomplete_blocks, rows, design$max_lag, length(labels$predictor)
    )
    state$incomplete_blocks <- formed$blocks
    rows <- formed$rows
  }
  included <- exclude_restarted_rows(rows, state)
  batches <- build_batches(included, times, observations, input, analysis, call)
  added <- add_batches(state, batches$samples, batches$cells, times, analysis, call)
  is_late <- batches$cells$analysis == 0
  list(
    state = added$state, missing = batches$samples$missing,
    merged_count = sum(batches$samples$index$n[is_late]),
    excluded_count = count_row_observations(rows) - count_row_observations(included),
    results = tabulate_batch_results(added, started$first_analysis, is_observed, analysis)
  )
}

# Adds the column `sample` to `rows`, and removes those that precede its restart.
exclude_restarted_rows <- function(rows, state) {
  rows$sample <- get_sample_index(state$labels, rows$predictor, rows$group)
  restart_times <- state$series$restart_time
  if (max(restart_times) < min(rows$time, Inf)) {
    return(rows)
  }
  vctrs::vec_slice(rows, rows$time > restart_times[rows$sample])
}

# A sample-by-analysis matrix of whether `rows` has an observation there.
find_observed_batches <- function(rows, state, times, input) {
  is_counted <- (input$missing != "drop" | !is.na(rows$value)) & (rows$weight %||% 1) > 0
  cells <- cbind(rows$sample, rows$analysis)[is_counted, , drop = FALSE]
  replace(matrix(FALSE, nrow(state$series), length(times)), cells, TRUE)
}

# Returns `samples` with one sample for each batch of `rows`, and `cells` with the `sample` and
# `analysis` index of each, sorted in that order, and the `first_time` of its rows.
build_batches <- function(rows, times, observations, input, analysis, call) {
  is_serial <- is_serial_design(observations$design)
  stride <- length(times) + 1L
  key <- (rows$sample - 1L) * stride + rows$analysis
  table <- rows[setdiff(names(rows), c("time", "predictor", "group", "sample", "analysis"))]
  if (is.unsorted(key)) table <- vctrs::vec_slice(table, order(key, method = "radix"))
  sizes <- tabulate(key + 1L)
  # Without rows there is one empty batch.
  keys <- if (nrow(rows) > 0) which(sizes > 0) - 1L else 0L
  observations <- modify_spec(observations,
    table = table, blocks = new_blocks(no_group, sizes[keys + 1L]),
    design = get_batch_design(observations$design)
  )
  # Only late rows and blocks have a time other than that of their analysis.
  has_earlier_rows <- is_serial || min(rows$analysis, 1L) == 0L
  order <- if (has_earlier_rows) order(rows$time, decreasing = TRUE, method = "radix")
  first_times <- rep(Inf, max(keys) + 1L)
  first_times[if (has_earlier_rows) key[order] + 1L] <- rows$time[order]
  list(
    samples = build_samples(observations, input, analysis, call),
    cells = new_frame(
      sample = keys %/% stride + 1L, analysis = keys %% stride,
      first_time = pmin(first_times[keys + 1L], c(Inf, times)[keys %% stride + 1L])
    )
  )
}

# Adds `batches`, at `cells`, to the summaries of `state`. Returns the new `state`, the core's
# `results`, and `totals`: for each of `total_names` a sample-by-analysis matrix of its value so
# far. `has_units` is such a matrix of whether the batch has a unit.
add_batches <- function(state, batches, cells, times, analysis, call) {
  series <- state$series
  targets <- orient_values(batches$scale, analysis$targets)
  # Under anytime(), a bound specification does not depend on the number of units, and its error
  # rates are proportional to `alpha`.
  specs <- specify_bounds(modify_spec(analysis, alpha = 1), batches, 1, call)
  specs <- Map(function(spec, target) c(spec, list(target = target)), specs, targets)
  cells$n <- as.double(batches$index$n)
  thread_count <- get_thread_count(call)
  output <- run_core("Monitoring", function(progress) {
    core_advance_monitor(
      series$summary, as_core_samples(batches), cells, times, series, specs, thread_count, progress
    )
  }, call)
  # The first column holds the late observations.
  positions <- cbind(cells$sample, cells$analysis + 1L)
  zeros <- matrix(0, nrow(series), length(times) + 1)
  sizes <- lapply(summarise_sample_sizes(batches), function(x) replace(zeros, positions, x))
  totals <- lapply(rlang::set_names(names(sizes)), function(name) {
    accumulate_columns(sizes[[name]]) + series[[name]]
  })
  check_sample_sizes(totals$n, call)
  series[names(totals)] <- lapply(totals, function(total) total[, ncol(total)])
  series$summary <- output$states
  unit_counts <- sizes$units[, -1, drop = FALSE]
  series$alarm_unit_count <- series$alarm_unit_count + rowSums(unit_counts)
  starts <- vctrs::vec_slice(cells, batches$index$units > 0)
  starts <- vctrs::vec_slice(starts, order(starts$first_time, decreasing = TRUE, method = "radix"))
  first_times <- replace(series$first_time, starts$sample, starts$first_time)
  series$first_time <- pmin(series$first_time, first_times, na.rm = TRUE)
  state$series <- series
  list(
    state = state, results = output$results, has_units = unit_counts > 0,
    totals = lapply(totals, function(total) total[, -1, drop = FALSE])
  )
}

# The cumulative sums along each row of the matrix `x`.
accumulate_columns <- function(x) {
  if (nrow(x) < ncol(x)) {
    return(t(apply(x, 1, cumsum)))
  }
  for (column in seq_len(ncol(x))[-1]) x[, column] <- x[, column - 1] + x[, column]
  x
}

# Returns those of `total_names` that apply, each as a vector with an element for each of `samples`.
summarise_sample_sizes <- function(samples) {
  sizes <- as.list(samples$index[c("n", "n_missing", "units")])
  records <- samples$records
  record_count <- samples$index$record_count
  if (isTRUE(samples$design$is_default_weighting)) {
    sizes$pooled_sum <- sum_losses(samples)
  }
  if (is.null(records$weight)) {
    return(sizes)
  }
  is_clustered <- !is.null(records$unit)
  weights <- if (is_clustered) sum_unit_weights(samples) else records$weight
  counts <- if (is_clustered) 1 else records$count %||% 1
  run_lengths <- if (is_clustered) sizes$units else record_count
  sum_by_sample <- function(x) sum_by_run(x * counts, run_lengths)
  c(sizes, list(weight_sum = sum_by_sample(weights), squared_weight_sum = sum_by_sample(weights^2)))
}

# A row for each `analysis`, started `sample` and `risk`, in that order, from the result `added` of
# add_batches(). It has the fields of the core's InterimResult, the totals, and `is_observed`:
# whether the batch has an observation. The argument of that name overrides `added$has_units`.
tabulate_batch_results <- function(added, first_analysis, is_observed, analysis) {
  risk_count <- length(analysis$risks)
  expand <- function(x) vctrs::vec_rep_each(as.vector(x), risk_count)
  results <- new_frame(
    analysis = expand(col(added$has_units)), sample = expand(row(added$has_units)),
    risk = rep_len(seq_len(risk_count), length(added$results$lower)), added$results,
    lapply(added$totals, expand), is_observed = expand(is_observed %||% added$has_units)
  )
  for (name in c("estimate", "batch_estimate")) results[[name]][is.nan(results[[name]])] <- NA
  if (max(first_analysis) <= 1) {
    return(results)
  }
  vctrs::vec_slice(results, results$analysis >= first_analysis[results$sample])
}

# Returns the indices of the rows of `results` that raise an alarm: the first for each series with a
# significant window or a lower limit above its target. `series` is each row's index into
# `has_alarm`, which says whether the series already has an alarm.
find_new_alarms <- function(results, series, has_alarm, targets) {
  is_above <- results$lower > targets[results$risk] & results$units > 0
  candidates <- which((is_above | !is.na(results$alarm_n)) & !has_alarm[series])
  candidates[!duplicated(series[candidates])]
}

# Returns the verdict for each row of `results`, given the rows that raise `alarms`.
decide_verdicts <- function(results, series, has_alarm, alarms, targets) {
  is_met <- results$upper <= targets[results$risk] & results$is_observed & !results$has_warning &
    results$units > 0
  first_rows <- replace(ifelse(has_alarm, 0, Inf), series[alarms], alarms)
  replace(c("undecided", "met")[is_met + 1], seq_along(series) >= first_rows[series], "breached")
}
