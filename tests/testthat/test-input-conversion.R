m <- expected_loss()
v <- value_at_risk(0.9)

test_that("a duration in any class is compared in the unit of the losses", {
  withr::local_envvar(TZ = "UTC")
  skip_if_not_installed("hms")
  skip_if_not_installed("lubridate")
  minutes <- as.difftime(seq(10, 20, length.out = 1000), units = "mins")
  constructors <- list(
    function(x) hms::hms(minutes = x), lubridate::minutes, lubridate::dminutes,
    function(x) as.difftime(60 * x, units = "secs")
  )
  for (as_minutes in constructors) {
    certificate <- certify(minutes, v, target = as_minutes(5))
    expect_identical(certificate$target, 5)
    expect_false(certificate$certified)
    expect_identical(
      tabulate_bounds(minutes, m, support = as_minutes(c(0, 30))),
      tabulate_bounds(minutes, m, support = c(0, 30))
    )
    band <- cdf_bound(minutes)
    expect_identical(predict(band, as_minutes(15)), predict(band, 15))
    expect_identical(risk_bound(list(minutes, as_minutes(1:1000)), v, delta = 0.1)$bound[[2]], 916)
    pair <- data.frame(old = minutes, new = minutes * 2)
    expect_false(risk_compare(pair, v, baseline = "old", margin = as_minutes(1))$no_worse)
  }
})

test_that("an integer64 column is converted before a term computes with it", {
  skip_if_not_installed("bit64")
  table <- data.frame(ms = bit64::as.integer64(1:1000), timeout = 1:1000 == 1000)
  plain <- data.frame(ms = as.double(1:1000), timeout = table$timeout)
  expect_identical(risk_bound(ifelse(timeout, Inf, ms) ~ 1, v, data = table)$bound, 916)
  expect_identical(risk_bound(ifelse(table$timeout, Inf, table$ms) ~ 1, v)$bound, 916)
  formulas <- list(
    ms * 1e-9 ~ 1, .data$ms * 0.001 ~ 1, pmin(ms, 950.5) ~ 1, ms ~ 1 | ms * 0.001 > 0.25,
    ms ~ 1 | cut(ms, c(0, 300, Inf)), ms ~ paste(ms %% 2), (function(x) x * 0.001)(ms) ~ 1
  )
  for (formula in formulas) {
    expect_identical(
      tabulate_bounds(formula, v, data = table), tabulate_bounds(formula, v, data = plain)
    )
  }
  bound_weighted <- function(data) {
    tabulate_bounds(ms ~ 1, v, data = data, weights = ms * 1e-3, max_weight = 2)
  }
  expect_identical(bound_weighted(table), bound_weighted(plain))
  expect_input_error(risk_bound(ifelse(table$timeout, Inf, table$ms), v), "integer64", "as.numeric")
  expect_identical(risk_bound(ifelse(table$timeout, Inf, as.numeric(table$ms)), v)$bound, 916)
})

test_that("timestamps above 2^53 are subtracted exactly, and never rounded", {
  skip_if_not_installed("bit64")
  start <- bit64::as.integer64("1700000000000000001")
  table <- data.frame(start = rep(start, 1000), end = start + 1:1000)
  expect_identical(risk_bound((end - start) * 1e-3 ~ 1, v, data = table)$bound, 916 * 1e-3)
  expect_input_error(risk_bound(ifelse(end > start, end, 0) ~ 1, v, data = table), "2^53")
  expect_identical(risk_bound(end - start ~ 1, v, data = table, id = paste(end))$n_ids, 1000)
})

test_that("durations keep their length inside a term", {
  withr::local_envvar(TZ = "UTC")
  skip_if_not_installed("hms")
  skip_if_not_installed("lubridate")
  timeout <- 1:1000 == 1000
  period <- lubridate::minutes(1:1000)
  minutes <- as.difftime(1:1000, units = "mins")
  expect_identical(risk_bound(ifelse(timeout, Inf, period) ~ 1, v)$bound, 60 * 916)
  expect_identical(risk_bound(as.numeric(period, "minutes") ~ 1, v)$bound, 916)
  expect_identical(risk_bound(lubridate::minute(period) ~ 1, v)$bound, 916)
  expect_identical(risk_bound(pmin(minutes, hms::hms(minutes = 500)) ~ 1, v)$bound, 500)
  hours <- as.difftime(20, units = "hours")
  expect_identical(risk_bound(ifelse(minutes < 500, minutes, hours) ~ 1, v)$bound, 1200)
})

test_that("the missing codes of SPSS stay missing inside a term", {
  skip_if_not_installed("haven")
  rating <- haven::labelled_spss(c(rep(5, 90), rep(-99, 10)), c(refused = -99), na_values = -99)
  expect_input_error(risk_bound(rating > 4 ~ 1, m), "10 missing values")
  expect_identical(risk_bound(abs(rating) ~ 1, v, missing = "drop")$bound, 5)
  expect_setequal(risk_bound(1:100 ~ haven::as_factor(rating), v)$predictor, c("5", "refused"))
})

test_that("hardhat's case weights give the result of plain numbers", {
  skip_if_not_installed("hardhat")
  table <- data.frame(loss = 1:300, size = rep(1:3, 100))
  table$importance <- hardhat::importance_weights(table$size / 2)
  table$frequency <- hardhat::frequency_weights(table$size)
  get_bound <- function(...) tabulate_bounds(loss ~ 1, v, data = table, ...)
  expect_identical(get_bound(counts = frequency), get_bound(counts = size))
  expect_identical(get_bound(counts = frequency * 2), get_bound(counts = size * 2))
  expect_identical(
    get_bound(weights = importance, max_weight = 2), get_bound(weights = size / 2, max_weight = 2)
  )
  expect_identical(
    get_bound(weights = frequency, max_weight = 4), get_bound(weights = size, max_weight = 4)
  )
  expect_identical(
    tabulate_bounds(table$loss, v, counts = table$frequency), get_bound(counts = size)
  )
})

test_that("a name matches a label by its text, its value label or its numeric value", {
  errors <- rep(c(TRUE, FALSE, FALSE, FALSE, FALSE), c(30, 70, 100, 100, 100))
  code <- rep(c(100000, 200000), c(100, 300))
  get_bound <- function(group, mix) risk_bound(errors, m, group = group, mix = mix)$bound
  expected <- get_bound(ifelse(code == 100000, "a", "b"), c(a = 0.25, b = 0.75))
  expect_identical(get_bound(code, prop.table(table(code))), expected)
  expect_identical(get_bound(factor(code), c("100000" = 0.25, "200000" = 0.75)), expected)
  expect_input_error(get_bound(code, c("1e+05" = 0.25, "100000" = 0.75)), "twice")
  model <- rep(1:2 * 1e5, 200)
  comparison <- risk_compare(errors ~ model, m, id = rep(1:200, each = 2), baseline = "1e+05")
  expect_identical(comparison$second, "100000")
  skip_if_not_installed("haven")
  labelled <- haven::labelled(code, c(north = 100000, south = 200000))
  expect_identical(get_bound(labelled, c(south = 0.75, north = 0.25)), expected)
  expect_identical(get_bound(labelled, c("200000" = 0.75, north = 0.25)), expected)
  expect_input_error(get_bound(labelled, c(east = 0.75, north = 0.25)), "east")
})

test_that("a constant duration takes the column's unit, and lubridate's operators apply", {
  withr::local_envvar(TZ = "UTC")
  skip_if_not_installed("lubridate")
  table <- data.frame(elapsed = as.difftime(1:1000, units = "secs"), timeout = 1:1000 == 1000)
  table$duration <- lubridate::dseconds(1:1000)
  cap <- as.difftime(1, units = "hours")
  bound <- function(formula) risk_bound(formula, v, data = table)$bound
  expect_identical(bound(ifelse(timeout, cap, elapsed) ~ 1), 916)
  expect_identical(bound(ifelse(!timeout, elapsed, cap) ~ 1), 916)
  expect_identical(bound(duration / lubridate::dminutes(1) ~ 1), 916 / 60)
  expect_identical(risk_bound(duration > "90s" ~ 1, m, data = table)$estimate, 0.91)
})

test_that("a function of the user's sees value labels, and a baseline matches them", {
  skip_if_not_installed("haven")
  model <- haven::labelled(rep(1:2, 100), c(old = 1, new = 2))
  decode <- function(x) haven::as_factor(x)
  expect_identical(risk_bound(1:200 ~ decode(model), v)$predictor, c("old", "new"))
  comparison <- risk_compare(1:200 ~ model, v, id = rep(1:100, each = 2), baseline = "new")
  expect_identical(comparison$second, "2")
})

test_that("max_weight may be an integer64", {
  skip_if_not_installed("bit64")
  bound <- function(limit) tabulate_bounds(1:900, v, weights = 1, max_weight = limit)
  expect_identical(bound(bit64::as.integer64(2)), bound(2))
})

test_that("a monitor's loss keeps its unit from batch to batch", {
  start <- as.POSIXct("2025-01-01", tz = "UTC")
  make_batch <- function(seconds) {
    data.frame(start, end = start + seconds, elapsed = (start + seconds) - start)
  }
  run_monitor <- function(formula) {
    update(risk_monitor(formula, m, 0.1, data = make_batch(1:200)), make_batch(401:1000))
  }
  expect_identical(units(make_batch(401:1000)$elapsed), "mins")
  expect_identical(run_monitor(elapsed > 300 ~ 1)$estimate, c(0, 0.75))
  expect_input_error(run_monitor(end - start > 300 ~ 1), "difftime(end, start, units = ")
  expect_input_error(run_monitor(as.numeric(difftime(end, start)) ~ 1), "for each batch")
  hinted <- run_monitor(difftime(end, start, units = "secs") > 300 ~ 1)
  expect_identical(hinted$estimate, c(0, 0.75))
  expect_close(run_monitor(end - start ~ 1)$estimate, c(100.5, 550.5))
})
