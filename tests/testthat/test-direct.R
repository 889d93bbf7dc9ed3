# Reference implementations, on the support [0, 1] -------------------------------------------------

# Returns a function that gives the error rate w(N) for each tail count N = 0, ..., n at the
# critical value `critical`. `bound_critical` is the bound's own critical value, which a p-value's
# differs from.
make_rate_function <- function(n, beta, delta) {
  compute_limit <- function(k, critical) {
    pmin(1, qbeta(critical, k + 1, n - k, lower.tail = FALSE) / (1 - beta))
  }
  max_failures <- max(0, which(compute_limit(seq_len(n) - 1, delta) <= 0.8) - 1)
  max_count <- qbinom(
    (delta - pbinom(max_failures, n, 1 - beta)) / 1000, n, 1 - beta, lower.tail = FALSE
  )
  is_negligible <- pbinom(0:n, n, 1 - beta) <= 1e-60
  failures <- unique(round(max_failures * (0:11 / 11)^2))
  function(critical, bound_critical = critical) {
    rates <- do.call(pmax, lapply(failures, function(k) pbinom(k, 0:n, compute_limit(k, critical))))
    rates[0:n > max_count] <- max(rates[[max_count + 1]], critical / bound_critical)
    if (critical < bound_critical) {
      kept <- failures[compute_limit(failures, critical) < 1]
      rates[0:n <= max_failures] <- vapply(0:max_failures, function(count) {
        max(0, pbinom(kept, count, compute_limit(kept, critical)))
      }, 0)
    }
    is_excluded <- is_negligible | 0:n <= if (critical < bound_critical) 0 else max_failures
    replace(rates, is_excluded | rates > 1 - 1e-9, 1)
  }
}

# The total error probability sum(P(N = k) * w(k)), for a binomial tail count N.
sum_rates <- function(rates, beta) {
  n <- length(rates) - 1
  sum(dbinom(0:n, n, 1 - beta) * rates)
}

# Bisects for the critical value at which `predicate` becomes true, and returns the final bracket.
bisect_critical <- function(predicate) {
  bracket <- c(-120, 0)
  for (step in 1:55) {
    bracket[[1 + predicate(exp(mean(bracket)))]] <- mean(bracket)
  }
  exp(bracket)
}

calibrate_critical <- function(rates, beta, delta) {
  bisect_critical(function(critical) sum_rates(rates(critical), beta) > delta)[[1]]
}

calibrate_rates <- function(n, beta, delta) {
  rates <- make_rate_function(n, beta, delta)
  rates(calibrate_critical(rates, beta, delta))
}

tabulate_direct <- function(x, risk = expected_loss(), ..., support = c(0, 1)) {
  as.data.frame(risk_bound(x, risk, ..., support = support, method = direct()))
}

compute_bound <- function(...) tabulate_direct(...)$bound

compute_p_value <- function(x, risk, target, ..., support = c(0, 1)) {
  as.data.frame(certify(x, risk, target, ..., support = support, method = direct()))$p_value
}

expect_just_above <- function(actual, exact, tolerance = 1e-9) {
  testthat::expect_gte(min(actual - exact), 0)
  testthat::expect_lt(max(actual - exact), tolerance)
}

loss_generators <- list(
  uniform = function(n) runif(n),
  skewed = function(n) rbeta(n, 0.3, 3),
  tied = function(n) sample(0:4 / 4, n, TRUE, c(8, 4, 2, 1, 1)),
  constant = function(n) rep(0.3, n),
  outlier = function(n) c(0.9, runif(n - 1, 0, 1e-6)),
  near_top = function(n) 1 - runif(n)^8,
  clusters = function(n) sample(c(0.1, 0.5), n, TRUE) + runif(n, 0, 1e-10)
)

# The mean -----------------------------------------------------------------------------------------

test_that("the reference recurrence gives the beta distribution on 0/1 losses", {
  expect_equal(compute_spline_tail(rep(0:1, c(17, 3)), 0.4), pbeta(0.4, 4, 17, lower.tail = FALSE))
})

test_that("the mean's bound has its known values", {
  expect_equal(compute_bound(numeric(200)), 0.01486703923, tolerance = 1e-9)
  expect_equal(compute_bound(rep(0:1, c(193, 7))), 0.06473252214, tolerance = 1e-9)
  expect_equal(compute_bound(c(0.2, 0.6)), 0.8735088936, tolerance = 1e-9)
  expect_equal(compute_bound(1:100 / 101), 0.5519701588, tolerance = 1e-9)
  expect_equal(compute_bound(1:100 / 101, delta = 1e-8), 0.6630354866, tolerance = 1e-9)
})

test_that("the mean's bound is within 1e-9 of the recurrence's quantile, and above it", {
  withr::local_seed(1)
  for (shape in names(loss_generators)) {
    for (n in c(1, 2, 3, 10, 60, 300)) {
      x <- loss_generators[[shape]](n)
      deltas <- c(0.5, 0.05, 1e-6, 1e-15)
      bounds <- vapply(deltas, function(delta) compute_bound(x, delta = delta), 0)
      compute_tails <- function(points) vapply(points, compute_spline_tail, 0, x = x)
      expect_lte(max(compute_tails(bounds) / deltas), 1, label = paste(shape, n))
      expect_gt(min(compute_tails(bounds - 1e-9) / deltas), 1, label = paste(shape, n))
    }
  }
})

test_that("on 0/1 losses the mean's bound is Clopper and Pearson's, up to n = 1e12", {
  for (n in c(1, 2, 30, 1e3, 1e6, 1e9, 1e12)) {
    k <- unique(pmin(n - 1, c(0, 1, 7, floor(n / 3), n - 1)))
    for (delta in c(0.5, 0.05, 1e-15)) {
      bounds <- vapply(k, function(k) compute_bound(0:1, counts = c(n - k, k), delta = delta), 0)
      # qbeta() loses digits on the largest shapes; the binomial tail does not.
      expect_lte(max(pbinom(k, n, bounds)), delta)
      expect_gt(min(pbinom(k, n, pmax(0, bounds - 1e-9))), delta)
    }
  }
  expect_equal(
    1e9 * compute_bound(0:1, counts = c(1e9 - 3, 3)), qgamma(0.95, 4),
    tolerance = 1e-5
  )
})

test_that("many rows in any order, or with counts, have the limits of the sorted rows", {
  withr::local_seed(8)
  compute_ci <- function(x, ...) {
    rows <- as.data.frame(risk_ci(x, expected_loss(), ..., support = c(0, 1), method = direct()))
    c(rows$lower, rows$estimate, rows$upper)
  }
  for (n in c(1200, 30000)) {
    values <- rbeta(200, 0.3, 3)
    indices <- sample(200, n, TRUE)
    expected <- compute_ci(values, counts = tabulate(indices, 200))
    expect_lt(max(abs(compute_ci(values[indices]) - expected)), 1e-9)
    expect_lt(max(abs(compute_ci(values[indices], counts = rep(1, n)) - expected)), 1e-9)
  }
})

test_that("one row and constant losses have closed forms", {
  expect_just_above(compute_bound(0.2), 1 - 0.8 * 0.05)
  expect_just_above(compute_bound(rep(0.3, 40)), 1 - 0.7 * 0.05^(1 / 40))
  expect_identical(compute_bound(0.2, cvar(0.5)), 1)
  expect_just_above(compute_bound(0.2, cvar(0.01)), 1 - 0.8 * 0.04 / 0.99)
})

# CVaR ---------------------------------------------------------------------------------------------

test_that("the CVaR bound is the largest of Gaffke's bounds over the counts", {
  withr::local_seed(2)
  settings <- list(
    c(5, 0.5, 0.05), c(29, 0.9, 0.05), c(40, 0.1, 0.5), c(60, 0.75, 0.05), c(200, 0.9, 0.05),
    c(500, 0.9, 1e-4), c(600, 0.99, 0.1), c(80, 0.5, 1e-15), c(900, 0.6, 0.05)
  )
  for (setting in settings) {
    rates <- calibrate_rates(setting[[1]], setting[[2]], setting[[3]])
    for (shape in names(loss_generators)) {
      x <- loss_generators[[shape]](setting[[1]])
      bound <- compute_bound(x, cvar(setting[[2]]), delta = setting[[3]])
      label <- paste(shape, toString(setting))
      expect_true(all(compute_count_tails(x, bound, rates) <= rates), label = label)
      expect_true(any(compute_count_tails(x, bound - 1e-9, rates) > rates), label = label)
    }
  }
})

test_that("CVaR needs beta^n below delta", {
  rows <- tabulate_direct(numeric(28), cvar(0.9))
  expect_identical(rows$bound, 1)
  expect_match(rows$note, "29 observations")
  expect_lt(compute_bound(numeric(29), cvar(0.9)), 1)
})

test_that("CVaR's bound on 0/1 losses is Clopper and Pearson's at a slightly smaller delta", {
  for (n in c(500, 1e6, 1e12)) {
    beta <- 1 - min(0.1, 1e6 / n)
    for (k in round(n * (1 - beta) * c(0, 0.01, 0.3))) {
      bound <- compute_bound(0:1, cvar(beta), counts = c(n - k, k))
      error_probability <- pbinom(k, n, bound * (1 - beta))
      expect_lte(error_probability, 0.05)
      expect_gt(error_probability, 0.01)
    }
  }
})

# Either risk --------------------------------------------------------------------------------------

test_that("losses at the support's maximum give that maximum, and an unbounded support Inf", {
  for (risk in list(expected_loss(), cvar(0.5))) {
    expect_identical(compute_bound(rep(1, 50), risk), 1)
    rows <- tabulate_direct(1:50, risk, support = c(0, Inf))
    expect_identical(rows$bound, Inf)
    expect_match(rows$note, "support")
  }
  expect_identical(compute_bound(rep(0:1, c(60, 40)), cvar(0.9)), 1)
})

test_that("bounds are equivariant to shift, scale and sign, and need no finite support minimum", {
  withr::local_seed(3)
  x <- rbeta(150, 2, 5)
  risks <- list(expected_loss(), cvar(0.8), value_at_risk(0.8), var_interval(0.5, 0.8))
  bounds <- compute_bound(x, risks)
  expect_equal(compute_bound(3 * x - 10, risks, support = c(-10, -7)), 3 * bounds - 10)
  margins <- bounds - tabulate_direct(x, risks)$estimate
  for (scale in c(1e300, 1e-300)) {
    scaled <- compute_bound(x * scale, risks, support = c(0, scale)) / scale
    expect_equal(scaled[1:3], bounds[1:3])
    # An interval's search stops within a hundredth of the margin.
    expect_lt(abs(scaled[[4]] - bounds[[4]]), margins[[4]] / 100)
  }
  expect_equal(compute_bound(1 - x, risks, better = "higher"), 1 - bounds)
  expect_identical(compute_bound(-x, risks, support = c(-1, 0), better = "higher"), -bounds)
  expect_identical(compute_bound(x, risks, support = c(-Inf, 1)), bounds)
  expect_identical(compute_bound(rev(x), risks), bounds)
})

test_that("counts are equivalent to repeated rows", {
  values <- c(0.4, 0, 1, 0.1, 0.4)
  counts <- c(20, 300, 2, 90, 7)
  risks <- list(expected_loss(), cvar(0.9))
  expect_equal(
    compute_bound(values, risks, counts = counts), compute_bound(rep(values, counts), risks),
    tolerance = 1e-12
  )
})

test_that("with 1e12 rows the mean's margin is the normal one", {
  rows <- tabulate_direct(c(0, 0.25, 0.5), counts = c(4e11, 2e11, 4e11))
  expect_equal(1e6 * (rows$bound - 0.25), qnorm(0.95) * sqrt(0.05), tolerance = 1e-4)
})

test_that("huge samples give p-values far out in either tail", {
  expect_lt(compute_p_value(0, expected_loss(), 0.5, counts = 1e12), 1e-300)
  expect_identical(compute_p_value(0:1, expected_loss(), 0.1, counts = c(5e9, 5e9)), 1)
  expect_lt(compute_p_value(0, cvar(0.9), 0.5, counts = 1e10), 0.05 / 1000)
})

test_that("delta is split evenly over risks and samples, and each row names its method", {
  withr::local_seed(4)
  x <- cbind(a = runif(300), b = rbeta(300, 2, 5))
  risks <- list(
    expected_loss(), cvar(0.9), value_at_risk(0.9), var_interval(0.5, 0.7),
    weighted_risk(function(p) 2 * p)
  )
  rows <- tabulate_direct(x, risks, delta = 0.1)
  expect_equal(rows$bound[6:10], vapply(risks, compute_bound, 0, x = x[, "b"], delta = 0.01))
  expect_identical(rows$method, rep("direct()", 10))
  expect_identical(rows$bound[[8]], sort(x[, "b"])[[qbinom(0.99, 300, 0.9) + 1]])
})

test_that("two-sided limits give each side half of delta", {
  compute_ci <- function(x, risk) {
    as.data.frame(risk_ci(x, risk, support = c(0, 1), method = direct()))
  }
  binary <- compute_ci(rep(0:1, c(193, 7)), expected_loss())
  expect_just_above(c(-binary$lower, binary$upper), binom.test(7, 200)$conf.int * c(-1, 1))

  x <- 1:200 / 201
  tail <- compute_ci(x, cvar(0.9))
  expect_identical(tail$upper, compute_bound(x, cvar(0.9), delta = 0.025))
  expect_lt(tail$lower, tail$estimate)
  expect_equal(tail$lower, compute_bound(x, var_interval(0, 0.1), delta = 0.025, better = "higher"))
})

# P-values -----------------------------------------------------------------------------------------

test_that("the mean's p-value is the tail of the Dirichlet average, rounded up", {
  withr::local_seed(5)
  for (x in Map(function(shape, n) shape(n), loss_generators, rep(c(40, 400), each = 7))) {
    targets <- mean(x) + (1 - mean(x)) * c(-0.02, 0, 0.01, 0.1, 0.3, 0.6)
    p_values <- vapply(targets, function(target) compute_p_value(x, expected_loss(), target), 0)
    expect_just_above(p_values / vapply(targets, compute_spline_tail, 0, x = x), 1, 1e-8)
  }
  expect_equal(compute_p_value(rep(0:1, c(193, 7)), expected_loss(), 0.08), pbinom(7, 200, 0.08))
  expect_equal(compute_p_value(1:100 / 101, value_at_risk(0.9), 0.955), pbinom(4, 100, 0.1))
})

test_that("a p-value on few losses is above its exact value, even where that underflows", {
  # With no loss above the target, the tail is a ratio of two products that doubles hold exactly.
  for (n in 2:15) {
    x <- rep_len(c(1, 3, 2) / 8, n)
    ratio <- compute_p_value(x, expected_loss(), 5 / 8) / (3^n / prod(8 - 8 * x))
    expect_just_above(ratio, 1 + 2 * .Machine$double.eps, 1e-13)
  }
  expect_gt(compute_p_value(1:60 / 100, expected_loss(), 1 - 1e-12), 0)
})

test_that("constant losses have their p-value at every size", {
  expect_close(compute_p_value(logical(49), expected_loss(), 0.5), 0.5^49, 1e-8)
  sizes <- 1:2000
  compute_p_values <- function(risk, target, n) {
    compute_p_value(numeric(length(n)), risk, target, counts = n, group = n)
  }
  for (target in c(0.1, 0.25, 0.5)) {
    n <- sizes[(1 - target)^sizes > 1e-300]
    expect_close(compute_p_values(expected_loss(), target, n), (1 - target)^n, 1e-8)
  }
  # No valid p-value is below the probability of observing only zeros when 5% of losses are 1.
  n <- seq(100, 2000, by = 20)
  actual <- compute_p_values(cvar(0.9), 0.5, n)
  expect_gte(min(actual / 0.95^n), 1)
  expect_lt(max(actual), 0.05)
})

test_that("CVaR's p-value agrees with its bound where some rates are below 1e-200", {
  analysis <- set_alpha(new_analysis_spec(list(cvar(0.9423525)), direct(), 0.05, NULL), 1e-25, NULL)
  analysis <- modify_spec(analysis, targets = 0.99)
  actual <- compute_limits(make_example_sample(value = 0, count = 1010), analysis, NULL)
  expect_lt(actual$upper, 0.99)
  expect_lt(actual$p_value, 0.5e-25)
})

test_that("CVaR's p-value is the least total rate at which every count meets the target", {
  withr::local_seed(6)
  for (setting in list(c(120, 0.8), c(500, 0.5))) {
    beta <- setting[[2]]
    compute_rates <- make_rate_function(setting[[1]], beta, 0.05)
    bound_critical <- calibrate_critical(compute_rates, beta, 0.05)
    rates <- function(critical) compute_rates(critical, bound_critical)
    for (shape in loss_generators[c("uniform", "skewed", "constant", "outlier")]) {
      x <- shape(setting[[1]])
      for (delta in c(0.3, 0.03, 1e-7)) {
        target <- compute_bound(x, cvar(beta), delta = delta)
        tails <- compute_spline_tails(x, target)
        critical <- bisect_critical(function(critical) all(tails <= rates(critical)))[[2]]
        ratio <- compute_p_value(x, cvar(beta), target) / sum_rates(rates(critical), beta)
        expect_just_above(ratio, 1 + 1e-7, 1e-5)
      }
    }
  }
})

test_that("CVaR's p-value falls far below delta, but not below the sample's probability", {
  for (n in c(300, 1e7)) {
    actual <- compute_p_value(0, cvar(0.9), 25 / (0.1 * n), counts = n)
    expect_lt(actual, 1e-10)
    expect_gte(actual, (1 - 25 / n)^n)
  }
})

test_that("p-values fall as the target rises, and cross delta at the bound", {
  withr::local_seed(7)
  x <- rbeta(200, 2, 5)
  for (risk in list(expected_loss(), cvar(0.9))) {
    bound <- compute_bound(x, risk)
    targets <- c(0, bound + c(-0.05, -0.01, -1e-12, 0, 0.01, 0.05), 1)
    p_values <- vapply(targets, function(target) compute_p_value(x, risk, target), 0)
    expect_false(is.unsorted(rev(p_values)))
    expect_identical(p_values <= 0.05, targets >= bound)
    expect_equal(p_values[c(1, 4, 5, 8)], c(1, 0.05, 0.05, 0), tolerance = 1e-5)
    expect_equal(compute_p_value(1 - x, risk, 1 - targets[[6]], better = "higher"), p_values[[6]])
  }
  expect_identical(compute_p_value(x, cvar(0.9), 100, support = c(0, Inf)), 1)
})

# Coverage -----------------------------------------------------------------------------------------

test_that("exact coverage holds on three-point distributions", {
  grid <- expand.grid(top = c(0, 2^-(12:7), 1:60 / 100), middle = 0:100 / 100)
  grid <- grid[grid$top + grid$middle <= 1, ]
  for (setting in list(c(2, 0, 0.3), c(12, 0, 0.05), c(7, 0.5, 0.1), c(25, 0.7, 0.05))) {
    n <- setting[[1]]
    beta <- setting[[2]]
    delta <- setting[[3]]
    risk <- if (beta == 0) expected_loss() else cvar(beta)
    weight <- function(mass) pmin(1, mass / (1 - beta))
    truth <- 0.6 * weight(grid$top) + 0.4 * weight(grid$top + grid$middle)
    error_probability <- 0
    for (top_count in 0:n) {
      for (middle_count in 0:(n - top_count)) {
        counts <- c(n - top_count - middle_count, middle_count, top_count)
        bound <- compute_bound(c(0, 0.4, 1), risk, counts = counts, delta = delta)
        probability <- dbinom(top_count, n, grid$top) *
          dbinom(middle_count, n - top_count, pmin(1, grid$middle / (1 - grid$top)))
        error_probability <- error_probability + probability * (bound < truth)
      }
    }
    expect_lte(max(error_probability), delta)
    expect_gt(max(error_probability), delta / 2)
  }
})
