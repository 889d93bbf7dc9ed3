# Reference implementation, on a support with maximum 1 --------------------------------------------

# Simultaneous confidence intervals [`low`, `high`] at error rate `alpha` for the CDF at each block
# of ranks, preceded by one for rank 0. `first_ranks` holds the first rank of each block.
compute_cdf_intervals <- function(n, alpha) {
  first_ranks <- 1
  while ((last <- first_ranks[[length(first_ranks)]]) < n) {
    first_ranks <- c(first_ranks, last + max(1, floor(min(last, n - last)^0.75 / 32)))
  }
  critical <- alpha / (2 * length(first_ranks))
  if (n <= 1e5) {
    critical <- invert_statistic(berk_jones(), n, delta = alpha, sides = 2)$critical_value
  }
  list(
    first_ranks = first_ranks, low = c(0, qbeta(critical, first_ranks, n + 1 - first_ranks)),
    high = c(qbeta(critical, first_ranks, n + 1 - first_ranks, lower.tail = FALSE), 1)
  )
}

# The intercept and negated slope of a line that is at least `weight_above` on [`left`, `right`],
# and at most 1 at the level `anchor`. `weight_above(p)` is the risk's weight on the levels above p.
fit_majorant <- function(left, right, anchor, weight_above) {
  levels <- seq(left, right, length.out = 41)
  slope <- (weight_above(left) - weight_above(right)) / (right - left)
  intercept <- max(weight_above(levels) + slope * levels)
  if (anchor >= left) {
    return(c(1, 0))
  }
  if (intercept - slope * anchor > 1) {
    slope <- max(0, min((1 - intercept + slope * levels) / (levels - anchor)))
    intercept <- 1 + slope * anchor
  }
  c(intercept, slope)
}

# The tangent bound for sorted losses `x`. For bins, `lower_endpoints` are their lower edges.
compute_reference_bound <- function(x, weight_above, delta = 0.05, counts = rep(1, length(x)),
                                    lower_endpoints = x) {
  n <- sum(counts)
  intervals <- compute_cdf_intervals(n, delta / 20)
  right <- intervals$first_ranks / n
  left <- c(0, right[-length(right)])
  anchors <- intervals$low[findInterval(left, intervals$high, left.open = TRUE) + 1]
  lines <- mapply(fit_majorant, left, right, anchors, MoreArgs = list(weight_above = weight_above))
  evaluate_chord <- function(j, d) {
    endpoints <- c(intervals$low[[j]], intervals$high[[j]])
    overlaps <- right >= endpoints[[1]] & left <= endpoints[[2]]
    heights <- vapply(
      endpoints, function(end) max(lines[1, overlaps] - lines[2, overlaps] * end), 0
    )
    heights[[1]] + diff(heights) * (d - endpoints[[1]]) / diff(endpoints)
  }
  compute_correction <- function(j) {
    d <- c(intervals$low[intervals$low >= intervals$low[[j]]], 1)
    d <- unique(pmin(d, intervals$high[[j]]))
    later <- seq(j, length(intervals$low))
    max(
      vapply(
        later,
        function(k) max(evaluate_chord(k, pmax(d, intervals$low[[k]])) - evaluate_chord(j, d)), 0
      )
    )
  }
  blocks <- findInterval(cumsum(counts), intervals$first_ranks) + 1
  gaps <- diff(c(x, 1))
  bin_widths <- c(x[-1] - lower_endpoints[-1], 0)
  endpoints <- vapply(blocks, evaluate_chord, numeric(2), 0:1)
  transformed <- cumsum(c(0, gaps * (endpoints[1, ] - endpoints[2, ])))
  gaffke <- risk_bound(transformed[seq_along(x)], expected_loss(),
    counts = counts, delta = 0.9 * delta, support = c(0, max(transformed) + 1e-300),
    method = direct()
  )$bound
  bin_correction <- sum(
    bin_widths[bin_widths > 0] * vapply(blocks[bin_widths > 0], compute_correction, 0)
  )
  band_bound <- sum(gaps * weight_above(intervals$low[blocks]))
  x[[1]] + min(sum(gaps * endpoints[2, ]) + bin_correction + gaffke, band_bound)
}

weight_cases <- list(
  rising = list(risk = weighted_risk(function(p) 2 * p), weight_above = function(p) 1 - p^2),
  falling = list(risk = weighted_risk(function(p) 2 - 2 * p), weight_above = function(p) (1 - p)^2),
  hump = list(
    risk = weighted_risk(function(p) dbeta(p, 9, 3)), weight_above = function(p) 1 - pbeta(p, 9, 3)
  ),
  unbounded = list(
    risk = weighted_risk(cumulative = function(p) 1 - sqrt(1 - p)),
    weight_above = function(p) sqrt(1 - p)
  ),
  truncated = list(
    risk = weighted_risk(function(p) 8 * (p - 0.25), 0.25, 0.75),
    weight_above = function(p) 1 - 4 * (pmin(pmax(p, 0.25), 0.75) - 0.25)^2
  ),
  step = list(
    risk = weighted_risk(function(p) ifelse(p < 0.5, 0.2, 1.8), breaks = 0.5),
    weight_above = function(p) pmin(1 - 0.2 * p, 1.8 * (1 - p))
  )
)
linear_risk <- weight_cases$rising$risk

compute_bound <- function(x, risk, ..., support = c(0, 1)) {
  risk_bound(x, risk, ..., support = support, method = direct())$bound
}

# A bound at error rate `delta` for each column of `counts`, the frequencies of `values`.
bound_count_columns <- function(values, counts, risk, delta) {
  spec <- new_bound_spec(risk, "direct()", new_bound_method("tangent", delta))
  samples <- new_counted_samples(
    rep(values, ncol(counts)), as.double(counts), new_scale(c(0, 1)),
    rep(length(values), ncol(counts))
  )
  analyse_samples(samples, list(spec), NULL, NULL)$upper
}

compute_true_risk <- function(values, probabilities, weight_above) {
  values[[1]] + sum(diff(values) * weight_above(cumsum(probabilities)[-length(probabilities)]))
}

# Values -------------------------------------------------------------------------------------------

test_that("the bound matches the reference implementation, and is never below it", {
  withr::local_seed(1)
  for (name in names(weight_cases)) {
    weight <- weight_cases[[name]]
    for (n in c(1, 4, 60, 1200)) {
      x <- sort(round(rbeta(n, 2, 3), 2))
      excess <- compute_bound(x, weight$risk) - compute_reference_bound(x, weight$weight_above)
      expect_gte(excess, -1e-11, label = paste(name, n))
      # A line may exceed `weight_above` by that function's curvature over one cell.
      expect_lt(excess, if (name %in% c("hump", "unbounded")) 1e-3 else 1 / n^2, paste(name, n))
    }
  }
})

test_that("counts give the bound of the repeated rows, up to n = 1e12", {
  x <- c(0.1, 0.3, 0.8)
  expect_identical(
    compute_bound(x, linear_risk, counts = c(50, 30, 9)),
    compute_bound(rep(x, c(50, 30, 9)), linear_risk)
  )
  probabilities <- c(0.6, 0.3, 0.1)
  excess <- compute_bound(x, linear_risk, counts = 2e5 * probabilities) -
    compute_reference_bound(x, weight_cases$rising$weight_above, counts = 2e5 * probabilities)
  expect_true(excess >= 0 && excess < 1e-9)

  transformed <- c(0, cumsum(diff(x) * 2 * cumsum(probabilities)[1:2]))
  deviation <- sqrt(sum(probabilities * transformed^2) - sum(probabilities * transformed)^2)
  margin <- compute_bound(x, linear_risk, counts = 1e12 * probabilities) -
    compute_true_risk(x, probabilities, weight_cases$rising$weight_above)
  expect_close(margin, qnorm(1 - 0.045) * deviation / 1e6, 0.005)
})

test_that("a lower limit is the upper limit of the mirrored weight", {
  x <- sort(qbeta(1:200 / 201, 2, 5))
  for (name in c("rising", "truncated", "step")) {
    weight <- weight_cases[[name]]
    limits <- risk_ci(x, weight$risk, delta = 0.1, support = c(0, 1), method = direct())
    mirrored <- compute_reference_bound(rev(1 - x), function(p) 1 - weight$weight_above(1 - p))
    shortfall <- 1 - mirrored - limits$lower
    expect_true(shortfall >= -1e-11 && shortfall < 1e-5, info = name)
    expect_identical(limits$upper, compute_bound(x, weight$risk))
  }
})

test_that("binning widens the bound by the uncertainty of the losses within each bin", {
  edges <- c(0.2, 0.3, 0.6, 0.9)
  counts <- c(60, 20, 15, 5)
  for (weight in weight_cases[c("rising", "step")]) {
    binned <- compute_bound(edges, weight$risk, counts = buckets(counts, FALSE))
    expected <- compute_reference_bound(
      edges, weight$weight_above, counts = counts, lower_endpoints = c(0, edges[-4])
    )
    expect_true(binned >= expected && binned < expected + 1e-5)
  }
  expect_gt(
    compute_bound(edges, linear_risk, counts = buckets(counts, FALSE)),
    compute_bound(edges, linear_risk, counts = counts)
  )
})

test_that("the weight table's error widens both limits", {
  x <- 1:2000 / 2001
  inexact_risk <- linear_risk
  inexact_risk$table$errors[] <- 1e-3
  compute_ci <- function(risk) {
    limits <- risk_ci(x, risk, support = c(0, 1), method = direct())
    c(-limits$lower, limits$upper)
  }
  expect_close(compute_ci(inexact_risk) - compute_ci(linear_risk), c(1e-3, 1e-3), 0.2)
})

test_that("only the support's maximum matters, on any scale", {
  x <- qbeta(1:300 / 301, 2, 5)
  bound <- compute_bound(x, linear_risk)
  expect_identical(compute_bound(x, linear_risk, support = c(-Inf, 1)), bound)
  wide <- compute_bound((2 * x - 1) * 1e308, linear_risk, support = c(-1e308, 1e308))
  expect_close(wide, (2 * bound - 1) * 1e308)
  expect_close(compute_bound(x * 1e-200, linear_risk, support = c(0, 1e-200)), bound * 1e-200)
  expect_identical(compute_bound(rep(1, 50), linear_risk), 1)
})

test_that("losses of -Inf give -Inf only if their levels certainly have positive weight", {
  x <- c(rep(-Inf, 20), 1:380 / 400)
  expect_identical(compute_bound(x, linear_risk, support = c(-Inf, 1)), -Inf)
  risk <- weight_cases$truncated$risk
  expect_close(compute_bound(x, risk, support = c(-Inf, 1)), compute_bound(pmax(x, 1 / 400), risk))
})

test_that("without a finite support endpoint, direct() uses the band and reports that method", {
  x <- 1:500 / 501
  risk <- weight_cases$truncated$risk
  band <- berk_jones(0.25, 0.75)
  expect_identical(
    tabulate_bounds(x, risk, method = direct()), tabulate_bounds(x, risk, method = band)
  )
  compute_ci <- function(method, support) {
    as.data.frame(risk_ci(x, risk, support = support, method = method))
  }
  expect_identical(compute_ci(direct(), c(-Inf, 1)), compute_ci(band, c(-Inf, 1)))
  expect_identical(compute_ci(direct(), c(0, 1))$method, "direct()")
  scores <- tabulate_bounds(x, risk, support = c(0, Inf), better = "higher", method = direct())
  expect_identical(scores$method, "direct()")
})

test_that("a p-value is delta at the bound, and has the band's alpha as its minimum", {
  x <- qbeta(1:400 / 401, 2, 5)
  compute_p_value <- function(target) {
    as.data.frame(certify(x, linear_risk, target, support = c(0, 1), method = direct()))$p_value
  }
  bound <- compute_bound(x, linear_risk)
  expect_close(vapply(bound + c(-1e-7, 1e-7), compute_p_value, 0), c(0.05, 0.05), 1e-4)
  expect_close(vapply(c(0, 0.9), compute_p_value, 0), c(1, 0.05 / 20))
  expect_true(all(diff(vapply(bound + -2:2 / 200, compute_p_value, 0)) < 0))
})

# Coverage -----------------------------------------------------------------------------------------

test_that("on two points, no mixture fails with probability above delta", {
  for (weight in weight_cases) {
    for (n in c(3, 40, 600)) {
      for (delta in c(0.01, 0.3)) {
        bounds <- bound_count_columns(c(0, 1), rbind(n:0, 0:n), weight$risk, delta)
        error_probabilities <- vapply(1:399 / 400, function(probability) {
          sum(dbinom(0:n, n, probability)[bounds < weight$weight_above(1 - probability)])
        }, 0)
        expect_lte(max(error_probabilities), delta)
      }
    }
  }
})

test_that("on three points, no mixture fails with probability above delta", {
  enumerate_counts <- function(n) {
    pairs <- t(subset(expand.grid(a = 0:n, b = 0:n), a + b <= n))
    rbind(pairs, n - colSums(pairs))
  }
  n <- 40
  counts <- enumerate_counts(n)
  distributions <- (enumerate_counts(24) + 0.01) / 24.03
  probabilities <- exp(
    crossprod(counts, log(distributions)) + lfactorial(n) - colSums(lfactorial(counts))
  )
  for (weight in weight_cases) {
    for (values in list(c(0, 0.2, 1), c(0, 0.8, 0.9))) {
      bounds <- bound_count_columns(values, counts, weight$risk, 0.2)
      truths <- apply(
        distributions, 2, compute_true_risk, values = values, weight_above = weight$weight_above
      )
      expect_lte(max(colSums(probabilities * outer(bounds, truths, `<`))), 0.2)
    }
  }
})

test_that("the bound covers distributions with atoms and gaps, and is nearly exact for large n", {
  withr::local_seed(2)
  values <- c(0, 1:10 / 50, 0.6, 80:89 / 100)
  probabilities <- c(0.25, rep(0.025, 10), 0.25, rep(0.025, 10))
  for (name in names(weight_cases)) {
    weight <- weight_cases[[name]]
    for (n in c(300, 1e8)) {
      bounds <- bound_count_columns(values, rmultinom(1000, n, probabilities), weight$risk, 0.2)
      is_missed <- bounds < compute_true_risk(values, probabilities, weight$weight_above)
      is_sharp <- n == 1e8 && name %in% c("rising", "falling", "hump")
      expect_rate(is_missed, if (is_sharp) 0.18 else 0.2, !is_sharp, paste(name, n))
    }
  }
})

# Minimum sample size ------------------------------------------------------------------------------

test_that("compute_weight_variation() is the total variation, weighted by sqrt(p * (1 - p))", {
  expect_close(compute_weight_variation(linear_risk), pi / 4, 1e-4)
  expect_close(compute_weight_variation(weight_cases$step$risk), 1.6 / 2, 1e-4)
})

test_that("at get_tangent_min_size(), the band's margin is over 90% of the tangent bound's", {
  for (weight in weight_cases) {
    n <- get_tangent_min_size(weight$risk, 0.05)
    x <- qbeta(seq_len(n) / (n + 1), 2, 5)
    compute_margin <- function(method) {
      rows <- tabulate_bounds(x, weight$risk, support = c(0, 1), method = method)
      rows$bound - rows$estimate
    }
    band <- berk_jones(weight$risk$from, weight$risk$to)
    expect_gt(compute_margin(band) / compute_margin(direct()), 0.9)
  }
})
