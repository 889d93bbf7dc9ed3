expect_calibrated <- function(band, delta, info = NULL) {
  crossing <- crossing_probability(band$levels, band$upper_levels)
  ratios <- c(crossing, band$crossing_probability) / delta
  testthat::expect(
    all(ratios <= 1 & ratios >= 1 - 1e-8) && !is.unsorted(band$levels),
    sprintf("Crossing probability / delta: %.12f computed, %.12f reported.", ratios[1], ratios[2]),
    info = info
  )
}

test_that("the reference critical values, ranks and levels are reproduced", {
  reference <- read.csv(test_path("fixtures", "critical-values.csv"))
  for (row in split(reference, seq_len(nrow(reference)))) {
    is_berk_jones <- row$statistic == "berk_jones"
    statistic <- if (is_berk_jones) berk_jones(row$from, row$to) else kolmogorov_smirnov()
    band <- invert_statistic(statistic, row$n, row$delta)
    info <- paste(format(statistic), row$n, row$delta)
    expect_equal(band$ranks, c(row$first_rank, row$last_rank), tolerance = 0, info = info)
    expect_close(
      c(band$critical_value, band$levels[band$ranks]),
      c(row$critical_value, row$first_level, row$last_level), 1e-7,
      info = info
    )
    expect_calibrated(band, row$delta, info)
  }
})

test_that("the crossing probability is never above delta, and within 1e-8 of it", {
  statistics <- list(berk_jones(), berk_jones(0.7), berk_jones(0.2, 0.6), berk_jones(0.5, 0.5))
  for (statistic in statistics) {
    for (n in c(1, 2, 9, 137, 2500)) {
      for (delta in c(0.5, 0.037, 1e-9, 1e-25)) {
        band <- invert_statistic(statistic, n, delta)
        expect_calibrated(band, delta, paste(format(statistic), n, delta))
      }
    }
  }
})

test_that("an independent recursion confirms calibration at the smallest deltas", {
  for (delta in c(1e-15, 1e-22, 1e-25)) {
    ratios <- sapply(2:40, function(n) {
      compute_one_sided_crossing(invert_statistic(berk_jones(), n, delta)$levels) / delta
    })
    expect_lte(max(ratios), 1)
    expect_gte(min(ratios), 1 - 1e-8)
  }
})

test_that("Kolmogorov-Smirnov levels are a constant distance below the ranks", {
  for (n in c(20, 137, 2500)) {
    for (delta in c(0.5, 0.037, 1e-9, 1e-20)) {
      band <- invert_statistic(kolmogorov_smirnov(), n, delta)
      expect_calibrated(band, delta, paste(n, delta))
      expect_close(compute_birnbaum_tingey(n, -band$critical_value), delta, 2e-8)
      expect_equal(band$levels, pmax(0, 1:n / n + band$critical_value), tolerance = 1e-12)
    }
  }
})

test_that("the band is conservative when delta is unattainable in double precision", {
  for (sides in 1:2) {
    for (statistic in list(kolmogorov_smirnov(), berk_jones())) {
      for (n in c(1, 2, 50)) {
        band <- invert_statistic(statistic, n, 1e-25, sides)
        expect_lte(crossing_probability(band$levels, band$upper_levels), 1e-25)
      }
    }
  }
})

test_that("Berk-Jones levels are beta quantiles, carried forward past the last rank", {
  for (statistic in list(berk_jones(), berk_jones(0.8), berk_jones(0.3, 0.6))) {
    for (n in c(25, 400, 6000)) {
      for (delta in c(0.2, 1e-12)) {
        band <- invert_statistic(statistic, n, delta)
        expected <- compute_beta_levels(band$critical_value, n, band$ranks[[1]], band$ranks[[2]])
        expect_close(band$levels, expected, info = paste(format(statistic), n, delta))
      }
    }
  }
})

test_that("the first and last ranks are the least that reach their quantiles", {
  cases <- data.frame(
    n = c(12, 20, 30, 30, 40, 25), delta = c(0.3, 0.05, 0.1, 0.01, 0.05, 0.5),
    from = c(0.4, 0.5, 0.2, 0.6, 0, 0.05), to = c(0.6, 1, 0.7, 0.65, 0.4, 0.1)
  )
  for (case in split(cases, seq_len(nrow(cases)))) {
    n <- case$n
    compute_levels <- function(first, last) compute_berk_jones_levels(n, case$delta, first, last)
    first <- Find(function(k) compute_levels(k, n)[[k]] >= case$from, seq_len(n))
    last <- Find(function(l) l == n || compute_levels(first, l)[[l]] >= case$to, first:n)
    band <- invert_statistic(berk_jones(case$from, case$to), n, case$delta)
    expect_equal(band$ranks, c(first, last))
    expect_close(band$levels, compute_levels(first, last), 1e-7)
  }
})

test_that("an unattainable quantile level constrains the last rank", {
  band <- invert_statistic(berk_jones(0.95), 20)
  expect_equal(band$ranks, c(20, 20))
  expect_close(band$levels, c(numeric(19), 0.05^(1 / 20)), 1e-8)
  expect_equal(invert_statistic(berk_jones(0.5, 0.99), 50)$ranks[[2]], 50)
})

test_that("a single quantile gets the classical rank, with delta as critical value", {
  expect_equal(invert_statistic(berk_jones(0.9, 0.9), 500)$ranks, c(462, 462))
  for (n in c(60, 333, 5000)) {
    for (beta in c(0.01, 0.5, 0.9)) {
      band <- invert_statistic(berk_jones(beta, beta), n, 0.02)
      expect_equal(band$ranks, rep(which(qbeta(0.02, 1:n, n:1) >= beta)[[1]], 2))
      expect_equal(band$critical_value, 0.02)
    }
  }
})

test_that("large samples, whose root search uses an approximation, are calibrated exactly", {
  n <- 2e5
  ranks <- c(1:5, 777, 54321, n / 2, n - 4:0)
  for (sides in 1:2) {
    band <- invert_statistic(berk_jones(), n, 0.003, sides)
    expect_calibrated(band, 0.003)
    expect_close(band$levels[ranks], qbeta(band$critical_value, ranks, n - ranks + 1))
    expect_calibrated(invert_statistic(kolmogorov_smirnov(), n, 0.003, sides), 0.003)
  }
  band <- invert_statistic(berk_jones(0.2, 0.9), n, 1e-7)
  expect_calibrated(band, 1e-7)
  expect_true(all(band$levels[band$ranks] >= c(0.2, 0.9)))
  get_prior_levels <- function(band) qbeta(band$critical_value, band$ranks - 1, n - band$ranks + 2)
  expect_lt(get_prior_levels(band)[[2]], 0.9)
  # The first rank is chosen before the other end is truncated.
  open_ended <- invert_statistic(berk_jones(0.2), n, 1e-7)
  expect_identical(band$ranks[[1]], open_ended$ranks[[1]])
  expect_lt(get_prior_levels(open_ended)[[1]], 0.2)
})

test_that("two sides are calibrated jointly, and mirror each other", {
  for (statistic in list(berk_jones(), kolmogorov_smirnov(), berk_jones(0.25, 0.75))) {
    for (n in c(1, 6, 60, 1500)) {
      band <- invert_statistic(statistic, n, 0.1, sides = 2)
      expect_calibrated(band, 0.1, paste(format(statistic), n))
      expect_equal(band$upper_levels, 1 - rev(band$levels), tolerance = 1e-14)
      expect_true(all(1 - band$upper_levels <= rev(band$levels)))
    }
  }
  band <- invert_statistic(berk_jones(), 60, 0.1, sides = 2)
  expect_close(compute_two_sided_crossing(band$levels, band$upper_levels), 0.1, 1e-8)
  expect_null(invert_statistic(berk_jones(), 60)$upper_levels)
})

test_that("a truncated two-sided band covers its interval from both sides", {
  for (interval in list(c(0.8, 1), c(0.6, 0.9), c(0, 0.3), c(0.7, 0.7))) {
    band <- invert_statistic(berk_jones(interval[[1]], interval[[2]]), 80, sides = 2)
    mirror <- invert_statistic(berk_jones(1 - interval[[2]], 1 - interval[[1]]), 80, sides = 2)
    expect_close(compute_two_sided_crossing(band$levels, band$upper_levels), 0.05, 1e-8)
    expect_equal(band$upper_levels, 1 - rev(mirror$levels), tolerance = 1e-8)
    expect_gte(band$levels[[band$ranks[[1]]]], interval[[1]])
    expect_lte(max(band$upper_levels[band$upper_levels < 1]), interval[[2]])
  }
})

test_that("inversions are cached by statistic, size, delta and sides", {
  invert_all <- function() {
    list(
      invert_statistic(berk_jones(), 300), invert_statistic(berk_jones(), 301),
      invert_statistic(berk_jones(), 300, 0.05 + 1e-12),
      invert_statistic(berk_jones(), 300, sides = 2), invert_statistic(berk_jones(0.5), 300),
      invert_statistic(berk_jones(0, 0), 300), invert_statistic(kolmogorov_smirnov(), 300)
    )
  }
  core_clear_cache()
  uncached <- invert_all()
  expect_identical(invert_all(), uncached)
  expect_equal(core_clear_cache(), 7)
  expect_equal(core_clear_cache(), 0)
  expect_identical(invert_statistic(berk_jones(0.5), 300), uncached[[5]])
})

test_that("the cache is bounded", {
  core_clear_cache()
  risk_bound(lapply(1:7000, function(n) 0), value_at_risk(0.5), counts = as.list(1:7000))
  expect_lt(core_clear_cache(), 7000)
})

test_that("past 1e7 ranks the band is conservative, valid and not much wider", {
  skip_on_cran()
  withr::defer(core_clear_cache())
  band <- invert_statistic(berk_jones(), 1e7 + 1)
  expect_false(band$exact)
  expect_lte(band$crossing_probability, 0.05)
  expect_lte(crossing_probability(band$levels), band$crossing_probability)
  expect_match(capture_print(band), "conservatively")

  tabulate_mean_bound <- function(n) {
    tabulate_bounds(1:1000 / 1000, expected_loss(),
      counts = rep(n / 1000, 1000), support = c(0, 1), method = truncated_berk_jones()
    )
  }
  exact <- tabulate_mean_bound(1e7)
  expect_identical(exact$method, "berk_jones()")
  for (n in c(1e7 + 1000, 1e9, 1e12)) {
    rows <- tabulate_mean_bound(n)
    ratio <- (rows$bound - rows$estimate) / (exact$bound - exact$estimate) * sqrt(n / 1e7)
    expect_gt(ratio, 1)
    expect_lt(ratio, 1.7)
    expect_match(rows$method, "conservative")
  }
})

test_that("the data frame has a row for each rank", {
  band <- invert_statistic(berk_jones(), 3, sides = 2)
  expect_identical(
    as.data.frame(band),
    data.frame(rank = c(1, 2, 3), level = band$levels, upper_level = band$upper_levels)
  )
  expect_identical(as.data.frame(invert_statistic(berk_jones(), 2))$upper_level, rep(NA_real_, 2))
})

test_that("invalid arguments are rejected", {
  expect_input_error(invert_statistic(berk_jones, 10), "brackets")
  expect_input_error(invert_statistic(direct(), 10), "no band")
  expect_input_error(invert_statistic(berk_jones()), "`n` is missing")
  for (n in list(0, 2.5, NA, c(5, 6), "5", Inf)) {
    expect_input_error(invert_statistic(berk_jones(), n), "`n`")
  }
  expect_input_error(invert_statistic(berk_jones(), 1e10), "risk_bound()")
  expect_input_error(invert_statistic(berk_jones(), 10, 1e-26), "`delta`")
  expect_input_error(invert_statistic(berk_jones(), 10, sides = 3), "`sides`")
})

test_that("a band on a few ranks of a huge sample has a binomial crossing probability", {
  for (n in c(1e5, 1e9)) {
    for (beta in c(0.01, 0.5, 0.99)) {
      ranks <- invert_band(berk_jones(beta, beta), n, 0.05, 2L, NULL, ranks = 1)$ranks
      nearby <- ranks[[1]] + seq(-ceiling(6 * sqrt(n * beta * (1 - beta))), 0)
      band <- invert_band(berk_jones(beta, beta), n, 0.05, 2L, NULL, nearby)
      last_upper <- max(which(band$upper_levels == band$upper_levels[[1]]))
      below <- pbinom(ranks[[1]] - 1, n, max(band$levels), lower.tail = FALSE)
      above <- pbinom(nearby[[last_upper]] - 1, n, band$upper_levels[[1]])
      expect_close(band$crossing_probability, below + above, 1e-8)
    }
  }
})

test_that("the root search ends quickly when the statistic is discontinuous at 0", {
  call_count <- 0
  step_statistic <- custom_statistic(function(u, i, n) {
    call_count <<- call_count + 1
    round(u * n / i, 1)
  })
  expect_lte(invert_statistic(step_statistic, 30, 1e-6)$crossing_probability, 1e-6)
  expect_lt(call_count, 2000)
})
