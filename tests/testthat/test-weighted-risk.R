test_that("weights are integrated accurately, and the integration error is conservative", {
  step <- function(p) ifelse(p < 0.9, 0.5 / 0.9, 5)
  step_integral <- function(p) approx(c(0, 0.9, 1), c(0, 0.5, 1), p)$y
  edges <- c(0.70001, 0.70002)
  spike <- function(p) dunif(p, edges[[1]], edges[[2]])
  cases <- list(
    linear = list(weighted_risk(function(p) 2 * p), function(p) p^2),
    peaked = list(weighted_risk(function(p) dbeta(p, 300, 40)), function(p) pbeta(p, 300, 40)),
    named_jump = list(weighted_risk(step, breaks = 0.9), step_integral),
    unnamed_jump = list(weighted_risk(step), step_integral),
    spike = list(weighted_risk(spike, breaks = edges), make_uniform_weight(edges[[1]], edges[[2]])),
    singular_start = list(weighted_risk(function(p) 0.5 / sqrt(p)), sqrt),
    singular_end = list(weighted_risk(function(p) 0.5 / sqrt(1 - p)), function(p) 1 - sqrt(1 - p)),
    cumulative = list(weighted_risk(cumulative = function(p) p^3), function(p) p^3),
    kinked_cumulative = list(weighted_risk(cumulative = step_integral), step_integral),
    both = list(weighted_risk(function(p) 2 * p, cumulative = function(p) p^2), function(p) p^2)
  )
  losses <- make_example_losses()$fair
  band <- cdf_bound(losses, support = c(0, 1), sides = 2)
  levels <- invert_statistic(berk_jones(), length(losses), sides = 2)
  for (name in names(cases)) {
    integral <- cases[[name]][[2]]
    rows <- as.data.frame(risk_ci(band, cases[[name]][[1]]))
    upper <- compute_band_upper_risk(losses, levels$levels, integral, 1)
    lower <- compute_band_lower_risk(losses, levels$upper_levels, integral, 0)
    expect_close(
      c(rows$lower, rows$estimate, rows$upper), c(
        lower, compute_plug_in_risk(losses, integral), upper
      ),
      if (name == "singular_end") 1e-6 else 1e-8,
      info = name
    )
    expect_true(rows$upper >= upper - 1e-15 && rows$lower <= lower + 1e-15, info = name)
  }
})

test_that("an exact integral may be infinitely steep at the worst case", {
  losses <- make_example_losses()$fair
  levels <- invert_statistic(berk_jones(), length(losses))$levels
  for (power in c(0.5, 0.1)) {
    integral <- function(p) 1 - (1 - p)^power
    bound <- tabulate_bounds(losses, weighted_risk(cumulative = integral), support = c(0, 1))$bound
    expect_close(bound, compute_band_upper_risk(losses, levels, integral, 1), 1e-8)
  }
})

test_that("a constant weight is the built-in measure, with its band", {
  losses <- c(1:90, rep(Inf, 10))
  expected <- tabulate_bounds(losses, var_interval(0.5, 0.7))
  risks <- list(
    weighted_risk(function(p) rep(5, length(p)), 0.5, 0.7),
    weighted_risk(function(p) dunif(p, 0.5, 0.7), breaks = c(0.5, 0.7)),
    weighted_risk(from = 0.5, to = 0.7, cumulative = function(p) 5 * (p - 0.5))
  )
  columns <- c("estimate", "bound", "method", "note")
  for (risk in risks) {
    expect_equal(tabulate_bounds(losses, risk)[columns], expected[columns], tolerance = 1e-9)
  }
})

test_that("a weight that underflows to 0 near level 1 still needs a finite support", {
  risk <- weighted_risk(function(p) dbeta(p, 2, 2000))
  expect_identical(tabulate_bounds(1:500, risk)$bound, Inf)
})

test_that("a weight function is tabulated once, so later changes to its closure are ignored", {
  power <- 1
  risk <- weighted_risk(function(p) (power + 1) * p^power)
  power <- 5
  expect_close(tabulate_bounds(0:1, risk)$estimate, 0.75)
})

test_that("invalid weight functions are input errors", {
  expect_input_error(weighted_risk(), "`psi`")
  expect_input_error(weighted_risk(2), "function")
  expect_input_error(weighted_risk(function(p) p), "integrate to 1", "0.5")
  expect_input_error(weighted_risk(function(p) 0 * p), "integrate to 1")
  expect_input_error(weighted_risk(function(p) 1), "vectorised")
  expect_input_error(weighted_risk(function(p) 4 * p - 1), "non-negative")
  expect_input_error(weighted_risk(function(p) ifelse(p < 0.5, NA, 2)), "missing")
  expect_input_error(weighted_risk(function(p) 1 / (1 - p)))
  expect_input_error(weighted_risk(function(p) 1 + sin(1e7 * p)), "irregular")
  expect_input_error(weighted_risk(function(p) 2 * p, breaks = 2), "`breaks`")
  expect_input_error(weighted_risk(function(p) 2 * p, 0, 1, 0.5), "Unexpected unnamed argument")
  expect_input_error(weighted_risk(cumulative = function(p) 1 - p), "non-decreasing")
  expect_input_error(weighted_risk(function(p) 2 * p, cumulative = function(p) p^3), "integral of")
})

test_that("infinite losses where the weight is 0 without `breaks` do not tighten a limit", {
  x <- c(rep(-Inf, 200), 1:800 / 801)
  compute_bound <- function(risk) risk_bound(x, risk, support = c(-Inf, 1), method = berk_jones())
  upper_half <- compute_bound(weighted_risk(function(p) ifelse(p > 0.5, 2, 0)))
  expect_equal(upper_half$bound, compute_bound(cvar(0.5))$bound)
  expect_equal(upper_half$estimate, compute_bound(cvar(0.5))$estimate)
  expect_identical(compute_bound(weighted_risk(function(p) 2 * p))$bound, -Inf)

  compute_ci <- function(risk) risk_ci(-x, risk, support = c(-1, Inf), method = berk_jones())
  lower_half <- compute_ci(weighted_risk(function(p) ifelse(p < 0.5, 2, 0)))
  expect_equal(lower_half$lower, compute_ci(var_interval(0, 0.5))$lower)
})
