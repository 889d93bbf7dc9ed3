# The result of risk_monitor(). Its `samples` have an index but no records. Beside the public
# `verdict`, `breaches` and `n_pending`, it holds:
#
#   times            of the interim analyses, ascending
#   is_numbered      whether `times` only number the analyses, because no `time` was given
#   batch_estimates  for each row of `table`, the estimate from that analysis's own batch
#   template         see monitor-template.R
#   state            what else update() needs, which no later stage reads. `kind` names its
#                    layout: see monitor-state.R for "summaries". A "history" is from format 2; its
#                    monitor has every observation in `samples`, and update() migrates it.
#
# and where they apply:
#
#   restarts         the `predictor`, `group` and `time` of each reset: the newest time until then
#   n_merged         the number of late observations in the limits
#   n_excluded       the number of observations that arrived, or were pending, after their reset
#   migration_time   the time of the last interim analysis of a "history"

# Returns a monitor that has no observations. `first` is from read_first_rowset().
new_monitor <- function(first, input, analysis, template, call) {
  observations <- first$observations
  labels <- first$rowset$labels
  if (!is.null(find_undeclared_term(observations, input, call))) labels <- lapply(labels, `[`, 0)
  times <- first$timing$prototype
  samples <- as_samples(NULL, NULL, observations$scale, observations$design, "error")
  keys <- new_frame(predictor = character(), group = character(), risk = character())
  new_result("risk_monitor",
    table = new_frame(
      keys, time = times, n = numeric(), estimate = numeric(), lower = numeric(),
      upper = numeric(), verdict = character()
    ),
    analysis = analysis, samples = samples, notes = character(),
    methods = rep(analysis$method$label, length(analysis$risks)), verdict = character(),
    breaches = new_frame(
      keys, since = times, time = times, n = numeric(), estimate = numeric(), active = logical()
    ),
    n_pending = 0, times = times, is_numbered = TRUE, batch_estimates = numeric(),
    template = template, state = new_monitor_state(labels, analysis$delta, call)
  )
}

# Returns `monitor` with a state of the current kind.
migrate_monitor <- function(monitor, call) {
  kind <- monitor$state$kind
  if (kind == "summaries") {
    return(monitor)
  }
  if (kind != "history") {
    abort_unsupported_format()
  }
  monitor$state <- migrate_history(monitor, call)
  monitor$migration_time <- max(monitor$times)
  monitor$breaches$active <- rep(TRUE, nrow(monitor$breaches))
  monitor$n_pending <- 0
  monitor$samples <- describe_monitored_samples(monitor$state, monitor$samples)
  monitor
}

# Returns `monitor` with the samples that the argument `reset` selects restarted.
restart_monitor <- function(monitor, reset, call) {
  state <- monitor$state
  reset <- read_reset_labels(reset, state, call)
  if (length(reset) == 0) {
    return(monitor)
  }
  resets <- new_frame(label = reset, time = state$max_time)
  state$resets <- vctrs::vec_unique(vctrs::vec_rbind(state$resets, resets))
  is_selected <- get_reset_times(resets, state$labels) > -Inf
  monitor$state <- state
  if (!any(is_selected)) {
    return(monitor)
  }
  monitor$state <- restart_series(state, is_selected, call)
  restarted <- vctrs::vec_slice(list_sample_labels(state$labels), is_selected)
  monitor$breaches$active[vctrs::vec_in(monitor$breaches[names(restarted)], restarted)] <- FALSE
  monitor$verdict[rep(is_selected, each = length(monitor$analysis$risks))] <- "undecided"
  monitor$samples <- describe_monitored_samples(monitor$state, monitor$samples)
  record_restarts(monitor, is_selected)
}

# Adds to `restarts` the latest restart of each sample where `is_selected` is TRUE.
record_restarts <- function(monitor, is_selected) {
  state <- monitor$state
  times <- vctrs::vec_restore(state$series$restart_time, monitor$times)
  added <- vctrs::vec_slice(new_frame(list_sample_labels(state$labels), time = times), is_selected)
  monitor$restarts <- vctrs::vec_unique(vctrs::vec_rbind(.subset2(monitor, "restarts"), added))
  monitor
}

# Returns `monitor` with the observations `read`, from read_first_rowset() or read_next_rowset().
# `late` is the argument of update().
extend_monitor <- function(monitor, read, input, late, call) {
  monitor <- set_monitor_scale(monitor, read$scale %||% monitor$samples$scale)
  samples <- monitor$samples
  state <- monitor$state
  # An `id` identifies a repeat exactly; see check_rowset_ids().
  if (!has_ids(samples)) state <- record_batch(state, read, !is.null(input$time), call)
  check_late_rows(read$rowset$rows, monitor, late, call)
  monitor$is_numbered <- read$timing$is_numbered
  if (is_serial_design(samples$design)) {
    check_pending_order(read$rowset, state$pending, call)
    rows <- read$rowset$rows[c("predictor", "group", "time")]
    check_series_order(input$data, read$observations, rows, is_sequential = TRUE, call)
  }
  due <- release_due_rows(
    state, read$rowset, get_last_analysis_time(monitor), get_allowed_lateness(monitor), call
  )
  check_pending_weights(due$state$pending, samples$design, call)
  monitor$state <- due$state
  monitor$n_pending <- count_row_observations(due$state$pending$rows)
  if (length(due$times) == 0) {
    monitor$samples <- describe_monitored_samples(due$state, samples)
    series_count <- nrow(monitor$samples$index) * length(monitor$analysis$risks)
    if (length(monitor$times) == 0) monitor$verdict <- rep("undecided", series_count)
    return(set_monitor_alpha(monitor, call))
  }
  observations <- modify_spec(read$observations, scale = samples$scale, design = samples$design)
  analysed <- analyse_rowset(
    due$state, due$rowset, due$times, observations, input, monitor$analysis, call
  )
  monitor$state <- analysed$state
  if (samples$missing == "error") samples$missing <- analysed$missing
  monitor$samples <- describe_monitored_samples(analysed$state, samples)
  if (analysed$merged_count > 0) {
    monitor$n_merged <- sum(.subset2(monitor, "n_merged"), analysed$merged_count)
  }
  if (analysed$excluded_count > 0) {
    monitor$n_excluded <- sum(.subset2(monitor, "n_excluded"), analysed$excluded_count)
    # A series may have started after its reset.
    monitor <- record_restarts(monitor, analysed$state$series$restart_time > -Inf)
  }
  append_interim_analyses(set_monitor_alpha(monitor, call), analysed$results, due$times, call)
}

# `analysis$alpha` is only displayed: each sample has its own error rates in `state`.
set_monitor_alpha <- function(monitor, call) {
  monitor$analysis <- divide_delta(monitor$analysis, nrow(monitor$samples$index), call)
  monitor
}

# If `scale` has a narrower support, every earlier value was missing, and is now within it.
set_monitor_scale <- function(monitor, scale) {
  support <- scale$support
  if (!identical(support, monitor$samples$scale$support)) {
    columns <- c("estimate", "lower", "upper")
    monitor$table[columns] <- lapply(monitor$table[columns], clamp_to_range, support)
    monitor$batch_estimates <- clamp_to_range(monitor$batch_estimates, support)
    monitor$template$settings$support <- support
  }
  monitor$samples$scale <- scale
  monitor
}

# Appends `results`, from tabulate_batch_results(), of the interim analyses at `times`.
append_interim_analyses <- function(monitor, results, times, call) {
  samples <- monitor$samples
  scale <- samples$scale
  analysis <- monitor$analysis
  check_interim_count((nrow(monitor$table) + nrow(results)) / length(analysis$risks), call)
  keys <- list_series_labels(samples, analysis)
  series <- (results$sample - 1L) * length(analysis$risks) + results$risk
  has_alarm <- vctrs::vec_in(keys, get_active_alarms(monitor)[names(keys)])
  targets <- orient_values(scale, analysis$targets)
  alarms <- find_new_alarms(results, series, has_alarm, targets)
  rows <- new_frame(
    vctrs::vec_slice(keys, series),
    time = vctrs::vec_restore(times[results$analysis], monitor$times), n = results$n,
    estimate = orient_values(scale, results$estimate),
    orient_limits(scale, results$lower, results$upper),
    verdict = decide_verdicts(results, series, has_alarm, alarms, targets),
    n_ids = if (has_ids(samples)) results$units,
    n_blocks = if (is_serial_design(samples$design)) results$units,
    n_effective = if (has_weights(samples)) get_effective_sizes(results)
  )
  latest <- nrow(rows) - nrow(keys) + seq_len(nrow(keys))
  notes <- explain_monitor_limits(vctrs::vec_slice(results, latest), monitor, call)
  monitor$breaches <- vctrs::vec_rbind(monitor$breaches, tabulate_alarms(
    vctrs::vec_slice(results, alarms), vctrs::vec_slice(rows, alarms), monitor
  ))
  monitor$table <- vctrs::vec_rbind(monitor$table, rows)
  monitor$notes <- c(rep(NA, nrow(monitor$table) - length(notes)), notes)
  monitor$methods <- rep(analysis$method$label, nrow(monitor$table))
  monitor$verdict <- rows$verdict[latest]
  monitor$times <- vctrs::vec_restore(c(as.double(monitor$times), times), monitor$times)
  batch_estimates <- orient_values(scale, results$batch_estimate)
  monitor$batch_estimates <- c(monitor$batch_estimates, batch_estimates)
  monitor
}

# The `predictor`, `group` and `risk` of each series: each risk of each sample.
list_series_labels <- function(samples, analysis) {
  risk_count <- length(analysis$risks)
  new_frame(
    predictor = rep(as.character(samples$index$predictor), each = risk_count),
    group = rep(as.character(samples$index$group), each = risk_count),
    risk = rep(names(analysis$risks), nrow(samples$index))
  )
}

# The columns that identify a series.
series_keys <- c("predictor", "group", "risk")

# Whether any value was not missing, including those that are pending or precede a reset.
has_monitored_values <- function(monitor) {
  monitor$state$has_observed_values %||% has_analysed_values(monitor$samples)
}

# The alarms of a "history" have no column `active`, and all are.
get_active_alarms <- function(monitor) {
  breaches <- monitor$breaches
  vctrs::vec_slice(breaches, breaches$active %||% TRUE)
}

# The rows of `breaches` for the `results` that raise an alarm, which have the table `rows`. An
# alarm without a window of its own is from the limits on all the sample's observations.
tabulate_alarms <- function(results, rows, monitor) {
  is_cumulative <- is.na(results$alarm_n)
  choose_value <- function(cumulative, window) as.double(ifelse(is_cumulative, cumulative, window))
  since <- choose_value(monitor$state$series$first_time[results$sample], results$alarm_since)
  new_frame(
    rows[series_keys],
    since = vctrs::vec_restore(since, monitor$times), time = rows$time,
    n = choose_value(results$n, results$alarm_n),
    estimate = orient_values(
      monitor$samples$scale, choose_value(results$estimate, results$alarm_estimate)
    ),
    active = rep(TRUE, nrow(rows))
  )
}

# Checks the `latest` results of `monitor` against their pooled estimates, and returns their notes.
explain_monitor_limits <- function(latest, monitor, call) {
  samples <- monitor$samples
  series <- monitor$state$series
  risks <- monitor$analysis$risks
  is_vacuous <- latest$upper == get_support_max(samples) | latest$lower == -Inf
  if (any(is_vacuous) || has_ambiguous_weighting(samples)) {
    samples <- restore_summary_records(samples, monitor$state)
  }
  if (all(vapply(risks, `[[`, "", "kind") == "mean")) {
    samples$index$pooled_mean <- series$pooled_sum / series$n
  }
  check_pooled_limits(latest, samples, risks, call)
  notes <- rep(NA_character_, nrow(latest))
  alphas <- series$limits_alpha[latest$sample]
  for (alpha in unique(alphas[is_vacuous])) {
    is_selected <- is_vacuous & alphas == alpha
    notes[is_selected] <- explain_limits(
      vctrs::vec_slice(latest, is_selected), samples, set_alpha(monitor$analysis, alpha, call),
      c("lower", "upper"), call
    )
  }
  is_withheld <- latest$upper <= orient_values(samples$scale, monitor$analysis$targets)[latest$risk]
  is_withheld <- is_withheld & latest$units > 0
  notes[is_withheld & !latest$is_observed] <- withheld_notes[["unobserved"]]
  notes[is_withheld & latest$has_warning] <- withheld_notes[["warning"]]
  notes
}

# The reasons why a series whose limit meets its target is not "met".
withheld_notes <- c(
  unobserved = "\"met\" is withheld: the latest analysis has no observations of this series.",
  warning = "\"met\" is withheld: recent observations point against the target."
)
