x <- make_example_losses(600)$fair
mean_risk <- expected_loss()

test_that("the worst case of a shifted risk equals an unshifted risk", {
  pairs <- list(
    list(under_shift(mean_risk, 2), cvar(0.5)),
    list(under_shift(mean_risk, 1), mean_risk),
    list(under_shift(value_at_risk(0.9), 2), value_at_risk(0.95)),
    list(under_shift(under_shift(cvar(0.4), 2), 1.5), cvar(0.8)),
    list(under_shift(var_interval(0.1, 0.7), 3), var_interval(0.7, 0.9)),
    list(
      under_shift(weighted_risk(function(p) 2 * p), 2), weighted_risk(function(p) 8 * p - 4, 0.5)
    )
  )
  for (pair in pairs) {
    for (method in list(truncated_berk_jones(), direct())) {
      rows <- lapply(pair, function(risk) {
        risk_bound(x, risk, support = c(0, 1), method = method)[c("estimate", "bound")]
      })
      expect_equal(rows[[1]], rows[[2]], tolerance = 1e-4)
    }
    sizes <- lapply(pair, risk_sample_size, support = c(0, 1))
    expect_identical(sizes[[1]], sizes[[2]])
  }
  band <- cdf_bound(x, support = c(0, 1))
  shifted <- under_shift(mean_risk, 2)
  expect_identical(risk_bound(band, shifted)$bound, risk_bound(band, cvar(0.5))$bound)
})

test_that("the other confidence limit bounds the best case of a shifted risk", {
  best <- list(var_interval(0, 0.5), value_at_risk(0.4), weighted_risk(function(p) 8 * p, 0, 0.5))
  worst <- list(cvar(0.5), value_at_risk(0.9), weighted_risk(function(p) 8 * p - 4, 0.5))
  unshifted <- list(mean_risk, value_at_risk(0.8), weighted_risk(function(p) 2 * p))
  shifted <- lapply(unshifted, under_shift, 2)
  for (better in c("lower", "higher")) {
    columns <- if (better == "lower") c("lower", "upper") else c("upper", "lower")
    compute_ci <- function(risk, ...) risk_ci(x, risk, support = c(0, 1), better = better, ...)
    limits <- compute_ci(shifted, method = berk_jones())
    expect_equal(limits[[columns[[1]]]], compute_ci(best, method = berk_jones())[[columns[[1]]]])
    expect_equal(limits[[columns[[2]]]], compute_ci(worst, method = berk_jones())[[columns[[2]]]])
    # Every other method's limit also bounds the best-case risk, within 0.08.
    truth <- compute_ci(best)$estimate
    others <- list(list(), list(method = direct()), list(method = anytime()), list(id = 1:600))
    for (settings in others) {
      limit <- do.call(compute_ci, c(list(shifted), settings))[[columns[[1]]]]
      margins <- (truth - limit) * if (better == "lower") 1 else -1
      expect_true(all(margins > 0 & margins < 0.08))
    }
  }
})

test_that("levels that are not simple fractions are rounded outward", {
  shifted <- under_shift(value_at_risk(0.9), pi)
  expect_gt(shifted$from, 1 - (1 - 0.9) / pi)
  expect_lt(shifted$best$from, 0.9 / pi)
})

test_that("format() states the shift, and invalid shifts are input errors", {
  expect_match(
    format(risk_bound(x, under_shift(mean_risk, 2), support = c(0, 1))),
    "the mean (under any shift with likelihood ratio at most 2) is at most",
    fixed = TRUE
  )
  expect_input_error(under_shift(mean_risk, 0.5), "`ratio`")
  expect_input_error(under_shift(gini(), 2), "dispersion")
  expect_input_error(under_shift(cvar(1 - 1e-12), 1e6), "too close to 1")
})

test_that("each direct limit has half of delta", {
  compute_ci <- function(risk) risk_ci(x, risk, support = c(0, 1), method = direct())
  limits <- compute_ci(under_shift(mean_risk, 2))
  expect_identical(limits$upper, compute_ci(cvar(0.5))$upper)
  expect_identical(limits$lower, compute_ci(var_interval(0, 0.5))$lower)
})
