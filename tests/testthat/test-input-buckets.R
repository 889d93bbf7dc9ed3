v <- value_at_risk(0.9)
edges <- c(0.1, 0.25, 0.5, 1, Inf)
totals <- c(700, 920, 985, 999, 1000)
bucket_counts <- diff(c(0, totals))

test_that("cumulative counts, in any order and as text, give the bound of the upper edges", {
  expected <- tabulate_bounds(rep(edges, bucket_counts), v)
  expect_identical(c(expected$n, expected$bound), c(1000, 0.25))
  scrape <- data.frame(le = c("0.1", "0.25", "0.5", "1.0", "+Inf"), totals)[c(5, 2, 4, 1, 3), ]
  expect_identical(tabulate_bounds(edges, v, counts = buckets(totals, cumulative = TRUE)), expected)
  expect_identical(
    tabulate_bounds(edges, v, counts = buckets(bucket_counts, cumulative = FALSE)), expected
  )
  expect_identical(
    tabulate_bounds(le ~ 1, v, data = scrape, counts = buckets(totals, TRUE)), expected
  )
  expect_identical(
    tabulate_bounds(factor(le) ~ 1, v, data = scrape, counts = buckets(totals, TRUE)), expected
  )
  index <- c(1:5, 4, 4)
  expect_identical(
    tabulate_bounds(edges[index], v, counts = buckets(totals[index], TRUE)), expected
  )
})

test_that("each sample has its own totals and edges", {
  long <- data.frame(le = c(edges, 1, 2), n = c(totals, 10, 400), site = rep(c("a", "b"), c(5, 2)))
  limits <- risk_ci(le ~ site, v, data = long, counts = buckets(n, TRUE))
  expect_identical(c(limits$n, limits$lower, limits$upper), c(1000, 400, 0.1, 1, 0.5, 2))
  wide <- risk_bound(edges, v, counts = buckets(cbind(a = totals, b = 2 * totals), TRUE))
  expect_identical(as.data.frame(wide)[c(1, 4)], data.frame(predictor = c("a", "b"), n = 1:2 * 1e3))
})

test_that("upper limits use upper edges and lower limits lower ones, for losses and scores", {
  risks <- list(expected_loss(), cvar(0.5), value_at_risk(0.8))
  # The empty bucket still gives the next one its lower edge.
  counts <- c(300, 0, 500, 150, 50)
  for (better in c("lower", "higher")) {
    for (method in list(berk_jones(), direct())) {
      get_limits <- function(...) {
        risk_ci(..., risks, support = c(0, 5), better = better, method = method)
      }
      limits <- get_limits(edges, counts = buckets(counts, FALSE))
      excess <- c(
        limits$upper - get_limits(rep(c(edges[-5], 5), counts))$upper,
        get_limits(rep(c(0, edges[-5]), counts))$lower - limits$lower
      )
      # Only the direct limit on CVaR's good side is searched for, to within 1% of its margin.
      is_searched <- method$kind == "direct" & seq_along(excess) == if (better == "lower") 5 else 2
      tolerance <- ifelse(is_searched, 0.01 * (limits$upper - limits$lower)[[2]], 1e-9)
      expect_true(all(abs(excess) < tolerance))
    }
  }
  median <- value_at_risk(0.5)
  scores <- risk_bound(edges, median, counts = buckets(counts, FALSE), better = "higher")
  expect_identical(scores$bound, 0.25)
})

test_that("a band's limits at an edge allow for the next bucket's cases to equal that edge", {
  band <- as.data.frame(cdf_bound(edges, counts = buckets(totals, TRUE), sides = 2))
  exact <- as.data.frame(cdf_bound(rep(edges, bucket_counts), sides = 2))
  expect_identical(band, transform(exact, upper = c(upper[-1], 1)))
  # A score equal to an edge lies in the bucket below it.
  scores <- cdf_bound(1:2, counts = buckets(c(50, 50), FALSE), sides = 2, better = "higher")
  expect_identical(scores$upper, c(1, 1))
})

test_that("input that is not one valid histogram is an error", {
  get_bound <- function(x, ...) risk_bound(x, v, counts = buckets(...))
  expect_input_error(buckets(totals), "`cumulative` is missing")
  expect_input_error(buckets(totals, NA), "TRUE or FALSE")
  expect_input_error(get_bound(edges, bucket_counts, TRUE), "cannot decrease", "0.25")
  expect_input_error(
    get_bound(c(edges, edges), c(totals, totals + 1), TRUE), "several cumulative counts"
  )
  expect_input_error(get_bound(c(1, 2, 2), 1:3, FALSE), "mix histograms")
  expect_input_error(get_bound(c("1", "sum"), 1:2, TRUE), "sum")
  expect_input_error(get_bound(c(1, NA), 1:2, TRUE), "missing edge")
  expect_input_error(get_bound(edges, totals / 7, TRUE), "whole numbers")
  expect_input_error(
    risk_bound(edges, v, counts = buckets(totals, TRUE), support = c(0, 0.5)), "outside"
  )
})

test_that("plain counts that look cumulative give a warning", {
  expect_counts_warning <- function(...) {
    expect_warning(risk_bound(...), "buckets", class = "riskbound_warning")
  }
  expect_counts_warning(edges, v, counts = totals)
  expect_counts_warning(rev(edges[-5]), v, counts = rev(totals[-5]))
  expect_counts_warning(edges, v, counts = rep(1000, 5))
  expect_silent(risk_bound(edges, v, counts = bucket_counts))
  expect_silent(risk_bound(1:5, v, counts = c(5, 10, 40, 100, 300)))
  expect_silent(risk_bound(1:50, v, counts = rep(2, 50)))
})

test_that("a histogram in a database gives the same bounds as in memory", {
  scrape <- data.frame(le = c("0.1", "0.25", "0.5", "1", "+Inf"), totals)
  con <- local_database()
  lazy <- copy_to_database(con, scrape)
  get_bounds <- function(data) {
    tabulate_bounds(le ~ 1, v, data = data, counts = buckets(totals, TRUE))
  }
  expect_identical(get_bounds(lazy), get_bounds(scrape))
})

test_that("an interval's bound covers any cases that the buckets could hold", {
  counts <- c(1190, 10, 500, 300)
  get_bound <- function(...) {
    risk_bound(..., risk = var_interval(0.6, 0.9), support = 0:1, method = direct())$bound
  }
  edges <- c(0.29, 0.3, 0.5, 0.7)
  interior_bound <- get_bound(c(0.01, edges[-1]), counts = counts)
  expect_gte(get_bound(edges, counts = buckets(counts, FALSE)), interior_bound)
})

test_that("limits hold whichever edge is closed, for losses and scores", {
  for (right in c(TRUE, FALSE)) {
    values <- rep(0:2 + right, c(100, 800, 100))
    histogram <- graphics::hist(values, breaks = 0:3, right = right, plot = FALSE)
    counts <- buckets(histogram$counts, FALSE)
    for (better in c("lower", "higher")) {
      for (method in list(NULL, anytime())) {
        band <- as.data.frame(cdf_bound(
          histogram$breaks[-1],
          counts = counts, sides = 2, better = better, method = method, support = c(0, 3)
        ))
        is_as_good <- if (better == "lower") `<=` else `>=`
        expected <- vapply(band$loss, function(loss) mean(is_as_good(values, loss)), 0)
        expect_true(all(band$lower <= expected & expected <= band$upper))
      }
      risks <- list(expected_loss(), value_at_risk(0.5), cvar(0.8))
      limits <- risk_ci(1:3, risks, counts = counts, better = better, support = c(0, 3))
      exact <- risk_ci(values, risks, better = better, support = c(0, 3))
      expect_true(all(limits$lower <= exact$estimate & exact$estimate <= limits$upper))
    }
  }
})

test_that("one edge with two spellings in one sample is an error", {
  spellings <- list(
    c("0.5", "1", "1.0", "+Inf"), c("0.5", "1", "Inf", "+Inf"), c("0.5", "1000", "1e3", "+Inf"),
    c("0.1", "0.3", "0.30000000000000004", "+Inf"), c("0.5", "1", " 1", "+Inf")
  )
  for (le in c(spellings, lapply(spellings, factor))) {
    for (cumulative in c(TRUE, FALSE)) {
      counts <- buckets(c(800, 1000, 1000, 2000), cumulative)
      expect_input_error(risk_ci(le, v, counts = counts), "spelled two ways")
      expect_input_error(
        risk_ci(le ~ 1, v, data = data.frame(le), counts = counts), "spelled two ways"
      )
    }
  }
  servers <- data.frame(le = c("1", "+Inf", "1.0", "Inf"), n = c(990, 1000), id = c(1, 1, 2, 2))
  for (formula in c(le ~ id, le ~ 1 | id)) {
    limits <- risk_ci(formula, v, data = servers, counts = buckets(n, TRUE))
    expect_identical(limits$upper, c(1, 1))
  }
})

test_that("a rounded edge that repeats with an increasing count is one bucket", {
  rounded <- c(0.100, 0.101, 0.101)
  cumulative_counts <- c(500, 900, 1000)
  for (better in c("lower", "higher")) {
    get_limits <- function(x, n) {
      as.data.frame(risk_ci(x, v, counts = buckets(n, TRUE), better = better))
    }
    expected <- get_limits(c(0.1, 0.101), c(500, 1000))
    for (index in list(1:3, 3:1, c(3, 1, 2), c(2, 1, 3), c(1, 1, 2, 3, 3))) {
      expect_identical(get_limits(rounded[index], cumulative_counts[index]), expected)
    }
    expect_identical(get_limits(sprintf("%.3f", rounded), cumulative_counts), expected)
    expect_identical(get_limits(c(rounded, Inf), c(cumulative_counts, 1000)), expected)
  }
})

test_that("stacked series are not read as rounded edges", {
  expect_stacked <- function(x, n) {
    expect_input_error(risk_bound(x, v, counts = buckets(n, TRUE)), "several cumulative counts")
  }
  # Each case has one sign of stacking: equal copies, Inf, sorted runs, or a decreasing count.
  expect_stacked(c(1, 1, 2, 2), c(10, 11, 20, 21))
  expect_stacked(c(0.5, 1, 1, Inf), c(800, 900, 1100, 2000))
  expect_stacked(c(1, 2, 3, 2, 3, 4), c(10, 20, 30, 25, 35, 40))
  expect_stacked(c(4, 3, 2, 3, 2, 1), c(40, 35, 25, 30, 20, 10))
  expect_stacked(c(1, 2, 2, 3), c(10, 20, 50, 30))
  expect_input_error(
    risk_bound(
      c(1, 2, 2, 1, 1, 2, 2), v,
      group = rep(c("a", "b"), 3:4), counts = buckets(c(5, 9, 10, 10, 11, 20, 21), TRUE)
    ),
    "The edge 1 has several"
  )
})
