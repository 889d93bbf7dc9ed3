test_that("methods are labelled by their calls", {
  expect_identical(format(berk_jones()), "berk_jones()")
  expect_identical(format(berk_jones(0.9)), "berk_jones(0.9, 1)")
  expect_identical(capture_print(kolmogorov_smirnov()), "<method> kolmogorov_smirnov()")
  expect_input_error(berk_jones(0.9, 0.5), "`from`", "`to`")
  expect_input_error(berk_jones(90), "0.9?")
})

test_that("custom statistics reproduce the built-in ones", {
  pairs <- list(
    list(function(u, i, n) u - i / n, kolmogorov_smirnov()),
    list(function(u, i, n) pbeta(u, i, n - i + 1), berk_jones())
  )
  for (pair in pairs) {
    for (sides in 1:2) {
      for (n in c(1, 12, 150)) {
        custom <- invert_statistic(custom_statistic(pair[[1]]), n, 0.02, sides)
        builtin <- invert_statistic(pair[[2]], n, 0.02, sides)
        expect_close(custom$critical_value, builtin$critical_value, 1e-7)
        expect_equal(custom$levels, builtin$levels, tolerance = 1e-7)
        expect_equal(custom$upper_levels, builtin$upper_levels, tolerance = 1e-7)
      }
    }
  }
})

test_that("the ratio statistic has delta as critical value, on any scale", {
  scales <- list(identity, log, function(r) 1e12 * r, function(r) -1 / r, function(r) 100 + log(r))
  for (rescale in scales) {
    for (delta in c(0.3, 1e-12)) {
      band <- invert_statistic(custom_statistic(function(u, i, n) rescale(u * n / i)), 40, delta)
      expect_close(band$levels, delta * 1:40 / 40, 1e-8)
      expect_close(band$critical_value, rescale(delta), 1e-8)
    }
  }
})

test_that("a step-valued statistic takes the last step that is within delta", {
  steps <- custom_statistic(function(u, i, n) floor(20 * (u - i / n)))
  band <- invert_statistic(steps, 50)
  distance <- Find(function(distance) compute_birnbaum_tingey(50, distance) <= 0.05, 1:19 / 20)
  expect_equal(band$levels, pmax(0, 1:50 / 50 - distance), tolerance = 1e-12)
  expect_close(band$crossing_probability, compute_birnbaum_tingey(50, distance))
})

test_that("an infinite score leaves a rank unconstrained", {
  one_rank <- custom_statistic(function(u, i, n) ifelse(i == 7, u, Inf))
  expect_close(invert_statistic(one_rank, 10)$levels, compute_beta_levels(0.05, 10, 7, 7), 1e-8)
})

test_that("a custom statistic is never cached, but a band keeps its levels", {
  power <- 1
  statistic <- custom_statistic(function(u, i, n) u / (i / n)^power)
  core_clear_cache()
  before <- invert_statistic(statistic, 30)$levels
  band <- cdf_bound(1:30, method = statistic)
  power <- 2
  after <- invert_statistic(statistic, 30)$levels
  expect_close(after / after[[30]], (1:30 / 30)^2)
  expect_equal(core_clear_cache(), 0)
  expect_identical(as.data.frame(band)$lower, before)
})

test_that("a custom statistic bounds samples of several sizes", {
  losses <- list(a = 1:40 / 41, b = 1:75 / 76)
  custom <- custom_statistic(function(u, i, n) u - i / n)
  expect_close(
    tabulate_bounds(losses, cvar(0.5), support = c(0, 1), method = custom)$bound,
    tabulate_bounds(losses, cvar(0.5), support = c(0, 1), method = kolmogorov_smirnov())$bound, 1e-8
  )
})

test_that("invalid custom statistics are input errors", {
  invert_scores <- function(s, n = 20) invert_statistic(custom_statistic(s), n)
  expect_input_error(custom_statistic(), "`s` is missing")
  expect_input_error(custom_statistic("ks"), "function")
  expect_input_error(custom_statistic(function(u) u), "three arguments")
  expect_input_error(invert_scores(function(u, i, n) i / n - u), "non-decreasing", "sign")
  expect_input_error(invert_scores(function(u, i, n) min(u - i / n)), "vectorised")
  expect_input_error(invert_scores(function(u, i, n) ifelse(u > 0.5, NA, u)), "missing")
  expect_input_error(invert_scores(function(u, i, n) as.character(u)), "character")
  expect_input_error(invert_scores(function(u, i, n) u, 1e6 + 1), "at most 1,000,000")
})

test_that("an error in a custom statistic propagates, and the next call is correct", {
  call_count <- 0
  failing <- custom_statistic(function(u, i, n) {
    call_count <<- call_count + 1
    if (call_count > 5) rlang::abort("No more scores.", class = "my_error")
    u - i / n
  })
  expect_error(risk_bound(make_example_losses(), cvar(0.5), method = failing), class = "my_error")
  expect_equal(tabulate_bounds(1:100, value_at_risk(0.5))$bound, 59)
})
