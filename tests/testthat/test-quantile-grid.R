# Each limit of the grid, against tests of a mean that are computed here from every unit.

# P(sum(E * values) > 0) for standard exponentials E, by the trapezoid rule on a line through the
# saddle point of the inversion integral.
compute_exponential_tail <- function(values, counts) {
  log_integrand <- function(s) -sum(counts * log1p(-s * values)) - log(s)
  saddle <- optimize(log_integrand, c(0, 1 / max(values)), tol = 1e-6)$minimum
  tilted <- values / (1 - saddle * values)
  spacing <- 0.3 / sqrt(sum(counts * tilted^2) + 1 / saddle^2)
  heights <- spacing * 1:50
  tangents <- outer(tilted, heights)
  log_terms <- complex(
    real = -crossprod(counts, log1p(tangents^2)) / 2, imaginary = crossprod(counts, atan(tangents))
  )
  terms <- Re(exp(log_terms) / complex(real = 1, imaginary = heights / saddle))
  exp(log_integrand(saddle)) * spacing * (1 + 2 * sum(terms)) / (2 * pi)
}

compute_gaffke_p_value <- function(values, counts, max_value) {
  compute_exponential_tail(c(values, max_value), c(counts, 1))
}

compute_betting_p_value <- function(values, counts, max_value) {
  logits <- 2.8 - 0.4 * 0:55
  prior <- ifelse(logits > 0, exp(-logits / 1.5), 1 / (1 + (logits / 6)^4))
  log_e_values <- crossprod(counts, log1p(-outer(values / max_value, plogis(logits))))
  sum(prior) / sum(prior * exp(log_e_values))
}

# Returns, for every `stride`th level with a limit below the support's maximum, the ratio of the
# p-value to alpha at that limit, and at the largest loss that is 1% of its margin of error lower.
compute_grid_p_ratios <- function(losses, id = NULL, weights = NULL, counts = NULL, method = NULL,
                                  stride = 1) {
  max_weight <- if (!is.null(weights)) 1
  band <- cdf_bound(
    losses,
    support = 0:1, id = id, weights = weights, counts = counts, method = method,
    per_id = if (!is.null(id)) "rows", max_weight = max_weight
  )
  unit <- id %||% seq_along(losses)
  weights <- weights %||% (1 / ave(losses, unit, FUN = length))
  counts <- counts %||% rep(1, length(unique(unit)))
  step_count <- if (is.null(method)) min(256, ceiling(4 * sqrt(sum(counts)))) else 256
  levels <- sin(seq(0, pi / 2, length.out = step_count + 1))^2
  limits <- quantile(band, (levels[-1] + levels[-length(levels)]) / 2)
  compute_p_value <- if (is.null(method)) compute_gaffke_p_value else compute_betting_p_value
  compute_ratio <- function(loss, level) {
    values <- as.vector(rowsum(weights * ((losses > loss) - (1 - level)), unit))
    compute_p_value(values, counts, level) / (0.05 / length(levels))
  }
  sorted <- sort(losses)
  cdf <- cumsum((weights * if (is.null(id)) counts else 1)[order(losses)])
  # The trapezoid rule needs several units below the limit.
  indices <- intersect(seq(8, step_count, by = stride), which(limits < 1))
  vapply(indices, function(index) {
    level <- levels[[index + 1]]
    limit <- limits[[index]]
    margin <- limit - sorted[cdf >= level * max(cdf)][[1]]
    lower <- max(0, sorted[sorted < limit - 0.01 * margin])
    c(limit = compute_ratio(limit, level), lower = compute_ratio(lower, level))
  }, numeric(2))
}

expect_tight_limits <- function(ratios) {
  testthat::expect_gt(ncol(ratios), 10)
  testthat::expect_lte(max(ratios["limit", ]), 1 + 1e-6)
  testthat::expect_gt(min(ratios["lower", ]), 1)
}

test_that("the oracle for Gaffke's test agrees with a binomial tail", {
  expect_close(compute_gaffke_p_value(c(-0.3, 0.7), c(80, 20), 0.7), pbinom(20, 100, 0.3), 1e-7)
})

test_that("with weights, each limit of the grid is rejected and is within 1% of the least", {
  withr::local_seed(1)
  expect_tight_limits(compute_grid_p_ratios(runif(2000), weights = runif(2000, 0.1, 1)))
  skewed <- pmin(1, rlnorm(1500, -4, 1.3))
  expect_tight_limits(compute_grid_p_ratios(runif(1500), weights = skewed, stride = 3))
  expect_tight_limits(
    compute_grid_p_ratios(runif(1500), weights = runif(1500), method = anytime(), stride = 3)
  )
})

test_that("with ids, each limit of the grid is rejected and is within 1% of the least", {
  withr::local_seed(2)
  id <- sample(600, 15000, replace = TRUE)
  losses <- pnorm((rnorm(600)[id] / 2 + rnorm(15000)) / sqrt(1.25))
  weights <- runif(15000) * runif(600)[id]
  weights <- weights / max(rowsum(weights, id))
  expect_tight_limits(compute_grid_p_ratios(losses, id))
  expect_tight_limits(compute_grid_p_ratios(losses, id, weights))
  expect_tight_limits(compute_grid_p_ratios(losses, id, weights, method = anytime(), stride = 3))
})

test_that("with counts and ties, each limit of the grid is the least that is rejected", {
  withr::local_seed(3)
  losses <- sample(30, 800, replace = TRUE) / 31
  expect_tight_limits(compute_grid_p_ratios(
    losses,
    weights = runif(800, 0.1, 1), counts = sample(20, 800, replace = TRUE), method = anytime()
  ))
})

test_that("on i.i.d. rows, the grid of anytime() has the least ranks that are rejected", {
  withr::local_seed(4)
  expect_tight_limits(compute_grid_p_ratios(runif(300), method = anytime(), stride = 3))
})

test_that("the grid's p-value is the error rate at which its bound meets the target", {
  withr::local_seed(5)
  weights <- runif(3000, 0.1, 1)
  risk <- weighted_risk(function(p) 2 * p)
  run_verb <- function(verb, losses, ...) {
    as.data.frame(verb(losses, risk, ..., support = 0:1, weights = weights, max_weight = 1))
  }
  continuous <- runif(3000)
  for (losses in list(continuous, round(continuous, 2))) {
    for (delta in c(0.4, 0.01, 1e-12)) {
      target <- run_verb(risk_bound, losses, delta = delta)$bound
      p_value <- run_verb(certify, losses, target = target)$p_value
      expect_lte(abs(log(p_value / delta)), 0.1)
    }
    expect_identical(run_verb(certify, losses, target = 0.5)$p_value, 1)
    expect_identical(run_verb(certify, losses, target = 0.99)$p_value, 1e-30)
  }
})

test_that("a test that did not converge is not a rejection at the next error rate", {
  losses <- withr::with_seed(1, runif(400))
  result <- risk_bound(losses, value_at_risk(0.5), id = seq_along(losses) %/% 2, delta = 1e-6)
  limits <- core_failing_quantile_limits(as_core_samples(result$samples), 0.5, c(0.4, 1e-6))
  expect_identical(limits, c(NA, result$bound))
})
