mean_risk <- expected_loss()
x <- 1:60 / 61
w <- rep(c(1, 3), 30)
risks <- list(mean_risk, value_at_risk(0.6), cvar(0.5), weighted_risk(function(p) 2 * p), gini())
tabulate_ci <- function(..., risk = risks) {
  as.data.frame(risk_ci(..., risk = risk, support = 0:1))[c("estimate", "lower", "upper")]
}

test_that("the weighted mean has its known bounds, and its effective size", {
  rows <- tabulate_bounds(x, mean_risk, support = 0:1, weights = w, max_weight = 3)
  expect_equal(c(rows$estimate, rows$bound), c(weighted.mean(x, w), 0.5837588026), tolerance = 1e-9)
  expect_equal(rows[ncol(rows)], data.frame(n_effective = 48))
  compute_bound <- function(...) risk_bound(x, mean_risk, support = 0:1, ...)$bound
  expect_equal(compute_bound(weights = w, max_weight = 6), 0.600638972, tolerance = 1e-9)
  id <- rep(1:20, rep(c(1, 5), 10))
  expect_equal(compute_bound(id = id, weights = 1, max_weight = 5), 0.6618897012, tolerance = 1e-9)
})

test_that("a weighted quantile's bound is the first loss at which Gaffke's test rejects", {
  is_rejected <- function(q) compute_spline_tail(w * ((x > q) - 0.4) / (3 * 0.6), 0) <= 0.05
  bound <- risk_bound(x, value_at_risk(0.6), weights = w, max_weight = 3)$bound
  expect_identical(bound, Find(is_rejected, x))
})

test_that("estimates are weighted, and scale, zeros, order and counts change nothing", {
  expected <- tabulate_ci(x, weights = w, max_weight = 4)
  expect_equal(expected$estimate, tabulate_ci(rep(x, w))$estimate)
  expect_equal(tabulate_ci(x, weights = w * 1e-7, max_weight = 4e-7), expected)
  expect_equal(tabulate_ci(c(1, rev(x)), weights = c(0, rev(w)), max_weight = 4), expected)
  expect_equal(
    tabulate_ci(x, weights = w, max_weight = 4, counts = rep(2, 60)),
    tabulate_ci(c(x, x), weights = c(w, w), max_weight = 4),
    tolerance = 1e-4
  )
  band <- cdf_bound(x, weights = w, max_weight = 4)
  expect_equal(band$empirical, cumsum(w) / sum(w))
})

test_that("weights equal to max_weight give the bounds of singleton clusters", {
  expect_equal(
    tabulate_ci(x, weights = 2, max_weight = 2), tabulate_ci(x, id = 1:60), tolerance = 1e-4
  )
})

test_that("per_id reduces with the weights, and gives an id their total", {
  id <- rep(1:30, each = 2)
  means <- c(rowsum(x * w, id)) / 4
  expect_equal(
    tabulate_ci(x, id = id, per_id = "mean", weights = w, max_weight = 5),
    tabulate_ci(means, weights = 4, max_weight = 5)
  )
})

test_that("pooling weights gives a bound no lower than the unpooled one, and barely higher", {
  withr::local_seed(1)
  losses <- rbeta(6e4, 2, 5)
  weights <- runif(6e4, 0.1, 2)
  compute_bound <- function(...) {
    risk_bound(losses, list(value_at_risk(0.9), cvar(0.9)),
      weights = weights, max_weight = 2, support = 0:1, ...
    )
  }
  # Ids of one row are never pooled.
  unpooled <- compute_bound(id = seq_along(losses))
  margin <- unpooled$bound - unpooled$estimate
  relative_increase <- (compute_bound()$bound - unpooled$bound) / margin
  expect_gte(relative_increase[[1]], 0)
  expect_lt(max(abs(relative_increase)), 0.03)
})

test_that("coverage holds with a rare large weight that most samples do not contain", {
  # One row in 100 weighs 50 and has a loss of 1; the others weigh 1 and have none.
  n <- 100
  bounds <- vapply(0:8, function(k) {
    risk_bound(
      c(FALSE, TRUE), mean_risk,
      counts = c(n - k, k), weights = c(1, 50), max_weight = 50
    )$bound
  }, 0)
  for (p in c(0.001, 0.01, 0.029, 0.031, 0.05)) {
    expect_lte(sum(dbinom(0:8, n, p)[bounds < 50 * p / (50 * p + 1 - p)]), 0.05)
  }
  expect_equal(bounds[[1]], 50 / (50 + 1 / (0.05^(-1 / n) - 1)), tolerance = 1e-8)
})

test_that("output says that the rows are weighted, and when max_weight is loose", {
  print_bound <- function(max_weight) {
    capture_print(risk_bound(x, mean_risk, support = 0:1, weights = w, max_weight = max_weight))
  }
  expect_match(
    print_bound(3), "in the weighted population.*60 observations .effective size 48.*exceed 3"
  )
  expect_false(grepl("Much of the margin", print_bound(3.5)))
  expect_match(print_bound(50), "margin of error allows for a weight of 50 .* largest seen is 3")
})

test_that("invalid weights are input errors", {
  compute_bound <- function(...) risk_bound(x, mean_risk, ...)
  expect_input_error(compute_bound(weights = w), "together")
  expect_input_error(compute_bound(max_weight = 3), "together")
  expect_input_error(compute_bound(weights = w, max_weight = Inf), "finite")
  expect_input_error(compute_bound(weights = w, max_weight = 2), "is 3", "position 2")
  expect_input_error(compute_bound(weights = -w, max_weight = 3), "is -1")
  expect_input_error(
    compute_bound(weights = replace(w, 5, NA), max_weight = 3), "is NA", "position 5"
  )
  expect_input_error(compute_bound(weights = 0, max_weight = 3), "all 0")
  expect_input_error(
    compute_bound(weights = w, max_weight = 3, id = rep(1:30, each = 2)), "weigh 4"
  )
  expect_input_error(
    compute_bound(weights = w, max_weight = 3, method = berk_jones()), "equal weight"
  )
  expect_input_error(compute_bound(counts = w / 2), "`weights`")
  expect_input_error(
    risk_bound(x, mean_risk, weights = w, max_weight = max(w)), "from the same rows"
  )
  table <- data.frame(x, w = w + 0)
  expect_input_error(
    risk_bound(x ~ 1, mean_risk, data = table, weights = w, max_weight = max(table$w)),
    "computed from"
  )
  con <- local_database()
  lazy <- copy_to_database(con, table)
  expect_input_error(
    risk_bound(x ~ 1, mean_risk, data = lazy, weights = w, max_weight = 3), "`mix`", "collect"
  )
})

test_that("a large group of subnormal weights has a vacuous bound", {
  is_light <- rep(c(TRUE, FALSE), c(60000, 100))
  bounds <- risk_bound(seq_along(is_light) / 1e5, value_at_risk(0.5),
    support = 0:1, group = is_light, weights = ifelse(is_light, 513 * 2^-1074, 1), max_weight = 1
  )
  expect_identical(bounds$bound[[2]], 1)
})
