# Reads `time`, the start time of each row's case.

# `times` is NULL or from as_times(), and `monitor` is NULL in its first call. Returns their
# `values` as doubles, a `prototype` of their class, and `is_numbered` (see result-monitor.R).
read_times <- function(times, monitor, call) {
  next_number <- length(monitor$times) + 1
  if (is.null(times)) {
    if (isFALSE(monitor$is_numbered)) {
      newest <- vctrs::vec_restore(monitor$state$max_time, monitor$times)
      abort_input(c(
        "{.arg time} is required because {.arg object} was created with {.arg time}.",
        i = "Its last batch has time {format_times(newest)}."
      ), call)
    }
    return(list(values = next_number, prototype = numeric(), is_numbered = TRUE))
  }
  if (!is.null(monitor) && get_time_type(times) != get_time_type(monitor$times)) {
    abort_input(
      "{.arg time} must be {get_time_type(monitor$times)}, as in this monitor, not
       {get_time_type(times)}.",
      call
    )
  }
  values <- as.double(times)
  # A `time` that continues the numbering leaves it optional in later updates.
  is_numbered <- isTRUE(monitor$is_numbered) && all(values == next_number)
  list(values = values, prototype = times[0], is_numbered = is_numbered)
}

# Returns `allowed_lateness` as a number in the unit of `timing`, from read_times().
check_allowed_lateness <- function(allowed_lateness, timing, call) {
  unit <- switch(get_time_type(timing$prototype), "date-times" = "secs", dates = "days")
  if (is_duration(allowed_lateness)) {
    if (is.null(unit)) {
      abort_input(c(
        "{.arg allowed_lateness} is a duration, but {.arg time} is not dates or date-times.",
        i = "Give it as a number in the unit of {.arg time}."
      ), call)
    }
    allowed_lateness <- as_numbers(allowed_lateness, "allowed_lateness", call, unit)
  }
  allowed_lateness <- check_number(allowed_lateness, "allowed_lateness", 0, 1e18, call)
  if (allowed_lateness > 0 && timing$is_numbered) {
    abort_input("{.arg allowed_lateness} needs {.arg time}: when each case began.", call)
  }
  allowed_lateness
}

as_times <- function(x, call) {
  times <- if (inherits(x, "POSIXt")) {
    vctrs::new_datetime(as.double(as.POSIXct(x)), c(attr(x, "tzone"), "")[[1]])
  } else if (inherits(x, "Date")) {
    vctrs::new_date(floor(as.double(x)))
  } else if (is_numeric_input(x) && !is.logical(x) && !is_duration(x)) {
    as.vector(as_numbers(x, "time", call))
  }
  if (length(times) == 0) {
    abort_argument(
      "time", "numbers, dates or date-times", x, call,
      hint = if (length(x) > 0 && is.atomic(x)) {
        "Convert it with as.Date(), as.POSIXct() or as.numeric()."
      }
    )
  }
  is_invalid <- !is.finite(times)
  if (any(is_invalid)) {
    abort_input(c(
      "{.arg time} is missing or infinite in {pluralise_count(sum(is_invalid), 'row')}, the first at
       position {which(is_invalid)[[1]]}.",
      i = "Set {.arg time} to when each of those cases began, not to when its outcome arrived."
    ), call)
  }
  times
}

get_time_type <- function(times) {
  if (inherits(times, "POSIXct")) "date-times" else if (is.object(times)) "dates" else "numbers"
}

get_last_analysis_time <- function(monitor) max(as.double(monitor$times), -Inf)

# A monitor of release 0.2.0 has no such setting.
get_allowed_lateness <- function(monitor) monitor$template$settings$allowed_lateness %||% 0

# Aborts if `rows` has observations of a time that `monitor` has analysed, unless `late` allows it.
check_late_rows <- function(rows, monitor, late, call) {
  last_time <- get_last_analysis_time(monitor)
  is_serial <- is_serial_design(monitor$samples$design)
  if (min(rows$time) > last_time || (late == "merge" && !is_serial)) {
    return(invisible())
  }
  format_time <- function(time) format_times(vctrs::vec_restore(time, monitor$times))
  count <- count_row_observations(vctrs::vec_slice(rows, rows$time <= last_time))
  abort_input(c(
    "{.arg time} must be later than the last interim analysis, {format_time(last_time)}, but
     {pluralise_count(count, 'observation')} {if (count == 1) 'is' else 'are'} not; the minimum is
     {format_time(min(rows$time))}.",
    i = if (max(rows$time) < monitor$state$max_time) {
      "The monitor's newest {.arg time} is {format_time(monitor$state$max_time)}. If that was
       mistyped, {.arg reset} cannot undo it: correct it, and update a copy of the monitor from
       before that batch, or call {.fn risk_monitor} again on all the rows."
    },
    i = "{.arg time} is when a case began. Leave out any rows that the monitor already has.",
    i = "Do not drop late rows or give them a later {.arg time}: either biases the verdict. Call
         {.fn risk_monitor} again on all the rows, with an {.arg allowed_lateness} that covers the
         delay; this monitor's is {format_exactly(get_allowed_lateness(monitor))}. Or pass
         unfinished cases as {.code NA} to a monitor with {.code missing = \"worst\"}.",
    i = if (is_serial) {
      "With {.arg max_lag}, late rows cannot be merged, since the order of the series matters."
    } else {
      "If lateness is independent of the loss, {.code late = \"merge\"} adds them to the limits."
    }
  ), call)
}

format_times <- function(times) {
  switch(get_time_type(times),
    numbers = format_exactly(times),
    dates = format(times),
    format_date_times(times)
  )
}

# format() would omit a midnight and any fractional seconds. "%OS6" truncates, so half a microsecond
# is added.
format_date_times <- function(times) {
  text <- format(times + 5e-7, "%Y-%m-%d %H:%M:%OS6", usetz = TRUE)
  sub("(\\.[0-9]*[1-9])0* |\\.0+ ", "\\1 ", text)
}
