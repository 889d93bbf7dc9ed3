# Checks of input whose time order is visible: for serial dependence if the call declares none, and
# for that order if it does.

# The probability, at most, that a call on i.i.d. observations is rejected.
serial_test_alpha <- 1e-6

# The sample quantiles at which the losses are dichotomised. The outer ones detect bursts of rare
# values. An error reports the first of those with the smallest p-value.
serial_test_levels <- c(0.5, 0.9, 0.1, 0.99, 0.01)

# Checks the order of `observations` under the serial design, and otherwise their independence.
check_serial_assumptions <- function(observations, input, call) {
  design <- observations$design
  if (!is_serial_design(design)) {
    return(check_runs_tests(observations, input, call))
  }
  # A column that is sorted throughout is sorted in every sample, and is faster to recognise.
  if (design$is_sequential || is.null(find_time_column(input$data, observations, list()))) {
    labels <- get_label_columns(observations$table)
    check_series_order(input$data, observations, labels, design$is_sequential, call)
  }
}

# Aborts if a runs test rejects independence in any sample of `observations`.
check_runs_tests <- function(observations, input, call) {
  is_time_series <- observations$source$is_time_series
  if (!is_time_series && is.null(input$data)) {
    return(invisible())
  }
  # Counts do not record an order, and a sample from a finite population is valid in any order.
  if (!is.null(input$max_lag %||% input$id %||% input$counts %||% input$population_size)) {
    return(invisible())
  }
  time_column <- if (!is_time_series) find_time_column(input$data, observations)
  if (!is_time_series && is.null(time_column)) {
    return(invisible())
  }
  sorted <- sort_by_sample(observations, call)
  columns <- c(observations = "value", proxies = if (!is.null(input$proxy)) "proxy")
  for (noun in names(columns)) {
    values <- sorted$table[[columns[[noun]]]]
    sizes <- sorted$blocks$size
    if (anyNA(values)) {
      sizes <- sum_by_run(!is.na(values), sizes)
      values <- values[!is.na(values)]
    }
    tests <- compute_runs_tests(values, sizes)
    if (any(tests$p_value <= serial_test_alpha / (nrow(tests) * length(columns)))) {
      test <- vctrs::vec_slice(tests, which.min(tests$p_value))
      series <- values[list_run_elements(sizes, test$sample)]
      labels <- describe_sample(list(index = sorted$blocks), sorted$blocks[test$sample, ])
      abort_serial_dependence(test, series, paste0(noun, labels), time_column, input, call)
    }
  }
}

get_label_columns <- function(table) table[intersect(c("predictor", "group"), names(table))]

# The date and date-time columns of `data` that have a value for each row of `observations`.
list_time_columns <- function(data, observations) {
  is_time <- function(column) {
    inherits(column, c("Date", "POSIXt")) && length(column) == observations$blocks$size[[1]]
  }
  if (is_column_list(data)) Filter(is_time, as.list(data))
}

# The name of the first non-constant time column of `data` that is in ascending or descending order,
# or NULL. `labels` are the factors that identify the samples.
find_time_column <- function(data, observations, labels = get_label_columns(observations$table)) {
  columns <- list_time_columns(data, observations)
  for (index in seq_along(columns)) {
    if (any(vapply(c(1, -1), is_in_time_order, NA, columns[[index]], labels))) {
      return(rlang::names2(columns)[[index]])
    }
  }
  NULL
}

# Aborts if a time column of `data` is out of order among the rows with equal `keys`, and none is in
# order. Descending order is allowed unless `is_sequential`, since a series must grow at its end.
check_series_order <- function(data, observations, keys, is_sequential, call) {
  columns <- list_time_columns(data, observations)
  if (length(columns) == 0) {
    return(invisible())
  }
  key <- vctrs::vec_group_id(vctrs::vec_slice(keys, seq_along(columns[[1]])))
  rows <- order(key, method = "radix")
  # 1 or -1 for times in order, 0 for constant ones, and NA otherwise.
  directions <- vapply(columns, function(column) {
    times <- as.double(column)
    present <- if (anyNA(times)) rows[!is.na(times[rows])] else rows
    steps <- diff(times[present])[diff(key[present]) == 0]
    has_descent <- min(steps, 0, na.rm = TRUE) < 0
    has_ascent <- max(steps, 0, na.rm = TRUE) > 0
    if (has_descent && (has_ascent || is_sequential)) NA_real_ else has_ascent - has_descent
  }, 0)
  if (anyNA(directions) && all(directions %in% c(0, NA))) {
    abort_input(c(
      "With {.arg max_lag}, the rows must be in time order, but {.arg data} is not sorted by
       {.or {.field {rlang::names2(columns)[is.na(directions)]}}}.",
      i = "Sort {.arg data} by the time at which each case began, earliest first.",
      i = "If the rows are already in that order, leave the other dates out of {.arg data}."
    ), call)
  }
}

# Whether `sign` times `times` are not constant, and ascend: throughout, or within each of the
# stacked samples of `labels`. A descent in the first rows rejects an unsorted column in constant
# time. It compares only adjacent rows, so unlike check_series_order() it can miss a descent between
# interleaved samples. That only selects more input for a runs test, which is valid in any order.
is_in_time_order <- function(sign, times, labels) {
  if (has_descent_within_sample(sign * as.double(utils::head(times, 100)), labels)) {
    return(FALSE)
  }
  times <- sign * as.double(times)
  if (!is.unsorted(times, na.rm = TRUE)) {
    return(min(times, Inf, na.rm = TRUE) < max(times, -Inf, na.rm = TRUE))
  }
  sample_count <- prod(vapply(labels, nlevels, 0))
  steps <- if (sample_count > 1) diff(times[!is.na(times)])
  sum(steps < 0) < sample_count && sum(steps > 0) >= sample_count &&
    !has_descent_within_sample(times, labels)
}

# Whether `times` decrease between adjacent rows that have equal `labels`, a table of factors.
has_descent_within_sample <- function(times, labels) {
  rows <- which(!is.na(times))
  descents <- which(diff(times[rows]) < 0)
  for (label in labels) {
    descents <- descents[.subset(label, rows[descents]) == .subset(label, rows[descents + 1])]
  }
  length(descents) > 0
}

# Two-sided runs tests (Wald and Wolfowitz) on consecutive samples of `values`, with these `sizes`.
# There is a row for each sample of at least 2 values and each of `serial_test_levels`, with the
# `threshold`, the `count` of values above it, and the `run_count` of their maximal runs.
#
# A threshold depends only on the order statistics. Given those, every arrangement of i.i.d. values
# is equally probable, so P(run_count = r) = C(n - k + 1, r) C(k - 1, k - r) / C(n, k), where k is
# `count`. That is hypergeometric, and exact for any distribution, ties included.
compute_runs_tests <- function(values, sizes) {
  tested <- which(sizes > 1)
  if (any(sizes == 1)) {
    values <- values[list_run_elements(sizes, tested)]
  }
  sizes <- sizes[tested]
  offsets <- get_offsets(sizes)
  sample <- rep.int(seq_along(sizes), sizes)
  sorted <- values[order(sample, values, method = "radix")]
  # The highest rank whose value is below the maximum, so that some value exceeds each threshold.
  max_ranks <- pmax(1, tabulate(sample[sorted < sorted[offsets + sizes][sample]], length(sizes)))
  vctrs::vec_rbind(!!!lapply(serial_test_levels, function(level) {
    threshold <- sorted[offsets + pmin(ceiling(level * sizes), max_ranks)]
    is_above <- values > if (length(sizes) == 1) threshold else threshold[sample]
    follows_above <- replace(c(FALSE, is_above)[seq_along(values)], offsets + 1, FALSE)
    count <- tabulate(sample[is_above], length(sizes))
    run_count <- tabulate(sample[is_above > follows_above], length(sizes))
    get_tail <- function(q, is_lower) {
      stats::phyper(q, sizes - count + 1, pmax(0, count - 1), count, lower.tail = is_lower)
    }
    new_frame(
      sample = tested, threshold = threshold, count = count, run_count = run_count,
      p_value = pmin(1, 2 * get_tail(run_count, TRUE), 2 * get_tail(run_count - 1, FALSE))
    )
  }))
}

# `test` is the row of compute_runs_tests() for the values `series`, which `subject` names.
abort_serial_dependence <- function(test, series, subject, time_column, input, call) {
  size <- length(series)
  ranks <- rank(series)
  autocorrelation <- format_number(stats::acf(ranks, 1, plot = FALSE)$acf[[2]], 2)
  expected_count <- format_count(round(test$count / size * (size - test$count + 1)))
  ordering <- if (is.null(time_column)) {
    "{.arg {input$arg}} is a time series"
  } else {
    "{.arg data} is in order of {.field {time_column}}"
  }
  abort_input(c(
    paste0(ordering, ", and the {subject} are serially dependent, so a bound that assumes
           independence could be false."),
    x = "Their lag-1 rank autocorrelation is {autocorrelation}. The {format_count(test$count)}
         values above {format_number(test$threshold)} form {pluralise_count(test$run_count, 'run')},
         where independence would give about {expected_count}.",
    i = if (is.null(input$proxy)) {
      "For a stationary series, give as {.arg max_lag} the lag beyond which the observations are
       independent. {.code vignette(\"monitoring\")} shows how to choose it."
    },
    i = "For independent clusters, such as days, give {.arg id}.",
    i = "If the rows are an independent sample that was sorted afterwards, give
         {.code max_lag = 0}."
  ), call)
}
