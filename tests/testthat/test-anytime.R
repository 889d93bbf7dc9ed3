mean_risk <- expected_loss()

test_that("the bound on a mean is where the e-value reaches 1 / delta", {
  withr::local_seed(1)
  # The last sample has enough distinct values to be pooled.
  for (x in list(rep(0:1, c(90, 10)), runif(50), rbeta(5000, 2, 20))) {
    bound <- risk_bound(x, mean_risk, support = 0:1, method = anytime())
    compute_e_value <- function(mean) compute_betting_e_value(x - mean, 1 - mean)
    expect_gte(compute_e_value(bound$bound), 20)
    expect_lt(compute_e_value(bound$bound - 1e-3 * (bound$bound - bound$estimate)), 20)
    target <- bound$bound + 0.002
    p_value <- certify(x, mean_risk, target, support = 0:1, method = anytime())$p_value
    expect_gte(p_value * compute_e_value(target), 1)
    expect_lt(p_value * compute_e_value(target), 1.01)
  }
  huge <- risk_bound(c(FALSE, TRUE), mean_risk, counts = c(5e11, 5e11), method = anytime())$bound
  expect_gte(compute_betting_e_value(0:1 - huge, 1 - huge, 5e11), 20)
  expect_lt(huge, 0.5 + 5 * 0.5e-6)
})

test_that("the power series and the product of factors never inflate the e-value", {
  withr::local_seed(1)
  # At most 128 values are not binned, so only those two approximations apply. More are binned.
  for (size in c(21, 60, 128, 200, 3000)) {
    for (count in c(1, 7, 1e4)) {
      for (x in list(runif(size), 1 - runif(size)^8, c(-1e120, runif(size - 1)))) {
        target <- min(mean(x[-1]) + 2 * stats::sd(x[-1]) / sqrt(size * count), 0.999)
        result <- certify(x, mean_risk, target,
          support = c(-Inf, 1), counts = rep(count, size), method = anytime()
        )
        e_value <- compute_betting_e_value(x - target, 1 - target, count)
        expect_gte(result$p_value, min(1, 1 / e_value))
        if (x[[1]] >= 0) {
          expect_lte(result$p_value, (if (size > 128) 1.01 else 1 + 1e-5) / e_value)
        }
      }
    }
  }
})

test_that("a product of factors that overflows is replaced by a sum of logarithms", {
  x <- c(-6e9 - 1:28, 1)
  counts <- c(rep(8, 28), 1.59e11)
  result <- certify(x, mean_risk, 0, support = c(-Inf, 1), counts = counts, method = anytime())
  ratio <- result$p_value * compute_betting_e_value(x, 1, counts)
  expect_true(ratio >= 1 && ratio < 1.05)
})

test_that("small betting fractions do not inflate the e-value", {
  # Just above the sample mean, small betting fractions contribute nearly all of the e-value.
  samples <- new_counted_samples(c(0, 1), c(9e5, 1e5), new_scale(c(0, 1)))
  spec <- specify_reduction_bound(mean_risk, 0.5, 1L, c(0, 1), "betting")
  bound <- evaluate_bound_specs(samples, list(spec), NULL, NULL)$upper
  e_value <- compute_betting_e_value(0:1 - bound, 1 - bound, c(9e5, 1e5))
  expect_gte(e_value, 2)
  expect_lt(e_value, 2.001)
})

test_that("on 0/1 losses, the exact time-uniform error probability is at most delta", {
  max_size <- 150
  bounds <- lapply(seq_len(max_size), function(n) {
    # Each count of failures is a predictor, with alpha = 0.002.
    counts <- rbind(n:0, 0:n)
    risk_bound(matrix(c(FALSE, TRUE), 2, n + 1), mean_risk,
      counts = counts, method = anytime(), delta = 0.002 * (n + 1)
    )$bound
  })
  for (p in c(0.1, 0.3, 0.5, 0.9)) {
    survival <- 1
    for (n in seq_len(max_size)) {
      survival <- (c(survival * (1 - p), 0) + c(0, survival * p)) * (bounds[[n]] >= p)
    }
    expect_lte(1 - sum(survival), 0.002)
    expect_gt(1 - sum(survival), 0.0001)
  }
})

test_that("every risk has limits around its estimate, in every design", {
  x <- make_example_losses(800)$fair
  risks <- list(mean_risk, value_at_risk(0.8), cvar(0.8), weighted_risk(function(p) 2 * p), gini())
  designs <- list(list(), list(id = rep(1:400, 2)), list(weights = rep(1:2, 400), max_weight = 2))
  for (design in designs) {
    compute_ci <- function(...) do.call(risk_ci, c(list(x, risks, support = 0:1, ...), design))
    limits <- compute_ci(method = anytime())
    fixed <- compute_ci(method = direct())
    expect_true(all(limits$lower < fixed$lower & limits$upper > fixed$upper))
    expect_lt(max((limits$upper - limits$lower) / (fixed$upper - fixed$lower)), 3.5)
    expect_identical(unique(limits$method), "anytime()")
  }
  expect_match(format(limits), "anytime-valid")
})

test_that("a band's levels do not depend on the number of rows", {
  get_levels <- function(n) cdf_bound(seq_len(n), method = anytime())$lower
  steps <- asin(sqrt(c(get_levels(50), get_levels(3000)))) / pi * 512
  expect_equal(steps, round(steps))
  expect_gt(length(unique(steps)), 200)
})

test_that("predictors and groups must be declared, and keep their alpha when empty", {
  x <- rep(c(FALSE, TRUE), c(95, 5))
  site <- rep("a", 100)
  compute_bound <- function(...) risk_bound(..., risk = mean_risk, method = anytime())$bound
  expect_identical(
    compute_bound(x, group = factor(site, c("a", "b")))[[1]], compute_bound(x, delta = 0.025)
  )
  expect_identical(compute_bound(list(a = x, b = logical()))[[1]], compute_bound(x, delta = 0.025))
  get_p_value <- function(x) certify(x, mean_risk, 0.2, method = anytime())$p_adjusted[[1]]
  expect_equal(get_p_value(list(a = x, b = logical())), 2 * get_p_value(x))
  expect_input_error(compute_bound(x, group = site), "declared", "levels")
  expect_input_error(compute_bound(x ~ factor(site)), "declared")

  con <- local_database()
  lazy <- copy_to_database(con, data.frame(x = x + 0, site))
  expect_input_error(compute_bound(x > 0 ~ site, data = lazy), "declared")
  expect_equal(
    compute_bound(x > 0 ~ factor(site, c("a", "b")), data = lazy)[[1]],
    compute_bound(x, delta = 0.025)
  )
})

test_that("factor levels derived from the data do not count as declared", {
  x <- 1:100 / 100
  site <- rep(c("a", "b"), 50)
  compute_bound <- function(formula) risk_bound(formula, value_at_risk(0.5), method = anytime())
  expect_input_error(compute_bound(x ~ 1 | cut(x, 3)), "declared")
  expect_input_error(compute_bound(x ~ 1 | factor(site, sort(unique(site)))), "declared")
  expect_identical(compute_bound(x ~ 1 | cut(x, c(0, 0.3, 1)))$n, c(30, 70))
})

test_that("an empty predictor in `starts` keeps its alpha", {
  x <- list(a = rep(c(FALSE, TRUE), c(75, 25)), b = logical())
  run_fallback <- function(...) {
    certify(x, mean_risk, 0.4, method = anytime(), procedure = "fallback", ...)
  }
  expect_equal(run_fallback(starts = c("a", "b"))$p_adjusted[[1]], 2 * run_fallback()$p_value[[1]])
})

test_that("losses of extreme magnitude never lower the bound", {
  withr::local_seed(1)
  compute_bound <- function(x, support, ...) {
    risk_bound(x, mean_risk, support = support, method = anytime(), ...)$bound
  }
  y <- c(numeric(127), 1)
  offset_bound <- compute_bound(y + 4e15, 4e15 + c(0, 100), delta = 1e-12) - 4e15
  expect_gte(offset_bound, compute_bound(y, c(0, 100), delta = 1e-12))
  x <- runif(5000)
  expect_equal(
    compute_bound(x * 5e155, c(0, 1e170)), 5e155 * compute_bound(x, c(0, 2e14)), tolerance = 1e-6
  )
  expect_gte(compute_bound(x * 1e-310, c(0, 1e-310)), 1e-310 * compute_bound(x, 0:1))
})
