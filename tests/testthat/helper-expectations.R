# Expects each element's relative error to be at most `tolerance`. expect_equal() would average the
# errors, and use absolute error near 0.
expect_close <- function(object, expected, tolerance = 1e-9, info = NULL) {
  same_length <- length(object) == length(expected)
  error <- if (same_length) ifelse(object == expected, 0, abs(object / expected - 1)) else Inf
  max_index <- which.max(replace(error, is.na(error), Inf))
  testthat::expect(
    isTRUE(all(error <= tolerance)),
    sprintf(
      "Element %d is %.15g (of %d), not %.15g (of %d).",
      max_index, object[max_index], length(object), expected[max_index], length(expected)
    ),
    info = info
  )
}

# Expects a riskbound_error whose message contains each phrase in `...`, ignoring line wrapping.
expect_input_error <- function(object, ...) {
  error <- testthat::expect_error({{ object }}, class = "riskbound_error")
  if (inherits(error, "riskbound_error")) {
    message <- gsub("\\s+", " ", cli::ansi_strip(conditionMessage(error)))
    for (phrase in c(...)) {
      testthat::expect_match(message, phrase, fixed = TRUE)
    }
  }
  invisible(error)
}

# Expects `sum(events)` to be consistent with a binomial probability of `rate` (or less, if
# `or_lower`), at significance 5e-4 in each tail.
expect_rate <- function(events, rate, or_lower = FALSE, info = NULL) {
  range <- stats::qbinom(c(if (or_lower) 0 else 5e-4, 1 - 5e-4), length(events), rate)
  testthat::expect(
    sum(events) >= range[[1]] && sum(events) <= range[[2]],
    sprintf("%d events in %d, not %d to %d.", sum(events), length(events), range[[1]], range[[2]]),
    info = info
  )
}

# The output of print(x, ...), with whitespace collapsed to single spaces.
capture_print <- function(x, ...) {
  gsub("\\s+", " ", paste(utils::capture.output(print(x, ...)), collapse = " "))
}

# Expects the printed method line of `result` to start with `expected`.
expect_method <- function(result, expected) {
  testthat::expect_match(capture_print(result), paste0("Method: ", expected), fixed = TRUE)
}

tabulate_bounds <- function(...) {
  as.data.frame(risk_bound(...))
}

# The text of the first code span that matches `pattern` in the input error of `call`.
extract_hint <- function(call, pattern) {
  message <- gsub("\\s+", " ", cli::ansi_strip(conditionMessage(expect_input_error(call))))
  spans <- gsub("`", "", regmatches(message, gregexpr("`[^`]+`", message))[[1]])
  grep(pattern, spans, value = TRUE)[[1]]
}

# Expects the call that the error of `call` suggests to give the same result as `expected`.
expect_suggestion <- function(call, expected, env = parent.frame()) {
  hint <- extract_hint(eval(substitute(call), env), "^[a-z_:]+[(].*[)]$")
  testthat::expect_identical(eval(str2lang(hint), env), expected)
}

expect_no_suggestion <- function(call, ...) {
  message <- conditionMessage(expect_input_error(call, ...))
  testthat::expect_false(grepl("Use\\s+`", message))
}

expect_not_certified <- function(x, ...) {
  error <- testthat::expect_error(assert_certified(x), class = "riskbound_not_certified")
  for (phrase in c(...)) testthat::expect_match(conditionMessage(error), phrase, fixed = TRUE)
  invisible(error)
}
