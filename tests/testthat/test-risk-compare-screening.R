# The screening test and the pooling that the paired limits use must err on the safe side.

# `vertices` is a list of test values, each followed by its support_max.
compute_screening_p <- function(vertices, mean, counts = rep(1, length(vertices[[1]]) - 1),
                                spread = c(0, 0)) {
  core_screening_p_value(vertices, counts, spread, mean)
}

# The upper limit on the risk of the first column of `x` minus that of the second, if their
# quantiles lie in [low[1], high[1]] and [low[2], high[2]].
compare_within <- function(x, risk, low, high, test, alpha, ...) {
  samples <- risk_compare(x, expected_loss(), support = c(0, 1), ...)$samples
  compare_samples(samples, 1L, 2L, risk, list(lower = low, upper = high), test, alpha, NULL)
}

draw_losses <- function(n) pnorm(rnorm(n) + matrix(rnorm(2 * n), n) / 2)

test_that("the screening p-value is at least Gaffke's, and close to it", {
  withr::local_seed(1)
  shapes <- list(runif, function(n) rbeta(n, 0.3, 3), function(n) rbeta(n, 3, 0.3))
  grid <- expand.grid(shape = 1:3, n = c(1, 5, 40, 200), support_max = c(1, 3, 50), z = c(-1, 1, 4))
  ratios <- do.call(mapply, c(grid, FUN = function(shape, n, support_max, z) {
    vertex <- c(shapes[[shape]](n), support_max)
    mean <- min(mean(vertex) + z * sd(vertex) / sqrt(n), 0.99 * support_max)
    compute_screening_p(list(vertex), mean) / compute_vertex_p(vertex, mean)
  }))
  expect_gte(min(ratios), 1)
  expect_lt(max(ratios[grid$n == 200 & grid$z == 4]), 1.25)
})

test_that("the screening p-value of two values is at least the binomial tail", {
  for (n in c(1e3, 1e7, 1e12)) {
    mean <- 0.5 + 2 / sqrt(n)
    p_value <- compute_screening_p(list(c(0, 1, 1)), mean, counts = c(n, n) / 2)
    expect_gte(p_value, pbinom(n / 2, n, mean))
    expect_lt(p_value, 1.06 * pbinom(n / 2, n, mean))
  }
  expect_identical(compute_screening_p(list(c(1, 1, 1)), 1), 1)
})

test_that("the screening p-value of a convex hull covers every function in it", {
  withr::local_seed(2)
  for (case in 1:40) {
    n <- sample(c(8, 60), 1)
    centre <- c(rbeta(n, 2, 0.5) - rexp(n) * (case %% 2), sample(c(1.5, 20), 1))
    distance <- sample(c(0.01, 0.1, 0.5), 1)
    vertices <- replicate(3, centre + distance * runif(n + 1, -0.5, 0.5), simplify = FALSE)
    mean <- min(mean(centre) + 3 * sd(centre) / sqrt(n), 0.8 * centre[[n + 1]])
    mixtures <- cbind(diag(3), 1 / 3, (1 - diag(3)) / 2)
    exact <- apply(do.call(cbind, vertices) %*% mixtures, 2, compute_vertex_p, mean)
    expect_gte(compute_screening_p(vertices, mean), max(exact))
  }
  # Here the first vertex has the smaller p-value, and the bound is nearly tight at the second.
  vertices <- lapply(c(-0.01, 0.01), function(shift) c(ppoints(400) + shift, 1.01))
  ratio <- compute_screening_p(vertices, 0.56) / compute_vertex_p(vertices[[2]], 0.56)
  expect_gte(ratio, 1)
  expect_lt(ratio, 1.1)
})

test_that("the screening p-value of pooled values covers the values themselves", {
  for (support_max in c(1, 60)) {
    for (deviation in c(0.01, 0.03)) {
      values <- rep(c(-0.8, 0.8), each = 200) + c(-deviation, deviation)
      mean <- 0.15 + support_max / 100
      pooled <- compute_screening_p(
        list(c(-0.8, 0.8, support_max)), mean, c(200, 200), c(400 * deviation^2, deviation)
      )
      expect_gte(pooled, compute_vertex_p(c(values, support_max), mean))
      expect_lt(pooled, 1.5 * compute_vertex_p(c(values, support_max), mean))
    }
  }
})

test_that("a paired VaR is decided by the unpooled p-value", {
  withr::local_seed(3)
  x <- draw_losses(400)
  weights <- runif(400)
  s <- sort(x[, 1])[260:261]
  t <- sort(x[, 2])[[235]]
  values <- weights * ((x[, 2] <= t) - (x[, 1] < s[[2]]))
  p_values <- c(
    gaffke = compute_spline_tail(values, 0), betting = 1 / compute_betting_e_value(values, 1)
  )
  for (test in names(p_values)) {
    get_limit <- function(factor) {
      compare_within(
        x, value_at_risk(0.6), c(s[[1]], t), c(s[[2]], t), test, factor * p_values[[test]],
        weights = weights, max_weight = 1
      )
    }
    expect_equal(get_limit(1 - 1e-5), s[[2]] - t)
    expect_equal(get_limit(1 + 1e-3), s[[1]] - t)
  }
})

test_that("pooling widens a paired CVaR, but only slightly", {
  withr::local_seed(4)
  n <- 8000
  x <- draw_losses(n)
  terms <- 0.1 + (pmax(x[, 1] - 0.4, 0) - pmax(x[, 2] - 0.3, 0)) / 0.5
  compute_p <- list(
    betting = function(values, max_value) 1 / compute_betting_e_value(values, max_value),
    gaffke = function(values, max_value) {
      result <- certify(values, expected_loss(), 0, support = c(-3, max_value), method = direct())
      result$table$p_value
    }
  )
  for (weights in list(runif(n), c(1, pmin(rlnorm(n - 1) / 100, 1)), rep(0.3, n), NULL)) {
    estimate <- weighted.mean(terms, weights %||% rep(1, n))
    for (test in names(compute_p)) {
      limit <- compare_within(
        x, cvar(0.5), c(0.4, 0.3), c(0.4, 0.3), test, 0.01,
        weights = weights, max_weight = if (!is.null(weights)) 1
      )
      test_mean <- function(mean) compute_p[[test]]((weights %||% 1) * (terms - mean), 1.3 - mean)
      expect_lte(test_mean(limit), 0.01)
      expect_gt(test_mean(limit - 0.004 * (limit - estimate)), 0.01)
    }
  }
})

test_that("a paired CVaR finds a maximum that is far from the start of its search", {
  withr::local_seed(7)
  # Many losses of the second model equal its quantile, so the limit has a sharp peak at that value.
  for (peak in seq(0.2, 0.7, length.out = 12)) {
    x <- cbind(runif(300), pmin(pmax(runif(300, -0.2, 0.2), -0.1), 0.1))
    x[, 2] <- peak + x[, 2] * (abs(x[, 2]) == 0.1)
    for (low in c(0.01, 0.1)) {
      limit <- compare_within(x, cvar(0.5), c(0.9, low), c(0.9, 0.99), "gaffke", 0.01)
      terms <- (pmax(x[, 1] - 0.9, 0) - pmax(x[, 2] - peak, 0)) / 0.5
      expect_lte(compute_vertex_p(0.9 - peak + c(terms, 0.2), limit), 0.01)
    }
  }
})

test_that("a paired CVaR covers a fine grid of quantiles at a small error rate", {
  withr::local_seed(5)
  for (scale in c(0.6, 0.3, 0.05)) {
    x <- scale * draw_losses(120)
    low <- apply(x, 2, quantile, 0.6)
    high <- apply(x, 2, quantile, 0.92)
    limit <- compare_within(x, cvar(0.8), low, high, "gaffke", 1e-4)
    grid <- expand.grid(s = c(low[[1]], high[[1]]), t = seq(low[[2]], high[[2]], length.out = 25))
    compute_max_p <- function(level) {
      max(mapply(function(s, t) {
        terms <- (pmax(x[, 1] - s, 0) - pmax(x[, 2] - t, 0)) / 0.2
        compute_vertex_p(s - t + c(terms, (1 - s) / 0.2), level)
      }, grid$s, grid$t))
    }
    estimate <- risk_compare(x, cvar(0.8), support = c(0, 1))$estimate
    expect_lte(compute_max_p(limit), 1e-4)
    expect_gt(compute_max_p(limit - 0.015 * (limit - estimate)), 1e-4)
  }
})

test_that("paired limits do not depend on the number of threads", {
  withr::local_seed(6)
  x <- cbind(draw_losses(3000), draw_losses(3000))
  weights <- runif(3000)
  compare_on <- function(threads) {
    withr::local_options(riskbound.threads = threads)
    risks <- list(value_at_risk(0.8), cvar(0.8))
    as.data.frame(risk_compare(x, risks, support = c(0, 1), weights = weights, max_weight = 1))
  }
  expect_identical(compare_on(2), compare_on(1))
})
