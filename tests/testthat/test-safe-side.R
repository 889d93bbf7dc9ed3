# Steps that make a result more conservative, mostly by less than other tests' tolerances.

unit_support <- c(0, 1)
eps <- .Machine$double.eps

test_that("a band's crossing probability is below delta by a rounding tolerance", {
  # The rounding tolerance grows with n, and at n = 1e12 exceeds that of the root search.
  for (statistic in list(berk_jones(), berk_jones(0.5, 0.5), kolmogorov_smirnov())) {
    band <- invert_band(statistic, 1e12, 0.05, 1L, NULL, ranks = 1)
    expect_lte(band$crossing_probability, 0.05 * (1 - 2e-8))
  }
})

test_that("limits between two neighbouring doubles round outward", {
  for (method in list(truncated_berk_jones(), direct())) {
    limits <- as.data.frame(
      risk_ci(rep(1.5, 100), expected_loss(), support = 1.5 + c(-eps, eps), method = method)
    )
    expect_identical(c(limits$lower, limits$upper), 1.5 + c(-eps, eps))
  }
})

test_that("upper levels are mirrored lower levels, rounded up", {
  band <- invert_statistic(berk_jones(), 200, 1e-6, sides = 2)
  is_above_half <- band$upper_levels >= 0.5
  expect_lte(max((1 - band$upper_levels - rev(band$levels))[is_above_half]), 0)
})

test_that("Kolmogorov-Smirnov levels are rounded down", {
  band <- invert_statistic(kolmogorov_smirnov(), 128)
  is_positive <- band$levels > 0
  expect_true(all((band$levels < 1:128 / 128 + band$critical_value)[is_positive]))
})

test_that("levels that no recursion checks stay below their beta quantiles", {
  for (n in c(2e7, 1e12 - 0:9)) {
    ranks <- c(1, 2, 1000, n)
    band <- invert_band(berk_jones(), n, 0.05, 1L, NULL, ranks)
    tails <- c(pbeta(band$levels[1:3], ranks[1:3], n + 1 - ranks[1:3]), band$levels[[4]]^n)
    expect_lte(max(tails), band$critical_value * (1 - 5e-7))
  }
})

test_that("a conservative two-sided band gives each side half of delta", {
  for (statistic in list(berk_jones(), kolmogorov_smirnov())) {
    get_critical_value <- function(...) {
      invert_band(statistic, 1e9, ..., NULL, ranks = 1)$critical_value
    }
    expect_close(get_critical_value(0.1, 2L), get_critical_value(0.05, 1L), 1e-6)
  }
})

test_that("each limit uses the conservative endpoint of a bin", {
  low <- 1:40 / 50
  high <- low + 0.1
  for (better in c("lower", "higher")) {
    compute_ci <- function(risk, method, ...) {
      samples <- make_example_sample(..., count = 25, better = better)
      analysis <- allocate_alpha(
        new_analysis_spec(list(a = risk), method, 0.05, NULL, 2L), samples, NULL
      )
      interval <- new_risk_ci(samples, analysis, NULL)
      c(interval$lower, interval$upper)
    }
    compute_binned_limits <- function(...) {
      compute_ci(..., value = high, low = low, mean = low + 0.05)
    }
    for (method in list(truncated_berk_jones(), direct())) {
      for (risk in list(expected_loss(), cvar(0.8), value_at_risk(0.5))) {
        expected <- c(
          compute_ci(risk, method, value = low)[[1]],
          compute_ci(risk, method, value = high)[[2]]
        )
        widening <- (compute_binned_limits(risk, method) - expected) * c(-1, 1)
        # The direct lower limit on the CVaR of losses searches between both endpoints.
        uses_search <- method$kind == "direct" && risk$kind == "cvar"
        expect_gte(min(widening), 0)
        expect_lte(max(widening), if (uses_search) 1e-4 else 0)
      }
    }
    is_lower_half <- low < 0.45
    max_dispersion <- compute_ci(gini(), NULL, value = ifelse(is_lower_half, low, high))
    min_dispersion <- compute_ci(gini(), NULL, value = pmin(pmax(0.45, low), high))
    expect_lte(compute_binned_limits(gini(), NULL)[[1]], min_dispersion[[1]])
    expect_gte(compute_binned_limits(gini(), NULL)[[2]], max_dispersion[[2]])
  }
})

test_that("a p-value uses the upper endpoint of each bin", {
  rows <- make_example_sample(value = 1:40 / 50 + 0.1, count = 5)
  bins <- make_example_sample(value = 1:40 / 50 + 0.1, count = 5, low = 1:40 / 50, mean = 1:40 / 50)
  risks <- list(expected_loss(), cvar(0.5), value_at_risk(0.5))
  for (method in list(truncated_berk_jones(), direct())) {
    analysis <- new_analysis_spec(risks, method, 0.05, NULL, procedure = "holm")
    analysis <- allocate_alpha(analysis, rows, NULL)
    analysis <- modify_spec(analysis, targets = c(0.6, 0.78, 0.6))
    expect_identical(
      compute_limits(bins, analysis, NULL)$p_value, compute_limits(rows, analysis, NULL)$p_value
    )
  }
})

test_that("direct bounds and p-values allow for the error of their integral", {
  bound <- risk_bound(numeric(20), expected_loss(), support = unit_support, method = direct())
  expect_lte((1 - as.data.frame(bound)$bound)^20, 0.05 * (1 - 1e-10))
  compute_p_value <- function(failures, n, target) {
    counts <- c(n - failures, failures)
    rows <- certify(c(FALSE, TRUE), expected_loss(), target, counts = counts, method = direct())
    as.data.frame(rows)$p_value
  }
  expect_gte(compute_p_value(3, 20, 0.5), pbinom(3, 20, 0.5) * (1 + 1e-10))
  expect_lte(
    1 - compute_p_value(12, 20, 0.5), pbinom(12, 20, 0.5, lower.tail = FALSE) * (1 - 1e-10)
  )
  # With support = c(0, 1e200), the rounding error of `target` exceeds that of the integral.
  certificate <- certify(
    0, expected_loss(), 3e188,
    counts = 1e12, support = c(0, 1e200), method = direct()
  )
  expect_gte(as.data.frame(certificate)$p_value, exp(1e12 * log1p(-3e-12 + 1e-15)))
})

test_that("a band's p-value allows for the rounding of its crossing probability", {
  # With n = 1 the level is its own crossing probability, and the bound is 1 - level.
  targets <- 1 - 2^-(1:20)
  compute_p_value <- function(target) {
    certify(0, expected_loss(), target, support = unit_support, method = berk_jones())$p_value
  }
  expect_gte(min(sapply(targets, compute_p_value) / (1 - targets)), 1 + 9e-10)
})

test_that("the probability that the recursion truncates counts as crossing", {
  # Daniels's theorem: levels slope * i / n have crossing probability `slope`.
  for (n in c(5, 30)) {
    expect_gte(crossing_probability(0.05 * 1:n / n), 0.05 * (1 + 5e-13))
  }
})

test_that("limits on dispersion allow for rounding", {
  # The distribution of maximum dispersion is 0 with probability upper_levels[1], and otherwise 1.
  band <- invert_statistic(berk_jones(), 50, 0.05, sides = 2)
  upper <- as.data.frame(risk_ci(rep(1, 50), gini(), support = unit_support))$upper
  expect_gte(upper, band$upper_levels[[1]] + 5e-10)
  # That of minimum dispersion is 1 from upper_levels[41] on, and 0 up to levels[40].
  lower <- as.data.frame(risk_ci(rep(0:1, c(40, 10)), gini(), support = unit_support))$lower
  expect_lte(lower, band$levels[[40]] - 5e-10)
})

test_that("the error of a weight table widens both limits", {
  risk <- weighted_risk(function(p) 2 * p)
  compute_ci <- function(error) {
    risk$table$errors[] <- error
    rows <- as.data.frame(risk_ci(rep(0:1, 50), risk, support = unit_support))
    c(rows$lower, rows$upper)
  }
  expect_close(compute_ci(1e-3) - compute_ci(0), c(-1e-3, 1e-3), 1e-6)
})

test_that("Massart's inequality is used only up to one half, where it is proved", {
  compute_p_value <- function(alpha) {
    as.data.frame(certify(
      0:1, expected_loss(), 0.5 + sqrt(-log(alpha) / 2e9),
      counts = c(5e8, 5e8), support = unit_support, method = kolmogorov_smirnov()
    ))$p_value
  }
  expect_close(c(compute_p_value(0.4), compute_p_value(0.6)), c(0.4, 1), 1e-6)
})

# The left side of the CVaR bound's condition sum(P(N = k) * w(k)) <= delta. It counts the n - N
# uniforms below `beta`, because 1 - beta loses the digits of a small `beta`.
compute_total_alpha <- function(n, beta, delta) {
  calibrated <- core_error_rates(n, beta, delta)
  counts <- calibrated$first - 1 + seq_along(calibrated$rates)
  sum(dbinom(n - counts, n, beta) * calibrated$rates) +
    pbinom(n - calibrated$first, n, beta, lower.tail = FALSE) +
    pbinom(n - calibrated$last - 1, n, beta)
}

test_that("the CVaR bound's total error probability is below delta by a rounding tolerance", {
  settings <- expand.grid(n = c(400, 1e4, 1e6), beta = c(0.1, 0.5, 0.9), delta = c(0.5, 0.05, 1e-9))
  ratios <- do.call(mapply, c(compute_total_alpha, settings)) / settings$delta
  expect_lte(max(ratios + 1e-14 * sqrt(settings$n)), 1 - 3e-12)
  expect_gte(min(ratios), 1 - 1e-9)
})

test_that("the CVaR bound keeps feasible error rates if its root search ends on infeasible ones", {
  # For a small `beta`, the total is a step function of the critical value in double precision.
  # Its steps exceed the search tolerance, so the last evaluation can be on either side of delta.
  settings <- expand.grid(n = 1:3, beta = 10^-seq(4, 6, by = 0.25), multiple = c(3, 10, 30, 100))
  deltas <- with(settings, multiple * beta^n)
  expect_lte(max(mapply(compute_total_alpha, settings$n, settings$beta, deltas) / deltas), 1)
})

test_that("branch and bound over tail counts misses no count, for a bound or a p-value", {
  # With n = 2e9 there are too many counts to tabulate. On 0/1 losses, Gaffke's p-value for each
  # count is binomial, so every count can be checked.
  n <- 2e9
  calibrated <- core_error_rates(n, 0.5, 0.05)
  counts <- calibrated$first:calibrated$last
  compute_rates <- function(probabilities) {
    do.call(pmax, Map(pbinom, calibrated$failures, list(counts), probabilities))
  }
  compute_clopper_pearson <- function(alpha, failures, size) {
    qbeta(alpha, failures + 1, size - failures, lower.tail = FALSE)
  }
  run_direct <- function(verb, failures, ...) {
    as.data.frame(verb(
      c(FALSE, TRUE), cvar(0.5), ...,
      counts = c(n - failures, failures), method = direct()
    ))
  }
  rates <- compute_rates(calibrated$probabilities)
  for (failures in c(5, 1000, 1e6)) {
    ratios <- pbinom(failures, counts, run_direct(risk_bound, failures)$bound) / rates
    expect_lte(max(ratios), 1, label = paste(failures, "failures"))
    expect_gte(max(ratios), 1 - 1e-3, label = paste(failures, "failures"))
  }

  # For 1e6 failures, the count that determines the bound needs the error rate `alpha` to meet
  # `target`. The p-value is at least the total error probability at which it has that rate.
  index <- which.max(ratios)
  alpha <- 1.01 * rates[[index]]
  target <- compute_clopper_pearson(alpha, 1e6, counts[[index]])
  probabilities <- compute_clopper_pearson(alpha, calibrated$failures, counts[[index]])
  critical_value <- min(pbinom(calibrated$failures, n, 0.5 * probabilities))
  rates <- compute_rates(compute_clopper_pearson(critical_value, calibrated$failures, n) / 0.5)
  expected <- 1 - sum(dbinom(counts, n, 0.5) * (1 - rates))
  actual <- run_direct(certify, 1e6, target)$p_value
  expect_gte(actual, expected)
  expect_close(actual, expected, 1e-3)
})

# Calibration may stop a relative 8e-9 below delta. If delta is that close above the least value at
# which a rank reaches the quantile, the rank's calibrated level can be below the quantile.
relative_offsets <- c(-1e-9, 0:20 * 5e-10, 1e-7)

test_that("a quantile's bound is an order statistic where delta barely admits its rank", {
  for (rank in c(85, 88, 92)) {
    deltas <- pbinom(rank - 1, 100, 0.8, lower.tail = FALSE) * (1 + relative_offsets)
    bounds <- vapply(deltas, function(delta) {
      tabulate_bounds(1:100, value_at_risk(0.8), delta = delta)$bound
    }, 0)
    expect_setequal(bounds, c(rank + 1, rank))
    expect_identical(bounds[c(1, length(bounds))], c(rank + 1, rank))
  }
})

test_that("a truncated band's first level reaches `from` where delta barely admits its rank", {
  for (rank in c(38, 41)) {
    critical_value <- pbinom(rank - 1, 60, 0.5, lower.tail = FALSE)
    deltas <- compute_one_sided_crossing(compute_beta_levels(critical_value, 60, rank)) * (
      1 + relative_offsets
    )
    levels <- vapply(deltas, function(delta) {
      invert_statistic(berk_jones(0.5), 60, delta)$levels
    }, numeric(60))
    expect_gte(min(levels[levels > 0]), 0.5)
    first_ranks <- colSums(levels == 0) + 1
    expect_identical(first_ranks[c(1, length(deltas))], c(rank + 1, rank))
  }
})
