# Draws `n` non-decreasing levels. `shape` selects ties, leading zeros, a constant tail, jumps or
# very small values.
draw_levels <- function(n, shape) {
  levels <- sort(runif(n)) * runif(1, 0.3, 0.95)
  switch(shape,
    plain = levels,
    tied = floor(levels * 12) / 12,
    zeros = levels * (seq_len(n) > n * runif(1)),
    flat = pmin(levels, levels[[ceiling(n * runif(1))]]),
    jumps = cummax(qbeta(10^runif(1, -20, -2), 1:n, n:1) * (runif(n) < 0.03)),
    tiny = levels^8 * 1e-3
  )
}
level_shapes <- c("plain", "tied", "zeros", "flat", "jumps", "tiny")

test_that("one or two ranks give their closed forms", {
  expect_close(crossing_probability(0.3), 0.3)
  expect_close(crossing_probability(0.3, 0.9), 0.4)
  expect_close(crossing_probability(c(0.1, 0.4)), 1 - 0.9^2 + 0.3^2)
  expect_close(crossing_probability(c(0, 0), c(0.7, 1)), 0.3^2)
})

test_that("levels that cannot or must be crossed give 0 and 1", {
  expect_identical(crossing_probability(numeric(50)), 0)
  expect_identical(crossing_probability(numeric(50), rep(1, 50)), 0)
  expect_identical(crossing_probability(c(0, 1)), 1)
  expect_identical(crossing_probability(c(0.1, 0.5), c(0.4, 0.5)), 1)
  expect_identical(crossing_probability(c(0, 0), c(0, 1)), 1)
  expect_lte(crossing_probability(rep(0.99, 500)), 1)
})

test_that("random levels agree with the first-hit recursion", {
  withr::local_seed(1)
  for (shape in level_shapes) {
    for (n in c(1, 2, 3, 7, 31, 32, 33, 64, 65, 129, 300, 700)) {
      levels <- draw_levels(n, shape)
      expected <- compute_one_sided_crossing(levels)
      if (expected > 1e-25) {
        expect_close(crossing_probability(levels), expected, info = paste(shape, n))
      } else {
        expect_lte(crossing_probability(levels), 1e-25)
      }
    }
  }
})

test_that("levels that span many orders of magnitude keep their relative accuracy", {
  for (n in c(3, 9, 28, 200)) {
    for (critical_value in c(1e-12, 1e-20, 1e-26)) {
      levels <- compute_beta_levels(critical_value, n)
      expected <- compute_one_sided_crossing(levels)
      expect_close(crossing_probability(levels), expected, info = paste(n, critical_value))
    }
  }
})

test_that("linear levels have a crossing probability equal to their slope (Daniels)", {
  for (n in c(1, 10, 1000, 3e4)) {
    for (slope in c(0.9, 0.05, 1e-6, 1e-15, 1e-25)) {
      expect_close(crossing_probability(slope * seq_len(n) / n), slope, info = paste(n, slope))
    }
  }
  for (slope in c(0.05, 1e-25)) {
    expect_close(crossing_probability(slope * seq_len(1e6) / 1e6), slope)
  }
})

test_that("constant distances agree with Birnbaum and Tingey's sum", {
  for (n in c(40, 1000, 1e5)) {
    for (distance in c(0.2, 1.2, 3, 4.5) / sqrt(n)) {
      levels <- pmax(0, seq_len(n) / n - distance)
      expect_close(crossing_probability(levels), compute_birnbaum_tingey(n, distance), info = n)
    }
  }
})

test_that("levels with a single jump give a beta probability", {
  n <- 2e5
  for (rank in c(1, 1000, n / 2, n)) {
    for (probability in c(0.3, 1e-20)) {
      level <- qbeta(probability, rank, n - rank + 1)
      expected <- pbeta(level, rank, n - rank + 1)
      expect_close(crossing_probability(level * (seq_len(n) >= rank)), expected, info = rank)
    }
  }
})

test_that("random two-sided bands agree with a binomial recursion", {
  withr::local_seed(2)
  for (shape in level_shapes) {
    for (n in c(1, 2, 5, 33, 70)) {
      lower <- draw_levels(n, shape)
      upper <- 1 - rev(draw_levels(n, shape)) * 0.8
      expected <- compute_two_sided_crossing(lower, upper)
      expect_close(crossing_probability(lower, upper), expected, info = paste(shape, n))
    }
  }
})

test_that("narrow, touching, truncated and very wide bands agree with the binomial recursion", {
  n <- 90
  ranks <- seq_len(n)
  make_diagonal_band <- function(width) {
    list(pmax(0, ranks / n - width), pmin(1, (ranks - 1) / n + width))
  }
  make_mirrored_band <- function(lower, other = lower) list(lower, 1 - rev(other))
  bands <- list(
    narrow = make_diagonal_band(3 / n), narrower = make_diagonal_band(1.5 / n),
    touching = list((ranks - 1) / n, ranks / n),
    truncated = make_mirrored_band(
      compute_beta_levels(0.01, n, 70, 85), compute_beta_levels(0.01, n, 8, 30)
    ),
    apart = make_mirrored_band(compute_beta_levels(0.01, n, 80)),
    one_rank = make_mirrored_band(
      compute_beta_levels(0.02, n, 45, 45), compute_beta_levels(0.02, n, 46, 46)
    ),
    remote = make_mirrored_band(compute_beta_levels(1e-22, n, 20)),
    upper_only = make_mirrored_band(numeric(n), compute_beta_levels(1e-3, n))
  )
  for (name in names(bands)) {
    band <- bands[[name]]
    expected <- compute_two_sided_crossing(band[[1]], band[[2]])
    expect_close(crossing_probability(band[[1]], band[[2]]), expected, info = name)
  }
})

test_that("order statistics stay in disjoint cells with probability n! / n^n", {
  for (n in 2:6) {
    expect_close(1 - crossing_probability((1:n - 1) / n, 1:n / n), factorial(n) / n^n)
  }
})

test_that("upper levels alone are mirrored lower levels", {
  levels <- compute_beta_levels(1e-4, 5000)
  expect_close(crossing_probability(numeric(5000), 1 - rev(levels)), crossing_probability(levels))
})

test_that("beta bands agree with qqconf 1.3.2", {
  # From get_level_from_bounds_one_sided() and get_level_from_bounds_two_sided().
  sizes <- c(10, 100, 1000)
  one_sided <- c(0.0142516496097, 0.0419710859291, 0.0748995892381)
  two_sided <- c(0.0471704849861, 0.1305229522850, 0.2222540677220)
  for (i in seq_along(sizes)) {
    lower <- compute_beta_levels(0.002, sizes[[i]])
    upper <- compute_beta_levels(0.995, sizes[[i]])
    expect_close(crossing_probability(lower), one_sided[[i]], 1e-8)
    expect_close(crossing_probability(lower, upper), two_sided[[i]], 1e-8)
  }
})

test_that("two-sided constant distances agree with ks.test()", {
  withr::local_seed(3)
  for (n in c(5, 60, 400, 2000)) {
    test <- ks.test(runif(n)^(1 + 1 / sqrt(n)), "punif", exact = TRUE)
    lower <- pmax(0, seq_len(n) / n - test$statistic)
    expect_close(crossing_probability(lower, 1 - rev(lower)), test$p.value, 1e-8, info = n)
  }
})

test_that("every set of vector kernels agrees with the baseline", {
  withr::local_seed(4)
  bands <- c(
    lapply(level_shapes, function(shape) list(draw_levels(777, shape), numeric())),
    lapply(c(3, 37, 1001, 20011), function(n) list(compute_beta_levels(1e-9, n), numeric())),
    lapply(
      c(3, 37, 5003),
      function(n) list(compute_beta_levels(1e-4, n), compute_beta_levels(1 - 1e-3, n))
    )
  )
  compute_with_kernels <- function(kernels) {
    vapply(bands, function(band) {
      core_crossing(band[[1]], band[[2]], function(...) NULL, kernels = kernels)
    }, 0)
  }
  baseline <- compute_with_kernels(1)
  expect_close(baseline[[9]], compute_one_sided_crossing(bands[[9]][[1]]))
  for (i in seq_along(core_kernel_names())) {
    expect_close(compute_with_kernels(i), baseline, 1e-11, info = core_kernel_names()[[i]])
  }
})

test_that("invalid levels are rejected", {
  expect_input_error(crossing_probability(), "`lower` is missing")
  expect_input_error(crossing_probability(numeric()), "`lower`", "empty")
  expect_input_error(crossing_probability("0.1"), "`lower`", "numeric")
  expect_input_error(crossing_probability(c(0.1, NA)), "element 2")
  expect_input_error(crossing_probability(c(-0.1, 0.2)), "element 1 is -0.1")
  expect_input_error(crossing_probability(c(0.1, 0.3, 0.2)), "after element 2", "cummax")
  expect_input_error(crossing_probability(c(0, 0), c(0.9, 1.1)), "`upper`", "1.1")
  expect_input_error(crossing_probability(c(0, 0), 1), "`upper`", "length")
})
