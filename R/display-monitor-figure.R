# Plots a monitor over time, with a panel for each series: one sample and one risk.

# The y axis spans the target and the latest limits and estimate. It extends to any other limit, and
# to any batch estimate, that is within these multiples of that span.
limit_range_factor <- 1
batch_range_factor <- 3

verdict_labels <- c(breached = "alarm", undecided = "undecided", met = "target met")

#' @export
build_result_figure.risk_monitor <- function(x) {
  if (length(x$times) == 0) {
    abort_input(c(
      "This monitor has no interim analysis to plot.",
      i = "All its observations are pending until {.arg allowed_lateness} has passed."
    ), NULL)
  }
  latest <- slice_latest_analysis(x)
  shown <- sort(utils::head(order(-rank_series(latest)), max_panels))
  latest <- latest$table
  series_count <- nrow(latest)
  series_labels <- paste0(
    if (nrow(x$samples$index) > 1) {
      rep(truncate_sample_labels(x$samples, 20), each = length(x$analysis$risks))
    },
    if (nrow(x$samples$index) > 1 && length(x$analysis$risks) > 1) ", ",
    if (length(x$analysis$risks) > 1) get_risk_labels(x, is_table = FALSE)[latest$risk]
  )
  panels <- if (series_count > 1) paste0(series_labels, ": ", verdict_labels[x$verdict]) else ""
  layers <- lapply(shown, function(index) {
    series <- vctrs::vec_slice(latest[series_keys], index)
    build_monitor_marks(x, series, latest$target[[index]], panels[[index]])
  })
  figure <- new_figure(
    layers,
    legend = c(
      estimate = "batch estimate", unbounded = "off scale", other = "cumulative estimate",
      band = "confidence sequence", reference = "target", weight = "alarm window"
    ),
    title = get_monitor_title(x, length(shown)),
    x = if (x$is_numbered) "Interim analysis" else "Time", y = get_value_name(x$samples$scale),
    free_y = TRUE, expand_y = FALSE, ticks = get_time_ticks(x, length(shown))
  )
  figure$point_scale <- if (length(x$times) > max_full_size_rows) 0.5 else 0.8
  figure
}

get_monitor_title <- function(x, n_shown) {
  n_series <- length(x$verdict)
  risk_labels <- get_risk_labels(x, is_table = FALSE)
  counts <- table(factor(x$verdict, names(verdict_labels)))
  summary <- c(
    pluralise_count(counts[["breached"]], "alarm"), paste(counts[["undecided"]], "undecided"),
    paste(pluralise_count(counts[["met"]], "target"), "met")
  )
  paste0(
    "Monitor", if (length(risk_labels) == 1) paste(" of the", risk_labels), ": ",
    if (n_series == 1) verdict_labels[[x$verdict]] else toString(summary[counts > 0]),
    if (n_series == 1 && x$verdict == "breached") {
      paste0(" ", describe_time_point(x, get_active_alarms(x)$time))
    },
    " (", format_confidence(x$analysis$delta),
    if (n_shown < n_series) paste(";", n_shown, "of", format_count(n_series), "shown"), ")"
  )
}

# The marks of the panel for `series`, one row of `predictor`, `group` and `risk`. The window of
# each of its alarms is shaded.
build_monitor_marks <- function(x, series, target, panel) {
  select_series <- function(rows) {
    keys <- intersect(names(series), names(rows))
    which(vctrs::vec_equal(rows[keys], series[keys], na_equal = TRUE))
  }
  indices <- select_series(x$table)
  rows <- vctrs::vec_slice(x$table, indices)
  times <- as.double(rows$time)
  batch_estimates <- x$batch_estimates[indices]
  alarms <- vctrs::vec_slice(x$breaches, select_series(x$breaches))
  restarts <- .subset2(x, "restarts")
  restart_times <- if (!is.null(restarts)) as.double(restarts$time[select_series(restarts)])
  y_range <- get_monitor_range(
    rows, batch_estimates, target, alarms$estimate, x$samples$scale$support
  )
  # Each restart begins a new confidence sequence.
  period <- findInterval(times, restart_times, left.open = TRUE)
  periods <- vctrs::vec_split(vctrs::vec_slice(rows, rows$n > 0), period[rows$n > 0])$val
  half_step <- if (length(x$times) > 1) min(diff(as.double(x$times))) / 2 else 0.5
  limits <- lapply(periods, function(rows) {
    # A single interim analysis is given a width, so that its limits can be drawn as lines.
    line_times <- as.double(rows$time) + if (nrow(rows) == 1) c(-half_step, half_step) else 0
    new_frame(time = line_times, rows[c("estimate", "lower", "upper")])
  })
  build_lines <- function(lines, period) {
    build_line <- function(role, name) {
      build_clipped_line(role, lines$time, lines[[name]], y_range, panel, paste(name, period))
    }
    vctrs::vec_rbind(
      build_line("bound", "lower"), build_line("bound", "upper"), build_line("other", "estimate")
    )
  }
  build_window <- function(since, time, index) {
    ends <- rep(c(since - half_step, time + half_step), each = 2)
    new_marks("area", "weight", ends, c(-Inf, Inf, Inf, -Inf), panel, paste("alarm", index))
  }
  vctrs::vec_rbind(
    new_range_marks(range(as.double(x$times)), y_range, panel),
    !!!unname(Map(build_band_area, limits, seq_along(limits), list(y_range), panel)),
    !!!Map(build_window, as.double(alarms$since), as.double(alarms$time), seq_len(nrow(alarms))),
    !!!Map(build_lines, limits, seq_along(limits)),
    new_marks("rule", "reference", c(-Inf, Inf), target, panel),
    new_marks(
      "point", ifelse(is_in_range(batch_estimates, y_range), "estimate", "unbounded"), times,
      clamp_to_range(batch_estimates, y_range), panel
    )
  )
}

# The y range of the series with the table `rows`; see `limit_range_factor`. For the batch
# estimates, the span includes `alarm_estimates`. A limit at an end of `support` is
# uninformative, and does not count toward the span.
get_monitor_range <- function(rows, batch_estimates, target, alarm_estimates, support) {
  latest <- vctrs::vec_slice(rows, nrow(rows))
  core_range <- get_finite_range(
    c(target, latest$estimate, setdiff(c(latest$lower, latest$upper), support))
  )
  alarm_range <- range(core_range, alarm_estimates, finite = TRUE)
  select_near <- function(values, range, factor) {
    values[is_in_range(values, range + c(-1, 1) * factor * diff(range))]
  }
  pad_range(range(
    alarm_range, select_near(batch_estimates, alarm_range, batch_range_factor),
    select_near(c(rows$lower, rows$upper, rows$estimate), core_range, limit_range_factor)
  ))
}

# The area between the `lower` and `upper` of `limits`, for one `period`. It fills the panel up to
# the edge where a limit is outside `y_range`.
build_band_area <- function(limits, period, y_range, panel) {
  outline <- vctrs::vec_rbind(
    add_crossing_vertices(limits$time, limits$lower, y_range),
    add_crossing_vertices(rev(limits$time), rev(limits$upper), y_range)
  )
  y <- clamp_to_range(outline$y, y_range)
  new_marks("area", "band", outline$x, y, panel, paste("band", period))
}

# Tick positions on the time axis, named by their labels.
get_time_ticks <- function(x, n_panels) {
  times <- x$times
  ticks <- if (length(times) == 1) times else pretty(range(times), n = if (n_panels > 1) 3 else 5)
  if (x$is_numbered) {
    ticks <- ticks[ticks == round(ticks)]
  }
  stats::setNames(as.double(ticks), attr(ticks, "labels") %||% format_times(ticks))
}
