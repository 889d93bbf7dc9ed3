test_that("risks are labelled by their calls, or by their names in a list", {
  risks <- list(expected_loss(), tail = cvar(0.9), var_interval(0.25, 0.5), cvar(0.9), cvar(0.9))
  expect_identical(
    tabulate_bounds(1:9, risks)$risk,
    c("expected_loss()", "tail", "var_interval(0.25, 0.5)", "cvar(0.9)", "cvar(0.9).1")
  )
  expect_identical(format(value_at_risk(0.999999)), "value_at_risk(0.999999)")
  expect_match(capture_print(cvar(0.9)), "mean of the highest 10%")
})

test_that("equivalent measures give the same bounds and estimates", {
  for (pair in list(list(expected_loss(), cvar(0)), list(cvar(0.7), var_interval(0.7, 1)))) {
    rows <- tabulate_bounds(make_example_losses()$fair, pair, support = c(0, 1))
    expect_close(rows$bound[[1]], rows$bound[[2]], 1e-12)
    expect_close(rows$estimate[[1]], rows$estimate[[2]], 1e-12)
  }
})

test_that("invalid levels and risks are input errors", {
  for (beta in list(0, 1, -0.1, NA, NaN, "0.9", c(0.5, 0.9), NULL)) {
    expect_input_error(value_at_risk(beta), "`beta`")
  }
  expect_input_error(cvar(), "`beta` is missing")
  expect_input_error(cvar(1), "[0, 1)")
  expect_input_error(var_interval(0.5, 0.5), "below")
  expect_input_error(var_interval(0.5), "`to` is missing")
  expect_input_error(risk_bound(1:9), "`risk` is missing")
  for (risk in list(cvar, "cvar", 0.9, list(), list(cvar(0.9), 1))) {
    expect_input_error(risk_bound(1:9, risk), "risk measure")
  }
  expect_input_error(risk_bound(1:9, gini()), "risk_ci")
})

test_that("a level within rounding error of a decimal or simple fraction is snapped to it", {
  get_estimate <- function(level, n) risk_bound(seq_len(n), value_at_risk(level))$estimate
  expect_identical(value_at_risk(99.9 / 100), value_at_risk(0.999))
  expect_identical(get_estimate(99.9 / 100, 1000), 999)
  expect_identical(vapply(seq(0.1, 0.9, 0.1), get_estimate, 0, 10), 1:9 + 0)
  expect_identical(get_estimate(1 - 1 / 3, 300), 200)
  expect_identical(var_interval(0.1 * 3, 1 - 0.3), var_interval(0.3, 0.7))
  for (level in c(1e-20, 1 - 2^-53, pi / 4)) {
    expect_identical(eval(str2lang(format(value_at_risk(level))))$from, level)
  }
})

test_that("equal risks get equal bounds, whichever constructor made them", {
  x <- make_example_losses()$fair
  make_uniform_risk <- function(from, to) {
    weighted_risk(function(p) 0 * p + 1 / (to - from), from, to)
  }
  equivalent_risks <- list(
    list(expected_loss(), cvar(0), var_interval(0, 1), weighted_risk(cumulative = identity)),
    list(cvar(0.8), var_interval(0.8, 1), make_uniform_risk(0.8, 1)),
    list(var_interval(0.2, 0.7), make_uniform_risk(0.2, 0.7))
  )
  for (risks in equivalent_risks) {
    for (method in list(NULL, direct())) {
      limits <- lapply(risks, function(risk) {
        as.data.frame(risk_ci(x, list(a = risk), support = 0:1, method = method))
      })
      expect_length(unique(limits), 1)
    }
  }
  expect_identical(weighted_risk(function(p) 1 + 1e-9 * (p - 0.5))$kind, "weighted")
})
