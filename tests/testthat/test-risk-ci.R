tabulate_ci <- function(...) as.data.frame(risk_ci(...))

test_that("limits are the weighted sums over the two sides of the band", {
  risks <- list(expected_loss(), cvar(0.8), var_interval(0.3, 0.65))
  weights <- list(make_uniform_weight(), make_uniform_weight(0.8), make_uniform_weight(0.3, 0.65))
  fair <- make_example_losses()$fair
  for (method in list(berk_jones(), kolmogorov_smirnov(), berk_jones(0.5, 0.9))) {
    for (losses in list(0.4, fair, round(fair, 1))) {
      rows <- tabulate_ci(losses, risks, support = c(-1, 2), method = method)
      band <- invert_statistic(method, length(losses), sides = 2)
      for (i in seq_along(risks)) {
        lower <- compute_band_lower_risk(losses, band$upper_levels, weights[[i]], -1)
        upper <- compute_band_upper_risk(losses, band$levels, weights[[i]], 2)
        expect_close(c(rows$lower[[i]], rows$upper[[i]]), c(lower, upper))
      }
    }
  }
  expect_named(rows, c(
    "predictor", "group", "risk", "n", "n_missing", "estimate", "lower", "upper", "method", "note"
  ))
})

test_that("a median has the classical interval", {
  for (method in list(truncated_berk_jones(), direct())) {
    rows <- tabulate_ci(100:1, value_at_risk(0.5), method = method)
    expect_identical(c(rows$lower, rows$upper), c(40, 61))
  }
})

test_that("the direct mean of 0/1 losses has Clopper and Pearson's interval", {
  for (failures in c(0, 7, 200)) {
    rows <- tabulate_ci(seq_len(200) <= failures, expected_loss(), method = direct())
    expect_close(c(rows$lower, rows$upper), c(binom.test(failures, 200)$conf.int), 1e-7)
  }
})

test_that("the limits of scores mirror those of losses", {
  risks <- list(expected_loss(), value_at_risk(0.8), cvar(0.8))
  for (method in list(truncated_berk_jones(), direct())) {
    scores <- tabulate_ci(
      make_example_losses(), risks, support = 0:1, better = "higher", method = method
    )
    losses <- tabulate_ci(-make_example_losses(), risks, support = -1:0, method = method)
    expect_identical(c(scores$lower, scores$upper), -c(losses$upper, losses$lower))
    expect_true(all(scores$lower < scores$estimate & scores$estimate < scores$upper))
  }
})

test_that("a CVaR has a lower limit without a support, and a mean has none", {
  rows <- tabulate_ci(1:200, list(expected_loss(), cvar(0.8)), method = truncated_berk_jones())
  band <- invert_statistic(berk_jones(), 200, sides = 2)
  lower <- compute_band_lower_risk(1:200, band$upper_levels, make_uniform_weight(0.8))
  expect_close(rows$lower, c(-Inf, lower))
  expect_identical(rows$upper, c(Inf, Inf))
})

test_that("an empty sample has the support as its limits", {
  rows <- tabulate_ci(list(NA, 1:9), cvar(0.5), support = c(-2, 10), missing = "drop")
  expect_identical(c(rows$lower[[1]], rows$upper[[1]]), c(-2, 10))
})

test_that("a two-sided band can be reused, and a one-sided one cannot", {
  losses <- make_example_losses()
  expect_identical(
    tabulate_ci(cdf_bound(losses, support = c(0, 1), sides = 2), cvar(0.5)),
    tabulate_ci(losses, cvar(0.5), support = c(0, 1), method = berk_jones())
  )
  expect_input_error(risk_ci(cdf_bound(losses), cvar(0.5)), "sides = 2")
})
