mean_risk <- expected_loss()
x <- 1:60 / 61
uneven_ids <- rep(1:20, rep(c(1, 5), 10))

# Clusters of 1 to 6 observations with a shared random effect.
clustered <- withr::with_seed(1, {
  id <- rep(1:300, sample(6, 300, TRUE))
  data.frame(id, loss = pnorm((rnorm(300)[id] + rnorm(length(id))) / sqrt(2)))
})

test_that("each id counts equally, and the result gives both counts", {
  rows <- tabulate_bounds(x, mean_risk, support = c(0, 1), id = uneven_ids)
  expect_equal(c(rows$estimate, rows$bound), c(0.4836065574, 0.6127099976), tolerance = 1e-9)
  expect_identical(rows[c("n", "n_ids")], data.frame(n = 60, n_ids = 20))
  expect_identical(names(rows)[[ncol(rows)]], "n_ids")
  expect_identical(risk_bound(x, value_at_risk(0.7), id = rep(1:30, 2))$bound, 49 / 61)
})

test_that("estimates weight each observation by the inverse of its cluster's size", {
  risks <- list(mean_risk, value_at_risk(0.5), cvar(0.8), weighted_risk(function(p) 2 * p), gini())
  expanded <- rep(x, rep(c(5, 1), 10)[uneven_ids])
  expect_equal(
    risk_ci(x, risks, support = 0:1, id = uneven_ids)$estimate,
    risk_ci(expanded, risks, support = 0:1)$estimate
  )
  expect_equal(cdf_bound(x, id = uneven_ids)$empirical, cdf_bound(expanded)$empirical)
})

test_that("a quantile's limits are the first losses at which Gaffke's test rejects", {
  few <- clustered[clustered$id <= 40, ]
  find_limit <- function(losses, level) {
    is_rejected <- function(q) {
      compute_spline_tail(c(tapply(losses > q, few$id, mean)), 1 - level) <= 0.025
    }
    Find(is_rejected, sort(losses))
  }
  for (level in c(0.3, 0.8)) {
    limits <- risk_ci(loss ~ 1, value_at_risk(level), data = few, id = id)
    expect_identical(limits$upper, find_limit(few$loss, level))
    expect_identical(limits$lower, -find_limit(-few$loss, 1 - level))
  }
})

test_that("limits are invariant to duplicates within an id, to row order and to the id's type", {
  risks <- list(mean_risk, value_at_risk(0.8), cvar(0.7), var_interval(0.2, 0.7), gini())
  compute_ci <- function(...) {
    as.data.frame(risk_ci(..., risk = risks, support = 0:1))[c("lower", "upper")]
  }
  expect_equal(compute_ci(rep(x, 3), id = rep(1:60, 3)), compute_ci(x, id = 1:60), tolerance = 1e-6)
  shuffled <- clustered[order(sin(seq_len(nrow(clustered)))), ]
  expected <- compute_ci(loss ~ 1, data = clustered, id = id)
  expect_equal(compute_ci(shuffled$loss, id = paste0("q", shuffled$id)), expected, tolerance = 1e-9)
  times <- rep_len(1:3, nrow(clustered))
  expect_equal(
    compute_ci(clustered$loss, id = clustered$id, counts = times),
    compute_ci(rep(clustered$loss, times), id = rep(clustered$id, times)),
    tolerance = 1e-9
  )
})

test_that("scores mirror losses, and samples keep their own ids", {
  risks <- list(mean_risk, cvar(0.7), weighted_risk(function(p) 2 * p))
  compute_bound <- function(...) risk_bound(..., risk = risks, data = clustered, id = id)
  losses <- compute_bound(loss ~ 1, support = 0:1, delta = 0.025)$bound
  expect_equal(
    compute_bound(-loss ~ 1, support = -1:0, better = "higher", delta = 0.025)$bound, -losses
  )
  expect_equal(compute_bound(cbind(a = loss, b = loss) ~ 1, support = 0:1)$bound, rep(losses, 2))
  expect_identical(
    compute_bound(loss ~ 1 | id > 100, support = 0:1)$n_ids, rep(c(100, 200), each = 3)
  )
})

test_that("per_id gives the bounds of one loss for each id, by any method", {
  for (per_id in c("mean", "worst")) {
    for (better in c("lower", "higher")) {
      reduce <- if (per_id == "mean") mean else if (better == "lower") max else min
      compute_bound <- function(...) {
        risk_bound(..., risk = cvar(0.8), support = 0:1, better = better, method = berk_jones())
      }
      reduced <- compute_bound(loss ~ 1, data = clustered, id = id, per_id = per_id)
      expect_equal(
        reduced$bound, compute_bound(c(tapply(clustered$loss, clustered$id, reduce)))$bound
      )
      expect_equal(c(reduced$n, reduced$n_ids), c(nrow(clustered), 300))
      expect_match(format(reduced), paste0("taking the ", per_id, ".* of each cluster .id"))
    }
  }
})

test_that("missing values are imputed or dropped before an id is reduced", {
  incomplete <- replace(x, c(1, 3), NA)
  compute_ci <- function(x, ...) risk_ci(x, mean_risk, support = 0:1, ...)
  for (per_id in c("rows", "mean", "worst")) {
    filled <- compute_ci(incomplete, id = uneven_ids, per_id = per_id, missing = "worst")
    expect_equal(
      filled$lower, compute_ci(replace(x, c(1, 3), 0), id = uneven_ids, per_id = per_id)$lower
    )
    expect_equal(
      filled$upper, compute_ci(replace(x, c(1, 3), 1), id = uneven_ids, per_id = per_id)$upper
    )
    dropped <- compute_ci(incomplete, id = uneven_ids, per_id = per_id, missing = "drop")
    expect_equal(
      dropped$upper, compute_ci(x[-c(1, 3)], id = uneven_ids[-c(1, 3)], per_id = per_id)$upper
    )
    expect_identical(dropped$n_ids, 19)
  }
})

test_that("a certificate agrees with its bound, for every risk", {
  risks <- list(
    mean_risk, value_at_risk(0.8), cvar(0.8), var_interval(0.2, 0.7),
    weighted_risk(function(p) 2 * p)
  )
  for (risk in risks) {
    run_verb <- function(verb, ...) {
      verb(loss ~ 1, risk, ..., data = clustered, id = id, support = 0:1)
    }
    bound <- run_verb(risk_bound)$bound
    expect_true(run_verb(certify, bound)$certified)
    expect_false(run_verb(certify, bound - 1e-6)$certified)
    p_value <- run_verb(certify, bound + 0.02)$p_value
    expect_lt(p_value, 0.04)
    expect_lte(run_verb(risk_bound, delta = p_value)$bound, bound + 0.021)
  }
})

test_that("a clustered band contains the empirical CDF, and can be reused for risks", {
  band <- cdf_bound(loss ~ 1, data = clustered, id = id, sides = 2, support = 0:1)
  expect_true(all(band$lower <= band$empirical & band$empirical <= band$upper))
  expect_lt(max(band$upper - band$lower), 0.25)
  # With 71 levels and two sides, each limit equals a pointwise bound at alpha = delta / 142.
  level <- sinpi(35 / 70 / 2)^2
  pointwise <- risk_bound(
    loss ~ 1, value_at_risk(level), data = clustered, id = id, delta = 0.05 / 142
  )
  expect_gte(quantile(band, level - 1e-9), pointwise$bound)
  expect_lt(quantile(band, level - 1e-9), pointwise$bound + 0.005)
  expect_identical(risk_bound(band, value_at_risk(0.9))$bound, unname(quantile(band, 0.9)))
  withr::local_pdf(NULL)
  expect_identical(plot(band), band)
})

test_that("output names the population, and notes count ids", {
  question <- uneven_ids
  bounds <- risk_bound(x, value_at_risk(0.9), id = question)
  expect_match(bounds$note, "Too few clusters.*: this method needs at least 29 clusters")
  expect_match(
    capture_print(bounds), "60 observations in 20 clusters.*clusters .question. are independent"
  )
  expect_match(
    format(risk_bound(x, mean_risk, support = 0:1, id = question)),
    "observations weighted so that each cluster .question. counts equally"
  )
  expect_match(
    capture_print(risk_bound(x ~ 1 | question, mean_risk, support = 0:1)), "pass them as `id`"
  )
})

test_that("unsupported methods and invalid ids are input errors", {
  expect_input_error(
    risk_bound(x, mean_risk, id = uneven_ids, method = berk_jones()), "independent", "per_id"
  )
  expect_input_error(cdf_bound(x, id = uneven_ids, method = kolmogorov_smirnov()), "independent")
  expect_input_error(risk_bound(x, mean_risk, per_id = "mean"), "needs an `id`")
  expect_input_error(
    risk_bound(x, mean_risk, id = replace(uneven_ids, 1:2, NA)), "id label is missing in 2 rows"
  )
  expect_input_error(risk_bound(x, mean_risk, id = 1:3), "each row")
  expect_input_error(risk_bound(1:2, mean_risk, id = 1:2, counts = buckets(1:2, TRUE)), "histogram")
})

test_that("an id's mean is correct when its sum overflows", {
  huge <- risk_ci(
    rep(c(1e308, 1e308, 0), 200), mean_risk, id = rep(1:200, each = 3), support = c(0, 1e308)
  )
  expect_equal(huge$estimate, 2 / 3 * 1e308)
  expect_lte(huge$lower, huge$estimate)
})

test_that("a grid's lower limit puts no weight on the support's minimum", {
  linear_risk <- weighted_risk(function(p) 2 * (p - 0.3) / 0.36, 0.3, 0.9)
  limits <- risk_ci(loss ~ 1, linear_risk, data = clustered, id = id, support = c(-1e18, 1e18))
  expect_gt(limits$lower, 0.5)
})

test_that("an `id` variable that is NULL is ignored, but a misspelt column is an error", {
  compute_bound <- function(id = NULL) tabulate_bounds(x, mean_risk, support = 0:1, id = id)
  expect_identical(compute_bound(), tabulate_bounds(x, mean_risk, support = 0:1))
  expect_input_error(risk_bound(x, mean_risk, id = clustered$typo), "clustered$typo", "NULL")
})

test_that("delta is divided among risks, and among declared groups including empty ones", {
  compute_bound <- function(risk, ...) {
    risk_bound(x, risk, support = 0:1, id = uneven_ids, ...)$bound
  }
  linear_risk <- weighted_risk(function(p) 2 * p)
  expect_identical(
    compute_bound(list(mean_risk, linear_risk, linear_risk), delta = 0.1),
    c(compute_bound(mean_risk), rep(compute_bound(linear_risk), 2))
  )
  expect_identical(
    compute_bound(mean_risk, group = factor(rep("a", 60), c("a", "b")), delta = 0.1)[[1]],
    compute_bound(mean_risk)
  )
})

test_that("a clustered quantile test equals the mean test on the ids' exceedance proportions", {
  withr::local_seed(4)
  id <- rep(1:400, sample(4, 400, TRUE))
  x <- runif(length(id))
  proportions <- c(tapply(x > 0.55, id, mean))
  expect_equal(
    certify(x, value_at_risk(0.5), 0.55, id = id)$p_value,
    certify(proportions, expected_loss(), 0.5, support = 0:1, method = direct())$p_value,
    tolerance = 1e-6
  )
})
