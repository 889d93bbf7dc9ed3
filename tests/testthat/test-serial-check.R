make_log <- function(loss, ...) {
  data.frame(loss = loss, day = as.Date("2025-01-01") + seq_along(loss) %/% 3, ...)
}

bound_median <- function(x, ...) risk_bound(x, value_at_risk(0.5), ...)

test_that("p-values are exact over all arrangements, with ties", {
  for (count in c(1, 2, 6, 11)) {
    arrangements <- combn(12, count, function(ones) replace(numeric(12), ones, 1))
    tests <- compute_runs_tests(as.vector(arrangements), rep(12, ncol(arrangements)))
    runs <- apply(arrangements, 2, function(x) sum(rle(x)$values))
    expected <- vapply(runs, function(run) min(1, 2 * mean(runs <= run), 2 * mean(runs >= run)), 0)
    expect_equal(tests$run_count, runs[tests$sample])
    expect_close(tests$p_value, expected[tests$sample])
  }
})

test_that("p-values are valid for rare failures and heavy tails", {
  set.seed(1)
  generators <- list(function(n) rbinom(n, 1, 0.01), function(n) rcauchy(n)^3, function(n) {
    sample(c(0, 1, Inf), n, TRUE, c(0.02, 0.96, 0.02))
  })
  for (generate in generators) {
    tests <- compute_runs_tests(generate(200 * 1000), rep(200, 1000))
    is_rejected <- tapply(tests$p_value, tests$sample, min) <= 0.05 / length(serial_test_levels)
    expect_rate(is_rejected, 0.05, or_lower = TRUE)
  }
})

test_that("the level is divided among the thresholds and samples", {
  # Three adjacent failures in n have a two-sided p-value of 12 / (n (n - 1)).
  make_series <- function(n) ts(replace(logical(n), 11:13, TRUE))
  expect_s3_class(bound_median(make_series(7700)), "risk_bound")
  expect_input_error(bound_median(make_series(7800)), "The 3 values above 0 form 1 run")
  expect_s3_class(bound_median(cbind(a = make_series(7800), b = 0)), "risk_bound")
})

test_that("visibly serial input is an error in every verb that takes max_lag", {
  autocorrelation <- format(acf(rank(LakeHuron), plot = FALSE)$acf[[2]], digits = 2)
  expect_input_error(bound_median(LakeHuron), "is a time series", autocorrelation, "`max_lag = 0`")
  expect_input_error(risk_ci(LakeHuron ~ 1, value_at_risk(0.5)), "serially dependent")
  expect_input_error(cdf_bound(list(a = 1:9, b = LakeHuron)), "observations for b are")
  expect_input_error(certify(sunspots > 100, expected_loss(), 0.5), "serially dependent")
  expect_input_error(risk_compare(EuStockMarkets, value_at_risk(0.5)), "serially dependent")
  expect_input_error(bound_median(ts(rep(0:1, 50))), "autocorrelation is -0.99")
  data <- make_log(replace(as.vector(sunspots), 5, NA))
  data$day[[9]] <- NA
  for (convert in list(identity, as.POSIXct, as.POSIXlt)) {
    data$day <- convert(data$day)
    expect_input_error(bound_median(loss ~ 1, data = data, missing = "worst"), "in order of day")
  }
  stacked <- rbind(make_log(1:50 %% 3, model = "a"), make_log(1:200, model = "b"))
  expect_input_error(bound_median(loss ~ model, data = stacked), "observations for b are")
  for (class in list("zoo", c("xts", "zoo"))) {
    series <- structure(matrix(LakeHuron), index = seq_along(LakeHuron), class = class)
    expect_input_error(bound_median(series), "is a time series")
  }
})

test_that("other input is not tested", {
  set.seed(2)
  data <- make_log(1:300 + 0)
  expected <- bound_median(data$loss)$table$bound
  get_bound <- function(data, ...) bound_median(loss ~ 1, data = data, ...)$table$bound
  expect_identical(get_bound(data, max_lag = 0), expected)
  expect_identical(get_bound(transform(data, day = sample(day))), expected)
  expect_identical(get_bound(transform(data, day = day[[1]])), expected)
  expect_identical(get_bound(transform(data, day = as.numeric(day))), expected)
  expect_identical(get_bound(transform(data, day = day[c(1:200, 1:100)])), expected)
  one_day_each <- data.frame(loss = data$loss, day = data$day[rep(c(9, 1, 5), each = 100)])
  expect_s3_class(bound_median(loss ~ day, data = one_day_each), "risk_bound")
  expect_identical(get_bound(data, counts = rep(1, 300)), expected)
  expect_lt(get_bound(data, id = day), Inf)
  rule <- calibrate_abstention(1 - data$loss / 301, ts(data$loss > 290), target = 0.2)
  expect_s3_class(rule, "threshold_rule")
})

test_that("independent samples pass, whatever their labels' order", {
  set.seed(3)
  data <- make_log(rnorm(400) + rep(c(0, 9), each = 200), label = rep(c("a", "b"), each = 200))
  expect_s3_class(bound_median(loss ~ label, data = data), "risk_bound")
  expect_s3_class(bound_median(loss ~ 1 | label, data = data), "risk_bound")
  expect_input_error(bound_median(loss ~ 1, data = data), "serially dependent")
  for (x in list(1, c(2, 2, 2), c(NA, 1), c(NA_real_, NA), c(Inf, 1, Inf))) {
    expect_s3_class(bound_median(ts(x), missing = "drop"), "risk_bound")
  }
})

test_that("with max_lag, rows that are visibly out of time order are an error", {
  set.seed(4)
  data <- make_log(rnorm(300), exported = as.Date("2026-01-01"), site = factor(c("a", "b")))
  bound_series <- function(data, formula = loss ~ 1, ...) {
    bound_median(formula, data = data, max_lag = 2, ...)
  }
  shuffled <- data[sample(300), ]
  shuffled$day[[7]] <- NA
  expect_input_error(bound_series(shuffled), "not sorted by day.")
  expect_input_error(bound_series(shuffled, loss ~ site), "not sorted by day.")
  stacked <- data[order(data$site), ]
  expect_input_error(bound_series(stacked), "not sorted by day.")
  expect_input_error(bound_series(data[300:1, ], method = anytime()), "earliest first")
  # Two overlapping logs, whose junction is between rows of different sites.
  expect_input_error(bound_series(rbind(data, data), loss ~ 1 | site), "not sorted by day.")
  expect_input_error(
    metric_ci(shuffled, loss > 0, loss > 1, "sens", max_lag = 2), "not sorted by day."
  )
  expect_input_error(certify_metrics(shuffled, mean(loss > 0) <= 0.9, max_lag = 2), "not sorted")
  accepted <- list(
    bound_series(data[300:1, ]), bound_series(transform(data, born = sample(day))),
    bound_series(shuffled[-2]), bound_series(stacked, loss ~ site),
    bound_series(stacked, loss ~ 1 | site), bound_series(data, method = anytime())
  )
  for (result in accepted) expect_s3_class(result, "risk_bound")

  create_monitor <- function(data, ...) {
    risk_monitor(loss ~ 1, value_at_risk(0.5), 1, data = data, max_lag = 2, ...)
  }
  shuffled <- transform(data[sample(300), ], month = as.Date(cut(day, "month")))
  expect_input_error(create_monitor(shuffled), "not sorted by day or month")
  expect_input_error(create_monitor(shuffled, time = month), "not sorted by day.")
  expect_s3_class(create_monitor(shuffled, time = day), "risk_monitor")
})
