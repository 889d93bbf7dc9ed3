risks <- list(
  expected_loss(), value_at_risk(0.35), value_at_risk(0.9), cvar(0.75), var_interval(0.1, 0.6),
  weighted_risk(function(p) 3 * p^2)
)
methods <- list(truncated_berk_jones(), kolmogorov_smirnov(), direct())
samples <- withr::with_seed(1, unlist(lapply(c(1, 2, 7, 60, 500), function(n) {
  list(runif(n), rbeta(n, 0.2, 4), round(runif(n), 1), 1 * (runif(n) < 0.1), rep(0.3, n))
}), recursive = FALSE))

test_that("a Berk-Jones bound at delta up to 0.05 lies between estimate and support maximum", {
  for (losses in samples) {
    for (risk in c(list(risks), risks)) {
      rows <- tabulate_bounds(losses, risk, support = c(0, 1))
      expect_true(all(rows$estimate <= rows$bound & rows$bound <= 1), info = toString(rows$risk))
    }
  }
})

test_that("bounds are monotone in the losses, the support maximum and the confidence", {
  withr::local_seed(2)
  worse <- lapply(samples, function(x) pmin(1, x + rexp(length(x), 10) * (runif(length(x)) < 0.3)))
  for (method in methods) {
    compute_bounds <- function(x, support_max = 1, ...) {
      tabulate_bounds(x, risks, support = c(0, support_max), method = method, ...)$bound
    }
    baseline <- compute_bounds(samples) - 1e-9
    expect_true(all(compute_bounds(worse) >= baseline))
    expect_true(all(compute_bounds(samples, support_max = 1.5) >= baseline))
    expect_true(all(compute_bounds(samples, delta = 1e-4) >= baseline))
  }
})

test_that("limits are equivariant under shifting and rescaling", {
  columns <- c("estimate", "lower", "upper")
  for (method in methods) {
    get_limits <- function(map_loss) {
      ci <- risk_ci(lapply(samples, map_loss), risks, support = map_loss(0:1), method = method)
      as.matrix(as.data.frame(ci)[columns])
    }
    expected <- get_limits(identity)
    for (coefficients in list(c(-3, 1), c(0, 1e-9), c(1e6, 250))) {
      transformed <- get_limits(function(x) coefficients[[1]] + coefficients[[2]] * x)
      expect_lt(max(abs((transformed - coefficients[[1]]) / coefficients[[2]] - expected)), 1e-8)
    }
  }
})

test_that("results are bitwise identical under any row order", {
  withr::local_seed(3)
  samples <- c(samples, list(runif(30000)))
  shuffled <- lapply(samples, function(losses) losses[sample.int(length(losses))])
  for (method in methods) {
    for (risk in list(risks, cvar(0.75), expected_loss())) {
      tabulate_risk <- function(x) tabulate_bounds(x, risk, support = c(0, 1), method = method)
      expect_identical(tabulate_risk(shuffled), tabulate_risk(samples))
    }
  }
})

test_that("levels are monotone and within delta for random settings", {
  withr::local_seed(4)
  for (run in 1:150) {
    ends <- sort(sample(c(0, 1, runif(3)), 2, replace = TRUE))
    statistic <- if (run %% 5 == 0) kolmogorov_smirnov() else berk_jones(ends[[1]], ends[[2]])
    band <- invert_statistic(statistic, ceiling(3000^runif(1)), 0.5 * 1e-14^runif(1), 1 + run %% 2)
    expect_true(
      !is.unsorted(c(0, band$levels, 1)) && !is.unsorted(c(0, band$upper_levels, 1)) &&
        crossing_probability(band$levels, band$upper_levels) <= band$delta,
      info = paste(format(statistic), band$n, band$delta, band$sides)
    )
  }
})

test_that("partially sorted tied losses give the same limits as their counts", {
  withr::local_seed(7)
  risks <- list(value_at_risk(0.5), value_at_risk(0.9), cvar(0.9), var_interval(0.7, 0.9))
  for (frequencies in list(c(99, 0, 1), c(90, 5, 5), c(50, 40, 10), c(5, 90, 5), c(1, 0, 99))) {
    values <- c(0.1, 0.4, 0.8)
    x <- sample(values, 3000, TRUE, frequencies)
    counts <- tabulate(match(x, values), 3)
    for (risk in risks) {
      for (method in list(direct(), truncated_berk_jones(), anytime())) {
        get_limits <- function(...) {
          unlist(risk_ci(..., risk, support = 0:1, method = method)[c("lower", "upper")])
        }
        expect_equal(get_limits(x), get_limits(values, counts = counts), tolerance = 1e-9)
      }
    }
  }
})
