test_that("bounds and estimates are the weighted sums of the completed distribution", {
  withr::local_seed(1)
  risks <- list(expected_loss(), cvar(0.8), var_interval(0.3, 0.65))
  weights <- list(make_uniform_weight(), make_uniform_weight(0.8), make_uniform_weight(0.3, 0.65))
  for (method in list(berk_jones(), kolmogorov_smirnov(), berk_jones(0.5, 0.9))) {
    for (losses in list(0.4, runif(17), runif(3000, -1, 2), round(runif(400), 1), rep(0.3, 90))) {
      rows <- tabulate_bounds(losses, risks, support = c(-1, 2), delta = 0.1, method = method)
      levels <- invert_statistic(method, length(losses), 0.1)$levels
      expected <- sapply(
        weights, function(weight) compute_band_upper_risk(losses, levels, weight, 2)
      )
      expect_close(rows$bound, expected)
      expect_close(rows$estimate, sapply(weights, compute_plug_in_risk, losses = losses))
    }
  }
})

test_that("a quantile's bound is the smallest loss whose band level reaches the quantile level", {
  withr::local_seed(2)
  losses <- rexp(250)
  betas <- c(0.001, 0.3, 0.9, 0.999)
  levels <- c(compute_berk_jones_levels(250, 0.05), 1)
  rows <- tabulate_bounds(losses, lapply(betas, value_at_risk), method = berk_jones())
  expect_identical(rows$bound, c(sort(losses), Inf)[findInterval(betas, levels) + 1])
  expect_identical(rows$estimate, quantile(losses, betas, type = 1, names = FALSE))
})

test_that("long samples in any order give the same sums as a full sort", {
  withr::local_seed(3)
  n <- 1.2e5
  orders <- list(runif(n), seq_len(n) / n, n:1 / n, rbinom(n, 1, 0.07), pmin(1, rcauchy(n)^2 / 1e4))
  for (from in c(0, 0.9)) {
    levels <- invert_statistic(berk_jones(from), n)$levels
    for (losses in orders) {
      expected <- compute_band_upper_risk(losses, levels, make_uniform_weight(from), 1)
      rows <- tabulate_bounds(
        losses, cvar(from), support = c(0, 1), method = truncated_berk_jones()
      )
      expect_close(rows$bound, expected)
    }
  }
})

test_that("the default band is truncated to the weight of all the risks", {
  risks <- list(value_at_risk(0.6), var_interval(0.7, 0.8))
  rows <- tabulate_bounds(1:200, risks)
  expect_identical(rows, tabulate_bounds(1:200, risks, method = berk_jones(0.6, 0.8)))
  expect_identical(rows$method, rep("berk_jones(0.6, 0.8)", 2))
})

test_that("delta is split evenly over the samples, whatever their sizes", {
  losses <- make_example_losses()
  groups <- make_example_groups()
  risks <- list(expected_loss(), cvar(0.7))
  for (method in list(truncated_berk_jones(), kolmogorov_smirnov(), direct())) {
    rows <- tabulate_bounds(losses, risks, group = groups, support = c(0, 1), method = method)
    separate <- lapply(unlist(lapply(losses, split, groups), recursive = FALSE), function(sample) {
      tabulate_bounds(sample, risks, delta = 0.05 / 6, support = c(0, 1), method = method)$bound
    })
    expect_close(rows$bound, unlist(separate, use.names = FALSE))
  }
})

test_that("rows are ordered by predictor, group and risk, in fixed columns", {
  losses <- list(b = c(1, 2, 3), a = c(4, 5, 6))
  rows <- tabulate_bounds(
    losses, list(m = expected_loss(), q = value_at_risk(0.5)), group = c(2, 1, 2)
  )
  expect_identical(rows[1:7], data.frame(
    predictor = rep(c("b", "a"), each = 4), group = rep(c("1", "1", "2", "2"), 2),
    risk = c("m", "q"), n = c(1, 1, 2, 2), n_missing = 0, estimate = c(2, 2, 2, 1, 5, 5, 5, 4),
    bound = Inf
  ))
  expect_named(rows[8:9], c("method", "note"))
  expect_identical(
    tabulate_bounds(1:99, value_at_risk(0.5))[c("predictor", "group", "note")],
    data.frame(predictor = "1", group = NA_character_, note = NA_character_)
  )
})

test_that("scores are bounded from below, on their own scale", {
  scores <- make_example_losses()
  risks <- list(expected_loss(), value_at_risk(0.8), cvar(0.8), weighted_risk(function(p) 2 * p))
  for (method in list(truncated_berk_jones(), kolmogorov_smirnov(), direct())) {
    higher <- tabulate_bounds(scores, risks, support = c(0, 3), better = "higher", method = method)
    lower <- tabulate_bounds(-scores, risks, support = c(-3, 0), method = method)
    expect_identical(higher$bound, -lower$bound)
    expect_identical(higher$estimate, -lower$estimate)
  }
  expect_equal(tabulate_bounds(1:10, cvar(0.8), better = "higher")$estimate, 1.5)
})

test_that("a bound depends only on the unfavourable endpoint of the support", {
  losses <- make_example_losses()$fair
  get_bound <- function(...) tabulate_bounds(losses, expected_loss(), ...)$bound
  expect_identical(get_bound(support = c(-Inf, 1)), get_bound(support = c(0, 1)))
  expect_identical(get_bound(support = c(0, Inf)), Inf)
  expect_identical(get_bound(support = c(-Inf, 1), better = "higher"), -Inf)
  expect_lt(get_bound(support = c(0, Inf), better = "higher"), mean(losses))
})

test_that("extreme losses give neither NaN nor an invalid bound", {
  risks <- list(expected_loss(), value_at_risk(0.5), cvar(0.5), var_interval(0.2, 0.6))
  for (method in list(truncated_berk_jones(), kolmogorov_smirnov(), direct())) {
    infinite <- tabulate_bounds(c(-Inf, 1:98, Inf), risks, support = c(-Inf, Inf), method = method)
    expect_identical(is.finite(infinite$bound), c(FALSE, TRUE, FALSE, TRUE))
    expect_identical(infinite$bound[[1]], Inf)
    expect_false(any(is.nan(infinite$estimate)))
    for (scale in c(1e-300, 1.5e308)) {
      scaled <- tabulate_bounds(
        -49:50 / 50 * scale, risks, support = c(-scale, scale), method = method
      )
      base <- tabulate_bounds(-49:50 / 50, risks, support = c(-1, 1), method = method)
      actual <- scaled$bound / scale
      exact <- if (method$kind == "direct") 1:3 else 1:4
      expect_close(actual[exact], base$bound[exact], 1e-7, info = paste(format(method), scale))
      # The direct var_interval() search has a tolerance of 1% of the margin of error. Where it
      # would overflow, the bound is the limit on the upper quantile.
      expect_gt(actual[[4]], base$bound[[4]] - (base$bound[[4]] - base$estimate[[4]]) / 100)
      expect_lt(actual[[4]], 0.6)
    }
  }
})

test_that("a cdf_bound is reused for any risks, with its own settings", {
  losses <- make_example_losses()
  risks <- list(cvar(0.8), value_at_risk(0.5))
  band <- cdf_bound(losses, delta = 0.1, support = c(0, 1), better = "higher")
  expect_identical(
    tabulate_bounds(band, risks),
    tabulate_bounds(
      losses, risks, delta = 0.1, support = 0:1, better = "higher", method = berk_jones()
    )
  )
  two_sided <- cdf_bound(losses, support = c(0, 1), sides = 2)
  limits <- as.data.frame(risk_ci(two_sided, risks))
  expect_identical(tabulate_bounds(two_sided, risks)$bound, limits$upper)
  expect_input_error(risk_bound(band, risks, delta = 0.1), "`delta`", "cdf_bound")
  expect_input_error(
    risk_bound(band, risks, method = direct(), support = 0:1), "`method`", "`support`"
  )
})

test_that("summary() gives each predictor's worst group", {
  for (better in c("lower", "higher")) {
    bounds <- risk_bound(make_example_losses(), list(expected_loss(), cvar(0.5)),
      group = make_example_groups(), support = c(0, 1), better = better
    )
    rows <- as.data.frame(bounds)
    worst <- ave(rows$bound, rows$predictor, rows$risk, FUN = if (better == "lower") max else min)
    expect_identical(summary(bounds)$bound, worst[rows$group == "north"])
  }
})

test_that("the input is not modified", {
  losses <- as.matrix(make_example_losses())
  risk_bound(losses, cvar(0.5), support = c(0, 1), better = "higher")
  risk_bound(losses, cvar(0.5), support = c(0, 1), method = direct())
  expect_identical(losses, as.matrix(make_example_losses()))
})

test_that("invalid arguments are rejected, with the user's call in the error", {
  for (delta in list(0, 1e-16, 0.6, NA, "0.05", c(0.05, 0.1), NULL)) {
    expect_input_error(risk_bound(1:9, cvar(0.5), delta = delta), "`delta`")
  }
  expect_input_error(risk_bound(1:9, cvar(0.5), 0.1), "Unexpected unnamed argument", "0.1")
  expect_input_error(risk_bound(1:9, cvar(0.5), supp = c(0, 9)), "supp")
  expect_input_error(risk_bound(1:9, cvar(0.5), method = "direct"), "`method`")
  expect_input_error(risk_bound(1:9, cvar(0.5), better = "high"), "`better`", "\"higher\"")
  expect_input_error(risk_bound(1:9, cvar(0.5), missing = TRUE), "`missing`", "\"drop\"")
  expect_input_error(risk_bound(risk = cvar(0.5)), "`x` is missing")
  error <- expect_input_error(risk_bound(c(1, NA), cvar(0.5)))
  expect_identical(conditionCall(error)[[1]], quote(risk_bound))
})
