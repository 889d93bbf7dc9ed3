# These sizes activate the strided convolution and the split at the median level.

test_that("long linear boundaries match Daniels's theorem on every kernel set", {
  n <- 2^15
  for (kernels in seq_along(core_kernel_names())) {
    for (slope in 2^-c(0.01, 1, 20)) {
      lower <- slope * seq_len(n) / n
      crossing <- core_crossing(lower, numeric(), function(...) NULL, kernels = kernels)
      expect_equal(crossing / slope, 1, tolerance = 1e-10)
    }
  }
})

test_that("long parallel boundaries match Birnbaum and Tingey's sum on either side", {
  n <- 2^15
  for (distance in c(32, 256, 512) / n) {
    j <- 0:(n * (1 - distance) - 1)
    expected <- sum(distance / (distance + j / n) * dbinom(j, n, distance + j / n))
    lower <- pmax(0, seq_len(n) / n - distance)
    expect_equal(crossing_probability(lower) / expected, 1, tolerance = 1e-10)
    expect_equal(crossing_probability(numeric(n), 1 - rev(lower)) / expected, 1, tolerance = 1e-10)
  }
})

test_that("a long two-sided boundary matches the exact Kolmogorov-Smirnov distribution", {
  n <- 2^13
  losses <- (seq_len(n) - 0.5) / n * (1 - 2^-7)
  reference <- ks.test(losses, "punif", exact = TRUE)
  lower <- pmax(0, seq_len(n) / n - reference$statistic)
  expect_equal(crossing_probability(lower, 1 - rev(lower)), reference$p.value, tolerance = 1e-9)
})

test_that("Berk-Jones levels do not depend on the number of threads", {
  invert_on_threads <- function(threads, sides) {
    rlang::local_options(riskbound.threads = threads)
    core_clear_cache()
    invert_statistic(berk_jones(), 3e5, 0.05, sides = sides)
  }
  for (sides in 1:2) {
    expect_identical(invert_on_threads(2, sides), invert_on_threads(1, sides))
  }
})
