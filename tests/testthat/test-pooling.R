# Large clustered and weighted samples are pooled. The oracles are Gaffke's test on i.i.d. rows,
# which pools nothing, and the betting test's formula.

unit_support <- c(0, 1)

# Gaffke's p-value of the hypothesis that the `weights`-weighted mean of `x` is at least `mean`.
compute_unpooled_p <- function(x, mean, weights = 1) {
  terms <- weights * (x - mean)
  certify(terms, expected_loss(), 0, support = c(-1, 1 - mean), method = direct())$table$p_value
}

# Expects `bound` to be rejected at `alpha`, and a bound whose margin is `tolerance` smaller not to.
expect_tight_bound <- function(compute_p, bound, estimate, alpha, tolerance) {
  testthat::expect_lte(compute_p(bound), alpha)
  testthat::expect_gt(compute_p(bound - tolerance * (bound - estimate)), alpha)
}

test_that("a binned test of a mean is conservative, and barely so", {
  withr::local_seed(1)
  n <- 2e4
  for (x in list(runif(n)^2, rbeta(n, 8, 1), runif(n) * (runif(n) < 0.1))) {
    for (weights in list(rep(1, n), runif(n, 0.1, 1))) {
      for (delta in c(1e-6, 0.05, 0.5)) {
        actual <- risk_bound(x, expected_loss(),
          support = unit_support, delta = delta, weights = weights, max_weight = 1
        )
        compute_p <- function(mean) compute_unpooled_p(x, mean, weights)
        expect_lte(compute_p(actual$bound), delta)
        expect_gt(compute_p(actual$bound - 0.004 * sd(x) / sqrt(n)), delta)
      }
    }
  }
})

test_that("a binned p-value is conservative on both sides of the mean", {
  withr::local_seed(2)
  x <- runif(2e4)^2
  for (score in c(-8, -2, -0.5, 0, 0.5, 2, 8)) {
    target <- mean(x) + score * sd(x) / sqrt(length(x))
    actual <- certify(x, expected_loss(), target, support = unit_support, id = seq_along(x))
    expected <- compute_unpooled_p(x, target)
    expect_gte(actual$table$p_value, expected * (1 - 1e-9))
    expect_lte(actual$table$p_value, expected * 1.01)
  }
})

# The ratio of the pooled p-value for `mean` at `point` to the exact one. The columns of `units` are
# the weight, two slopes and the intercept. Pools are sized for the points from 0 to `opposite`.
compute_pooled_ratio <- function(units, point, mean, test, opposite = c(0, 0),
                                 compute_expected = compute_unpooled_p) {
  values <- drop(units[, -1] %*% c(point, 1))
  expected <- compute_expected(values, mean, units[, 1])
  core_pooled_p_value(units, opposite, point, mean, test, 1e-9) / expected
}

test_that("pools pay for the spread of each coefficient", {
  # Only one coefficient varies, and pools that are sized for the origin alone ignore the slopes.
  signs <- rep(c(-1, 1), 200)
  oracles <- list(gaffke = compute_unpooled_p, betting = function(x, mean, weights) {
    1 / compute_betting_e_value(weights * (x - mean), 1 - mean)
  })
  for (test in names(oracles)) {
    compute_ratio <- function(...) {
      compute_pooled_ratio(..., test = test, compute_expected = oracles[[test]])
    }
    expect_gte(compute_ratio(cbind(1, 0.5 + signs / 2, 0, 0), c(0.8, 0), 0.48), 1)
    expect_gte(compute_ratio(cbind(1, 0, 0.5 + signs / 2, 0), c(0, 0.8), 0.48), 1)
    expect_gte(compute_ratio(cbind(1, 0, 0, 1e-3 + signs / 2e4), c(0, 0), 0.05), 1)
    expect_gte(compute_ratio(cbind(0.52 + signs / 100, 0, 0, 0), c(0, 0), 0.1), 1)
  }
})

test_that("pools are conservative on both sides of the mean, and tight far above it", {
  withr::local_seed(7)
  units <- cbind(runif(3000, 0.1, 1), runif(3000), runif(3000), runif(3000, 0, 0.2))
  point <- c(0.3, 0.5)
  values <- drop(units[, -1] %*% c(point, 1))
  means <- weighted.mean(values, units[, 1]) + c(-2, -0.5, 0, 0.5, 4) * sd(values) / sqrt(3000)
  compute_ratios <- function(...) {
    vapply(means, function(mean) compute_pooled_ratio(units, point, mean, "gaffke", ...), 0)
  }
  expect_gte(min(compute_ratios()), 1)
  ratios <- compute_ratios(opposite = point)
  expect_gte(min(ratios), 1)
  expect_lt(ratios[[5]], 1.02)
})

test_that("pools are conservative if the threshold is above the mean but below a mode", {
  # One low value puts the mode above the mean.
  units <- cbind(1, c(0, 0, 1, rep(0.5, 18)), 0, c(0, rep(0.93, 20)))
  expect_gte(compute_pooled_ratio(units, c(0.04, 0), 0.917, "gaffke"), 1)
  # So does repeating two high values, as the derivative of the tail does.
  intercepts <- c(0.87, 0.87, 0.95, 0.95, seq(0.282, 0.476, length.out = 20))
  units <- cbind(1, c(1, rep(0, 23)), 0, intercepts)
  expect_gte(compute_pooled_ratio(units, c(0.06, 0), 0.5005, "gaffke"), 1)
})

test_that("a histogram's p-value is marked conservative only if it is", {
  withr::local_seed(8)
  x <- runif(600)
  weights <- runif(600, 0.1, 1)
  result <- risk_bound(x, expected_loss(), support = 0:1, weights = weights, max_weight = 1)
  samples <- result$samples
  probabilities <- weighted.mean(x > 0.5, weights) + c(-0.04, -0.01, 0.01, 0.04)
  actual <- do.call(rbind, lapply(probabilities, function(probability) {
    data.frame(core_swept_p_value(as_core_samples(samples), 0.5, probability, "gaffke"))
  }))
  expected <- vapply(probabilities, compute_unpooled_p, 0, x = x > 0.5, weights = weights)
  expect_identical(actual$p_value >= expected, c(FALSE, FALSE, TRUE, TRUE))
  expect_identical(actual$is_conservative, c(FALSE, FALSE, TRUE, TRUE))
})

test_that("pooled clusters and weights give a conservative CVaR, within 0.5% of its margin", {
  withr::local_seed(3)
  n <- 6e4
  # Half of the losses are at most 0.5, and many equal it, so the 40% quantile is known to be 0.5.
  # The CVaR is then an affine function of the mean of the clamped losses, tested at 0.8 * delta.
  x <- ifelse(runif(n) < 0.5, sample(c(0.2, 0.5), n, TRUE), runif(n, 0.5, 1))
  convert_to_mean <- function(cvar) 0.4 * 0.5 + 0.6 * cvar
  row_weights <- runif(n, 0.1, 1)
  ids <- rep(seq_len(n / 3), 3)
  designs <- list(
    list(id = ids), list(weights = row_weights, max_weight = 1),
    list(id = ids, weights = row_weights, max_weight = 3)
  )
  for (design in designs) {
    masses <- (design$weights %||% rep(1, n)) / (design$max_weight %||% 3)
    sum_by_unit <- function(values) c(rowsum(values, design$id %||% seq_len(n)))
    weights <- sum_by_unit(masses)
    means <- sum_by_unit(masses * pmax(x, 0.5)) / weights
    compute_bound <- function(...) {
      do.call(risk_bound, c(list(x, cvar(0.4), support = unit_support, ...), design))
    }
    compute_gaffke <- function(cvar) compute_unpooled_p(means, convert_to_mean(cvar), weights)
    compute_betting <- function(cvar) {
      mean <- convert_to_mean(cvar)
      1 / compute_betting_e_value(weights * (means - mean), 1 - mean)
    }
    actual <- compute_bound()
    expect_tight_bound(compute_gaffke, actual$bound, actual$estimate, 0.04, 0.005)
    actual <- compute_bound(method = anytime())
    expect_tight_bound(compute_betting, actual$bound, actual$estimate, 0.04, 0.005)
    # Below the mean, majorization is not conservative.
    target <- actual$estimate - 0.2 * (actual$bound - actual$estimate)
    p_value <- do.call(certify, c(list(x, cvar(0.4), target, support = unit_support), design))
    expect_gte(p_value$table$p_value, min(1, compute_gaffke(target) / 0.8))
  }
})

test_that("a pooled range search bounds every pair of quantiles in its intervals", {
  withr::local_seed(4)
  n <- 3e4
  id <- rep(seq_len(n / 3), 3)
  # Without and with gaps in the losses at both quantiles.
  for (x in list(runif(n), runif(n, 0, 0.1) + sample(c(0, 0.3, 0.9), n, TRUE, c(0.3, 0.5, 0.2)))) {
    list_candidates <- function(level, proportion) {
      ci <- risk_ci(x, value_at_risk(level),
        id = id, delta = 2 * proportion * 0.05, support = unit_support
      )
      seq(ci$lower, ci$upper, length.out = 7)
    }
    pairs <- expand.grid(s = list_candidates(0.3, 0.1), t = list_candidates(0.8, 0.005))
    expected <- max(mapply(function(s, t) {
      clamped <- pmin(rowMeans(matrix(pmin(pmax(x, s), t), ncol = 3)), t)
      mean <- risk_bound(clamped, expected_loss(), support = c(-1, t), delta = 0.79 * 0.05)
      (mean$bound - 0.3 * s - 0.2 * t) / 0.5
    }, pairs$s, pairs$t))
    actual <- risk_bound(x, var_interval(0.3, 0.8), support = unit_support, id = id)
    expect_gte(actual$bound, expected)
    expect_lte(actual$bound - expected, 0.012 * (actual$bound - actual$estimate))
  }
})

test_that("a monitor's estimates for large batches equal the weighted plug-in values", {
  withr::local_seed(5)
  n <- 12000
  x <- c(runif(n)^2, runif(n)^2, round(runif(n), 1))
  time <- rep(1:3, each = n)
  id <- sample(2000, 3 * n, TRUE) + 2000 * time
  weights <- runif(3 * n, 0.1, 1)
  risks <- list(value_at_risk(0.55), cvar(0.9), var_interval(0.2, 0.7))
  compute_expected <- function(masses) {
    unlist(lapply(1:3, function(batch) {
      rows <- which(time == batch)[order(x[time == batch])]
      levels <- c(0, cumsum(masses[rows])) / sum(masses[rows])
      average <- function(a, b) sum(x[rows] * diff(pmin(pmax(levels, a), b))) / (b - a)
      c(x[rows][levels[-1] >= 0.55][[1]], average(0.9, 1), average(0.2, 0.7))
    }))
  }
  compute_actual <- function(...) {
    risk_monitor(x, risks, rep(0.99, 3), support = unit_support, time = time, ...)$batch_estimates
  }
  expect_close(compute_actual(id = id), compute_expected(1 / ave(x, id, FUN = length)), 1e-12)
  expect_close(compute_actual(weights = weights, max_weight = 1), compute_expected(weights), 1e-12)
})

test_that("a monitor recognises an integer id among ids that are not all integers", {
  monitor <- risk_monitor(c(0, 1), expected_loss(), 0.5, support = unit_support, id = c(1e5, 2))
  expect_input_error(update(monitor, c(0, 1), id = c(1e5, 2.5)), "100000")
})

test_that("a range search converges when delta is large", {
  withr::local_seed(6)
  x <- runif(6000)
  actual <- risk_bound(x, var_interval(0.1, 0.5),
    support = unit_support, delta = 0.5, weights = runif(6000, 0.1, 1), max_weight = 1
  )
  expect_lt(actual$bound - actual$estimate, sd(x) / sqrt(length(x)))
})
