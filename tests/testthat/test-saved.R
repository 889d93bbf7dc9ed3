# Each fixture was saved by the release that introduced its format, and is never regenerated.
saved <- readRDS(test_path("fixtures", "format-1.rds"))

# The table of a saved result, without the columns that certificates have gained since.
get_saved_columns <- function(case) {
  rows <- as.data.frame(case$result)
  added <- if (inherits(case$result, "risk_certificate")) c("bound", "decision")
  rows[setdiff(names(rows), setdiff(added, names(case$rows)))]
}

test_that("results saved in format 1 support every method", {
  expect_length(saved, 8)
  withr::local_pdf(NULL)
  for (case in saved) {
    expect_identical(case$result$format_version, 1L)
    expect_identical(upgrade_result(case$result)$format_version, 3L)
    expect_equal(get_saved_columns(case), case$rows, tolerance = 1e-7)
    expect_output(print(case$result), "confidence")
    expect_match(format(case$result), "confidence")
    expect_identical(plot(case$result), case$result)
  }
  expect_identical(saved$certificate$result$certified, saved$certificate$rows$certified)
  expect_identical(select_predictor(saved$bounds$result)$predictor[[1]], "a")
  expect_identical(nrow(summary(saved$bounds$result)), 4L)
  expect_equal(as.data.frame(risk_gap(saved$limits$result)), saved$gaps$rows)
  expect_equal(quantile(saved$custom_band$result, 0.5), c("50%" = 28))
  expect_identical(as.vector(predict(saved$rule$result, c(0.1, 0.9))), c(FALSE, TRUE))
})

# Each case holds a `call`, the `result` that 0.1.0 returned, and its table as `rows`.
test_that("format 1 results of every method and scale equal new ones", {
  withr::local_pdf(NULL)
  for (case in readRDS(test_path("fixtures", "format-1-variants.rds"))) {
    label <- deparse1(case$call)
    old <- case$result
    expect_equal(get_saved_columns(case), case$rows, tolerance = 1e-7, info = label)
    expect_output(print(old), "confidence")
    expect_identical(plot(old), old)
    current <- eval(case$call)
    expect_identical(upgrade_result(old)$samples, current$samples, info = label)
    fields <- c("delta", "sides", "targets", "procedure", "alpha")
    expect_identical(upgrade_result(old)$analysis[fields], current$analysis[fields], info = label)
    if (inherits(old, "risk_certificate")) {
      expect_equal(as.data.frame(old), as.data.frame(current), tolerance = 1e-7, info = label)
    }
    if (inherits(old, "cdf_bound")) {
      query_band <- function(x) list(quantile(x), predict(x, 0.5), risk_bound(x, cvar(0.5))$bound)
      expect_identical(query_band(old), query_band(current))
    }
  }
})

# Each case holds a `result` and its `rows`.
test_that("results saved in format 2 support every method", {
  withr::local_pdf(NULL)
  results <- readRDS(test_path("fixtures", "format-2.rds"))
  for (case in results) {
    expect_equal(get_saved_columns(case), case$rows, tolerance = 1e-7)
    expect_output(print(case$result), "confidence")
    expect_identical(plot(case$result), case$result)
  }
  expect_identical(results$certificate$result$decision, c("fail", "pass"))
  monitor <- update(results$monitor$result, data.frame(loss = rep(1, 50), day = 3))
  expect_identical(monitor$verdict, "breached")
})

# Each case holds a `call`, the `result` that the format's release gave, and its `rows`.
test_that("results of every design in formats 2 and 3 equal new ones", {
  withr::local_pdf(NULL)
  for (file in c("format-2-variants.rds", "format-3.rds")) {
    fixture <- readRDS(test_path("fixtures", file))
    for (case in fixture$results) {
      label <- deparse1(case$call)
      current <- eval(case$call, fixture$data)
      upgraded <- upgrade_result(case$result)
      expect_equal(get_saved_columns(case), case$rows, tolerance = 1e-7, info = label)
      batch <- transform(fixture$data$table, day = day + 3, user = user + 100)
      if (inherits(current, "risk_monitor") && case$result$format_version == 2) {
        # Past alarms were raised by another test, so only the limits must agree.
        columns <- setdiff(names(case$rows), "verdict")
        expect_equal(
          update(case$result, batch)[, columns], update(current, batch)[, columns],
          tolerance = 1e-6, info = label
        )
        expect_output(print(case$result), "confidence")
        expect_identical(plot(case$result), case$result)
        next
      }
      expect_setequal(names(upgraded), names(current))
      # A result saved without this optional field does not record that its values were logical.
      if (!inherits(current, "inverted_statistic") && is.null(upgraded$samples$scale$is_binary)) {
        current$samples$scale$is_binary <- NULL
      }
      if (inherits(current, "threshold_rule")) {
        # A new rule has no records for a chosen threshold, and builds its table from `tests`.
        expect_equal(as.data.frame(current), case$rows, tolerance = 1e-7, info = label)
        has_records <- current$samples$index$record_count > 0
        upgraded$samples <-
          filter_records(upgraded$samples, rep(has_records, upgraded$samples$index$record_count))
      }
      for (field in intersect(c("analysis", "samples", "state", "times"), names(current))) {
        expect_equal(
          upgraded[[field]], current[[field]],
          tolerance = 1e-7, list_as_map = TRUE, info = label
        )
      }
      expect_identical(format(case$result), format(current), info = label)
      expect_identical(capture_print(case$result), capture_print(upgraded), info = label)
      expect_identical(plot(case$result), case$result)
      if (inherits(current, "risk_monitor")) {
        expect_equal(update(case$result, batch), update(current, batch), tolerance = 1e-7)
      }
    }
  }
})

# `bounds` are those that 0.2.0 plotted. New certificates of these strata use another test.
test_that("the bounds of a saved stratified certificate invert the tests that it used", {
  case <- readRDS(test_path("fixtures", "format-2-strata.rds"))
  expect_close(case$result$bound, case$bounds, 1e-4)
})

test_that("a monitor whose state has an unknown kind is not updated", {
  monitor <- risk_monitor(c(TRUE, FALSE), expected_loss(), 0.1)
  monitor$state$kind <- "later"
  expect_input_error(update(monitor, TRUE), "later release")
})

test_that("a saved band imputes the support minimum for missing values in its lower limit", {
  old <- readRDS(test_path("fixtures", "format-1-missing.rds"))
  expect_identical(risk_ci(old, expected_loss())$lower, 0)
})

test_that("a saved risk measure is reclassified, and a later format is rejected", {
  old <- structure(
    list(kind = "interval", label = "var_interval(0.5, 1)", from = 0.5, to = 1),
    class = "risk_measure"
  )
  bound <- function(risk) risk_bound(1:99 / 100, risk, support = 0:1, method = direct())$bound
  expect_identical(bound(old), bound(cvar(0.5)))
  later <- structure(list(format_version = 4L), class = c("risk_bound", "riskbound_result"))
  expect_input_error(print(later), "later release")
})
