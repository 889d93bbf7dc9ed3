test_that("logical losses have the support [0, 1]", {
  failed <- rep(c(TRUE, FALSE), c(7, 93))
  expected <- tabulate_bounds(as.double(failed), expected_loss(), support = c(0, 1))
  expect_identical(tabulate_bounds(failed, expected_loss()), expected)
  expect_identical(tabulate_bounds(failed ~ 1, expected_loss()), expected)
  expect_identical(tabulate_bounds(list(failed, 1 * failed), expected_loss())$bound, c(Inf, Inf))
})

test_that("durations are read in the units of the first", {
  minutes <- as.difftime(1:100, units = "mins")
  hours <- as.difftime(1:100 / 60, units = "hours")
  support <- as.difftime(c(0, 2), units = "hours")
  bounds <- risk_bound(list(minutes, hours), cvar(0.5), support = support)
  expected <- tabulate_bounds(list(1:100, 1:100), cvar(0.5), support = c(0, 120))
  expect_equal(as.data.frame(bounds), expected)
  expect_match(capture_print(bounds), "mins")
  hour <- as.difftime(1, units = "hours")
  expect_identical(predict(cdf_bound(minutes), hour), predict(cdf_bound(1:100), 60))
  expect_identical(as.data.frame(certify(minutes, value_at_risk(0.5), hour))$target, 60)
})

test_that("integer64 serves as losses, counts and labels, up to 2^53", {
  skip_if_not_installed("bit64")
  as_integer64 <- bit64::as.integer64
  tabulate_as <- function(as) {
    tabulate_bounds(as(1:4 * 1e10), cvar(0.5), counts = as(1:4 * 1e9), group = as(c(9, 9, -3, 10)))
  }
  expect_identical(tabulate_as(as_integer64), tabulate_as(identity))
  expect_input_error(risk_bound(as_integer64(c(1, NA)), cvar(0.5)), "missing")
  expect_input_error(risk_bound(as_integer64("9007199254740993"), cvar(0.5)), "2^53")
})

test_that("dates, arrays, tables and nested lists are rejected as losses", {
  expect_input_error(risk_bound(as.Date("2020-01-01"), cvar(0.5)), "Date")
  expect_input_error(risk_bound(array(1, c(2, 2, 2)), cvar(0.5)), "array")
  expect_input_error(risk_bound(table(c(1, 1, 2)), cvar(0.5)), "table")
  expect_input_error(risk_bound(1i, cvar(0.5)), "complex")
  expect_input_error(risk_bound(NULL, cvar(0.5)), "NULL")
  expect_input_error(risk_bound(list(a = 1, b = list(2)), cvar(0.5)), "list")
  expect_input_error(risk_bound(list(a = numeric(), b = numeric()), cvar(0.5)), "empty")
})

test_that("missing values can be imputed as the worst case", {
  scores <- c(NA, 1:60 / 61, NaN)
  for (better in c("lower", "higher")) {
    compute_bound <- function(x, ...) {
      tabulate_bounds(x, cvar(0.5), support = c(0, 1), better = better, ...)
    }
    expected <- compute_bound(replace(scores, is.na(scores), better == "lower"))
    expected$n_missing <- 2
    expect_identical(compute_bound(scores, missing = "worst"), expected)
  }
  expect_identical(tabulate_bounds(c(1:58, NA), value_at_risk(0.95), missing = "worst")$bound, Inf)
})

test_that("missing values are dropped from their own sample only, and reported", {
  losses <- cbind(a = c(NA, 2:50), b = 1:50, c = NA)
  bounds <- risk_bound(losses, value_at_risk(0.5), missing = "drop", counts = rep(2, 50))
  rows <- as.data.frame(bounds)
  expect_identical(rows$n, c(98, 100, 0))
  expect_identical(rows$n_missing, c(2, 0, 100))
  alone <- tabulate_bounds(rep(2:50, 2), value_at_risk(0.5), delta = 0.05 / 3)
  expect_identical(rows$bound[c(1, 3)], c(alone$bound, Inf))
  expect_true(identical(rows$estimate[[3]], NA_real_))
  expect_match(rows$note[[3]], "Every value is missing")
  expect_match(capture_print(bounds), "Dropped: 102 missing values")
})

test_that("errors locate a value by its row and column", {
  losses <- cbind(a = c(0, 0.5, 1), b = c(0, 7, -2))
  expect_input_error(
    risk_bound(losses, cvar(0.5), support = c(0, 1)), "2 values", "is 7", "row 2 of column \"b\""
  )
  expect_input_error(
    risk_bound(c(5, 1, NA), cvar(0.5), counts = c(0, 1, 4)), "4 missing", "position 3"
  )
  expect_input_error(risk_bound(c(0, Inf), cvar(0.5), support = c(0, 1)), "Inf")
  expect_input_error(risk_bound(1 + 2^-52, cvar(0.5), support = c(0, 1)), "1.0000000000000002")
  for (support in list(1, c(1, 0), c(1, 1), c(0, NA), c("0", "1"), 0:2)) {
    expect_input_error(risk_bound(1, cvar(0.5), support = support), "`support`", "two increasing")
  }
})

test_that("labels are ordered by level or by radix sort", {
  get_groups <- function(group) tabulate_bounds(seq_along(group), cvar(0.5), group = group)$group
  expect_identical(get_groups(c("b", "\u00e9", "a", "Z")), c("Z", "a", "b", "\u00e9"))
  expect_identical(get_groups(factor(c("a", "c"), c("c", "a"))), c("c", "a"))
  expect_identical(get_groups(c(100000, 9, 0.5)), c("0.5", "9", "100000"))
  expect_identical(
    get_groups(as.Date(c("2021-02-01", "2020-03-04"))), c("2020-03-04", "2021-02-01")
  )
  expect_identical(get_groups(c("\u00e9", iconv("\u00e9", "UTF-8", "latin1"))), "\u00e9")
  expect_identical(get_groups(c("NA", "")), c("", "NA"))
})

test_that("a missing label is never dropped", {
  for (labels in list(c("a", NA), addNA(factor(c("a", NA))), c(1, NaN))) {
    expect_input_error(risk_bound(1:2, cvar(0.5), group = labels, missing = "drop"), "group label")
    expect_input_error(risk_bound(1:2 ~ labels, cvar(0.5), missing = "drop"), "predictor label")
  }
})

test_that("repeated and empty names stay separate predictors", {
  losses <- matrix(c(1, 2, 3, 4), 1, dimnames = list(NULL, c("a", "a", "", NA)))
  rows <- tabulate_bounds(losses, expected_loss())
  expect_identical(rows$predictor, c("a", "a.1", "3", "4"))
  expect_identical(rows$estimate, c(1, 2, 3, 4))
})

test_that("braces in names are not interpolated in errors", {
  name <- "{stop('evaluated')}"
  bounds <- risk_bound(setNames(list(1:50), name), setNames(list(value_at_risk(0.5)), name))
  expect_input_error(risk_bound(setNames(list("a"), name), cvar(0.5)), name)
  expect_input_error(risk_bound(setNames(list(1, NA), c("a", name)), cvar(0.5)), name)
  expect_input_error(risk_bound(1, cvar(0.5), better = name), name)
  expect_input_error(select_predictor(bounds, "other"), name)
  expect_input_error(select_predictor(bounds, among = "other"), name)
})

test_that("an empty group is reported, gets no alpha, and prevents certification", {
  failed <- rep(FALSE, 400)
  site <- factor(rep(c("a", "b"), 200), c("a", "gone", "b"))
  mean_risk <- expected_loss()
  run_by_level <- function(verb, ...) verb(failed, mean_risk, ..., group = site)
  run_by_count <- function(verb, ...) {
    verb(
      logical(3),
      mean_risk,
      ...,
      group = factor(levels(site), levels(site)),
      counts = c(200, 0, 200)
    )
  }
  for (run in c(run_by_level, run_by_count)) {
    bounds <- run(risk_bound)
    expect_identical(bounds$n, c(200, 0, 200))
    expect_equal(bounds$bound[-2], risk_bound(failed, mean_risk, group = droplevels(site))$bound)
    expect_match(bounds$note[[2]], "droplevels()", fixed = TRUE)
    expect_match(format(bounds), "no informative bound on the proportion.* in group gone .0 obs")
    expect_input_error(select_predictor(bounds), "gone", "droplevels()")
    certificate <- run(certify, 0.5)
    expect_identical(certificate$certified, logical(3))
    expect_match(format(certificate), "Not certified.*no observations in group gone")
  }
  expect_identical(
    quantile(cdf_bound(1:400, group = site), 0.5)[, -2],
    quantile(cdf_bound(1:400, group = droplevels(site)), 0.5)[1, ]
  )
})

test_that("an empty predictor is uncertified, and does not affect other adjusted p-values", {
  alone <- certify(rep(FALSE, 500), expected_loss(), 0.02)$p_adjusted
  model <- factor(rep("a", 500), c("b", "a"))
  for (procedure in c("holm", "bonferroni", "fixed_sequence")) {
    for (x in list(list(b = logical(0), a = rep(FALSE, 500)), rep(FALSE, 500) ~ model)) {
      certificate <- certify(x, expected_loss(), 0.02, procedure = procedure)
      expect_identical(certificate$certified, c(FALSE, TRUE))
      expect_equal(certificate$p_adjusted, c(1, alone))
    }
  }
})

test_that("each confidence limit uses the most conservative imputation of missing values", {
  x <- c(rep(0, 80), rep(NA, 20))
  limits <- risk_ci(x, expected_loss(), support = 0:1, missing = "worst", method = direct())
  expect_equal(c(limits$lower, limits$upper), c(0, 0.2918426891), tolerance = 1e-9)

  x <- c(1:300 / 301, rep(NA, 60))
  risks <- list(expected_loss(), cvar(0.7), value_at_risk(0.5), gini(), atkinson(0.5))
  for (better in c("lower", "higher")) {
    compute_ci <- function(x, ...) risk_ci(x, risks, support = 0:1, better = better, ...)
    compute_band <- function(x, ...) cdf_bound(x, support = 0:1, better = better, sides = 2, ...)
    band_limits <- risk_ci(compute_band(x, missing = "worst"), risks)
    for (limits in list(compute_ci(x, missing = "worst"), band_limits)) {
      filled <- lapply(
        list(0, 1, 0.5, rep(0:1, 30)), function(fill) compute_ci(replace(x, is.na(x), fill))
      )
      expect_equal(limits$lower[1:3], filled[[1]]$lower[1:3])
      expect_equal(limits$upper[1:3], filled[[2]]$upper[1:3])
      for (each in filled) {
        expect_true(all(limits$lower <= each$lower & limits$upper >= each$upper))
      }
    }
    best <- compute_band(replace(x, is.na(x), better == "higher"))
    expect_identical(compute_band(x, missing = "worst")$upper[1:300], best$upper[2:301])
  }
  gap <- risk_gap(risk_ci(
    list(a = c(rep(0, 500), rep(NA, 500)), b = numeric(1000)), expected_loss(),
    support = 0:1, missing = "worst"
  ))
  expect_false(gap$proved)
})

test_that("an all-NA logical column does not imply the support [0, 1]", {
  expect_false(certify(rep(NA, 100), value_at_risk(0.9), 200, missing = "worst")$certified)
  expect_identical(risk_bound(rep(NA, 100), expected_loss(), missing = "worst")$bound, Inf)
})

test_that("an infinite best-case value requires a support that contains it", {
  x <- c(1:50 / 50, rep(Inf, 950))
  expect_input_error(
    certify(x, value_at_risk(0.9), 0.99, better = "higher"), "950 infinitely good", "is `-Inf`"
  )
  expect_input_error(risk_bound(-x, value_at_risk(0.9)), "position 51", "is `Inf`")
  held <- certify(x, value_at_risk(0.9), 0.99, better = "higher", support = c(0, Inf))
  expect_true(held$certified)
})

test_that("counts within rounding error of an integer are accepted; errors show others exactly", {
  compute_bound <- function(counts) tabulate_bounds(3:1, value_at_risk(0.5), counts = counts)
  expect_identical(compute_bound(diff(c(0, 0.1, 0.3, 0.6)) * 1000), compute_bound(c(100, 200, 300)))
  expect_input_error(compute_bound(c(1, 100.000001, 3)), "100.000001")
  expect_input_error(compute_bound(c(1, 1e11 + 0.25, 3)), "100000000000.25")
  expect_input_error(value_at_risk(1 + 2^-52), "1.0000000000000002")
})
