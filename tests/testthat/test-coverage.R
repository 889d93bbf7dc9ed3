# Error probabilities are computed exactly wherever the samples can be enumerated.

risk_cases <- make_risk_cases()
delta <- 0.2

# Designs in which each of n sampling units has loss 1 with probability p, and otherwise loss 0.
# `make_arguments(k, n)` is the sample with k such units. `transform(p)` is the probability of loss
# 1 in the target population. Cluster sizes and weights depend on the loss, so a design argument
# that is ignored biases the estimate downward.
bernoulli_designs <- list(
  independent = list(
    make_arguments = function(k, n) list(0:1, counts = c(n - k, k)), transform = identity
  ),
  id = list(
    make_arguments = function(k, n) {
      list(
        rep(0:1, c(n - k, k)),
        counts = rep(c(5, 2), c(n - k, k)), id = seq_len(n), per_id = "rows"
      )
    },
    transform = identity
  ),
  per_id = list(
    make_arguments = function(k, n) {
      list(rep(0:1, c(n, k)), id = c(seq_len(n), seq_len(k)), per_id = "worst")
    },
    transform = identity
  ),
  weights = list(
    make_arguments = function(k, n) list(0:1, counts = c(n - k, k), weights = 1:2, max_weight = 2),
    transform = function(p) 2 * p / (1 + p)
  ),
  # Stratum "b" has loss 0 with probability 1.
  mix = list(
    make_arguments = function(k, n) {
      list(
        c(0, 1, 0),
        counts = c(n - k, k, n), group = c("a", "a", "b"), mix = c(a = 0.99, b = 0.01)
      )
    },
    transform = function(p) 0.99 * p
  )
)

run_bernoulli <- function(verb, design, k, n, risk, method = direct()) {
  arguments <- bernoulli_designs[[design]]$make_arguments(k, n)
  as.data.frame(rlang::inject(
    verb(!!!arguments, risk, delta = delta, support = c(0, 1), method = method)
  ))
}

compute_bernoulli_risk <- function(design, case, p) {
  1 - case$cumulative(1 - bernoulli_designs[[design]]$transform(p))
}

# The supremum over p of the probability that bounds[[k + 1]] is below `compute_risk(p)`, for
# binomial k. It is approached where the risk has just passed a bound, which bisection locates.
compute_max_error_probability <- function(bounds, compute_risk) {
  n <- length(bounds) - 1
  low <- numeric(n + 1)
  high <- low + 1
  for (step in 1:40) {
    middle <- (low + high) / 2
    is_exceeded <- compute_risk(middle) > bounds
    high[is_exceeded] <- middle[is_exceeded]
    low[!is_exceeded] <- middle[!is_exceeded]
  }
  max(vapply(high, function(p) sum(dbinom(0:n, n, p)[bounds < compute_risk(p)]), 0))
}

# Whether the error probability on 0/1 losses is close to delta, so that a bound computed with
# 1.5 * delta exceeds it. The other bounds are simultaneous over strata or quantiles.
is_nearly_exact <- function(design, risk) design != "mix" && risk != "spectral"

test_that("on 0/1 losses the error probability is at most delta for every design, risk and mean", {
  n <- 18
  for (design in names(bernoulli_designs)) {
    for (risk in names(risk_cases)) {
      case <- risk_cases[[risk]]
      bounds <- vapply(0:n, function(k) run_bernoulli(risk_bound, design, k, n, case$risk)$bound, 0)
      error_probability <- compute_max_error_probability(bounds, function(p) {
        compute_bernoulli_risk(design, case, p)
      })
      label <- paste(design, risk)
      expect_lte(error_probability, delta, label = label)
      expect_gt(error_probability, if (is_nearly_exact(design, risk)) delta / 1.5 else 0, label)
    }
  }
})

test_that("with 5000 units each limit covers the risk at the binomial quantile of its alpha", {
  # Limits increase with k. So if the upper limit at k is below the risk, its error probability is
  # at least pbinom(k, n, p), which exceeds alpha at k = qbinom(alpha, n, p).
  n <- 5000
  for (design in names(bernoulli_designs)) {
    # The 0.7 quantile changes from 0 to 1 at this p.
    transform <- bernoulli_designs[[design]]$transform
    p <- uniroot(function(p) transform(p) - 0.3, c(0, 1), tol = 1e-14)$root
    for (risk in names(risk_cases)) {
      case <- risk_cases[[risk]]
      run_verb <- function(verb, k) run_bernoulli(verb, design, k, n, case$risk)
      true_risks <- compute_bernoulli_risk(design, case, p + c(-1e-10, 1e-10))
      label <- paste(design, risk)
      expect_gte(run_verb(risk_bound, qbinom(delta, n, p))$bound, true_risks[[2]], label)
      expect_gte(run_verb(risk_ci, qbinom(delta / 2, n, p))$upper, true_risks[[2]], label)
      expect_lte(run_verb(risk_ci, qbinom(1 - delta / 2, n, p))$lower, true_risks[[1]], label)
      if (is_nearly_exact(design, risk)) {
        expect_lt(run_verb(risk_bound, qbinom(delta / 2, n, p))$bound, true_risks[[2]], label)
      }
    }
  }
})

test_that("samples and risks in one call each have an equal part of delta", {
  n <- 30
  losses <- outer(seq_len(n), 0:n, "<=")
  alpha <- 0.5 / (n + 1)
  compute_error_probabilities <- function(cases, method) {
    risks <- lapply(cases, `[[`, "risk")
    bounds <- matrix(
      tabulate_bounds(losses, risks, delta = 0.5, method = method)$bound, length(cases)
    )
    vapply(seq_along(cases), function(index) {
      compute_max_error_probability(bounds[index, ], function(p) {
        compute_bernoulli_risk("independent", cases[[index]], p)
      })
    }, 0)
  }
  # One band serves all risks, whereas direct() divides alpha among them.
  for (method in list(truncated_berk_jones(), kolmogorov_smirnov())) {
    expect_lte(max(compute_error_probabilities(risk_cases, method)), alpha)
    expect_lte(compute_error_probabilities(risk_cases["cvar"], method), alpha)
  }
  expect_close(compute_error_probabilities(risk_cases["mean"], direct()), alpha, 1e-6)
  error_probabilities <- compute_error_probabilities(risk_cases, direct())
  expect_lte(max(error_probabilities), alpha / length(risk_cases))
  expect_close(error_probabilities[[1]], alpha / length(risk_cases), 1e-6)
})

test_that("a band's error probability on continuous losses is delta", {
  withr::local_seed(1)
  sorted <- apply(matrix(runif(40 * 10000), 40), 2, sort)
  statistics <- list(
    berk_jones(), berk_jones(0.7), berk_jones(0.3, 0.6), berk_jones(0.5, 0.5), kolmogorov_smirnov(),
    custom_statistic(function(u, i, n) (u - i / n) / sqrt(i))
  )
  for (statistic in statistics) {
    for (sides in 1:2) {
      band <- invert_statistic(statistic, 40, 0.1, sides)
      is_outside <- sorted < band$levels | sorted > if (sides == 2) band$upper_levels else 1
      expect_rate(colSums(is_outside) > 0, 0.1, info = paste(format(statistic), sides))
    }
  }
})

test_that("bands on two samples of scores each have error probability delta / 2", {
  rows <- as.data.frame(cdf_bound(list(1:15, 1:40), delta = 0.4, better = "higher"))
  for (levels in split(rows$lower, rows$predictor)) {
    expect_close(compute_one_sided_crossing(sort(levels)), 0.2, 1e-7)
  }
})

test_that("a two-sided band on tied losses has error probability at most delta", {
  # Every sample of 20 losses from three values. A call with 231 groups divides delta by 231.
  counts <- as.matrix(subset(expand.grid(0:20, 0:20), Var1 + Var2 <= 20))
  counts <- cbind(counts, 20 - rowSums(counts))
  rows <- as.data.frame(cdf_bound(
    as.vector(col(counts)),
    counts = as.vector(counts), group = as.vector(row(counts)), delta = 0.5, sides = 2
  ))
  groups <- as.integer(as.character(rows$group))
  distributions <- subset(expand.grid(first = 1:19 / 20, second = 1:19 / 20), first < second)
  error_probabilities <- apply(distributions, 1, function(levels) {
    cdf <- c(levels, 1)
    is_outside <- tapply(cdf[rows$loss] < rows$lower | cdf[rows$loss] > rows$upper, groups, any)
    sum(apply(counts[is_outside, , drop = FALSE], 1, dmultinom, prob = diff(c(0, cdf))))
  })
  expect_lte(max(error_probabilities), 0.5 / nrow(counts))
  expect_gt(max(error_probabilities), 0)
})

test_that("bounds and limits on several risks hold simultaneously", {
  # With 1000 samples, expect_rate() rejects an error probability of 0.3 with probability 0.9999.
  # direct() takes milliseconds per sample for an interval or a lower limit, so those have 100.
  withr::local_seed(4)
  cases <- risk_cases[c("mean", "quantile", "cvar", "interval")]
  settings <- list(
    list(method = truncated_berk_jones(), sides = 1L, risks = 1:4, sample_count = 1000),
    list(method = truncated_berk_jones(), sides = 2L, risks = 1:4, sample_count = 1000),
    list(method = direct(), sides = 1L, risks = 1:3, sample_count = 1000),
    list(method = direct(), sides = 2L, risks = 1:2, sample_count = 1000),
    list(method = direct(), sides = 1L, risks = 1:4, sample_count = 100),
    list(method = direct(), sides = 2L, risks = 1:4, sample_count = 100)
  )
  quantile_functions <- list(
    uniform = identity, skewed = function(p) p^6, tied = function(p) ceiling(4 * p) / 4,
    rare = function(p) as.double(p > 0.95)
  )
  for (name in names(quantile_functions)) {
    compute_quantile <- quantile_functions[[name]]
    population <- compute_quantile((1:6000 - 0.5) / 6000)
    true_risks <- vapply(cases, function(case) compute_plug_in_risk(population, case$cumulative), 0)
    true_risks[["quantile"]] <- compute_quantile(0.7)
    for (setting in settings) {
      losses <- matrix(compute_quantile(runif(50 * setting$sample_count)), 50)
      samples <- risk_bound(losses, value_at_risk(0.5), support = c(0, 1))$samples
      risks <- lapply(cases[setting$risks], `[[`, "risk")
      analysis <- new_analysis_spec(risks, setting$method, delta, NULL, setting$sides)
      # Every sample gets all of delta, as it would in a separate call.
      limits <- compute_limits(samples, set_alpha(analysis, delta, NULL), NULL)
      expected <- true_risks[limits$risk]
      is_missed <- limits$upper < expected | (setting$sides == 2 & limits$lower > expected)
      expect_rate(
        tapply(is_missed, limits$sample, any), delta,
        or_lower = TRUE, info = paste(name, setting$method$label, setting$sides, length(risks))
      )
    }
  }
})
