con <- local_database()

test_that("samples with few distinct values are returned exactly, whatever their labels", {
  set.seed(1)
  labels <- c("plain", "it's", "\"; DROP TABLE x; --", "back\\slash", "100%s", "\u00e9")
  values <- c(0, 1 / 3, 1 + 2^-52, 1, -2.5, 5e-324, -1e-300, 1e280, 1.7e308, -1.7e308, rnorm(40))
  data <- data.frame(
    loss = sample(values, 5000, TRUE), model = sample(labels, 5000, TRUE), site = 1:2
  )
  bins <- query_bins(copy_to_database(con, data), loss = loss, predictor = model, group = site)
  data <- data[order(data$model, data$site, data$loss, method = "radix"), ]

  expect_identical(rep(bins$low, bins$count), data$loss)
  expect_identical(rep(bins$predictor, bins$count), data$model)
  expect_identical(rep(bins$group, bins$count), data$site)
  expect_identical(bins$high, bins$low)
  expect_identical(bins$mean, bins$low)
  expect_false(attr(bins, "logical"))
})

test_that("a sample within max_distinct is exact even if another sample exceeds it", {
  set.seed(2)
  distinct_losses <- rlnorm(1e4)
  data <- data.frame(
    loss = c(distinct_losses, distinct_losses, distinct_losses[1:2e3], runif(1e5)),
    big = rep(0:1, c(2.2e4, 1e5))
  )
  bins <- query_bins(copy_to_database(con, data), loss = loss, predictor = big, max_distinct = 1e4)

  expect_identical(bins$low[bins$predictor == 0], sort(distinct_losses))
  expect_identical(bins$high[bins$predictor == 0], sort(distinct_losses))
  expect_lt(sum(bins$predictor == 1), 5e4)
  expect_identical(sum(bins$count), 1.22e5)
})

test_that("bins partition the losses and add under 5% to a margin", {
  set.seed(3)
  n <- if (get_engine() == "sqlite") 1.5e4 else 1e5
  losses <- lapply(loss_shapes, function(shape) shape(n))
  data <- data.frame(loss = unlist(losses, use.names = FALSE), shape = rep(names(losses), each = n))
  all_bins <- query_bins(
    copy_to_database(con, data), loss = loss, predictor = shape, max_distinct = 500
  )

  for (shape in names(losses)) {
    bins <- all_bins[all_bins$predictor == shape, ]
    x <- sort(losses[[shape]])
    max_rank <- cumsum(bins$count)
    expect_identical(bins$high, x[max_rank], label = shape)
    expect_identical(bins$low, x[max_rank - bins$count + 1], label = shape)
    expect_equal(
      bins$mean, rowsum(x, rep(max_rank, bins$count))[, 1] / bins$count, ignore_attr = TRUE
    )
    expect_lt(nrow(bins), n, label = shape)
    expect_lt(compute_added_margin(x, rep(bins$high, bins$count)), 0.05, label = shape)
    expect_lt(compute_added_margin(-rev(x), -rev(rep(bins$low, bins$count))), 0.05, label = shape)
  }
})

test_that("risks on a narrow interval of levels get precise quantiles from fewer bins", {
  set.seed(4)
  x <- runif(4e4)
  tail_risks <- list(value_at_risk(0.9), value_at_risk(0.99999))
  lazy <- copy_to_database(con, data.frame(x))
  bins <- query_bins(lazy, loss = x, risks = tail_risks, max_distinct = 500)
  expect_lt(compute_added_margin(sort(x), rep(bins$high, bins$count), c(0.9, 1)), 0.05)
  expect_lt(nrow(bins), nrow(query_bins(lazy, loss = x, max_distinct = 500)) / 2)

  rounded <- query_bins(lazy, loss = floor(x * 400), risks = tail_risks, max_distinct = 500)
  expect_identical(rep(rounded$high, rounded$count), floor(sort(x) * 400))
})

test_that("bins fitted to specific risks add under 5% to their margins of error", {
  set.seed(5)
  for (shape in loss_shapes) {
    x <- shape(4e4)
    # A support equal to the range of `x` is rejected.
    support <- range(x) + c(-1e-12, 1e-12) * abs(range(x))
    lazy <- copy_to_database(con, data.frame(x))
    for (method in list(NULL, direct())) {
      for (risk in list(expected_loss(), cvar(0.9), value_at_risk(0.5))) {
        bins <- query_bins(lazy, loss = x, risks = list(risk), method = method, max_distinct = 500)
        unbinned <- risk_bound(x, risk, support = support, method = method)
        binned <- risk_bound(
          bins$high, risk, counts = bins$count, support = support, method = method
        )
        expect_gte(binned$bound, unbinned$bound - 1e-10 * abs(unbinned$bound))
        expect_lte(binned$bound - unbinned$bound, 0.05 * (unbinned$bound - unbinned$estimate))
      }
    }
  }
})

test_that("a mean needs fewer bins than every quantile does", {
  set.seed(6)
  lazy <- copy_to_database(con, data.frame(x = runif(4e4)))
  mean_bins <- query_bins(lazy, loss = x, risks = list(expected_loss()), max_distinct = 500)
  expect_lt(nrow(mean_bins), nrow(query_bins(lazy, loss = x, max_distinct = 500)))
})

test_that("missing and infinite losses have bins of their own, and missing labels stay", {
  data <- data.frame(x = c(NA, NaN, Inf, Inf, -Inf, 1, 2, NA), g = c(rep("a", 6), NA, "b"))
  bins <- query_bins(copy_to_database(con, data), loss = x, group = g)
  expect_identical(bins$group, c("a", "a", "a", "a", "b", NA))
  expect_identical(bins$count, c(1, 1, 2, 2, 1, 1))
  for (column in c("low", "mean", "high")) {
    expect_identical(bins[[column]], c(-Inf, 1, Inf, NA, NA, 2))
  }
})

test_that("an empty table is rejected", {
  lazy <- dplyr::filter(copy_to_database(con, data.frame(x = 1, g = "a")), x > 1)
  expect_error(query_bins(lazy, loss = x, predictor = g), "no rows", class = "riskbound_error")
  expect_error(query_bins(lazy, loss = x > 0), "no rows", class = "riskbound_error")
})

test_that("counts sum beyond 32 bits and weight the bin means", {
  set.seed(5)
  data <- data.frame(x = c(1, 1, 2, 3), k = c(2e9, 2e9, 0, 7), large = c(5e11, 5e11, 0, 1))
  data$k <- as.integer(data$k)
  lazy <- copy_to_database(con, data)
  expect_identical(query_bins(lazy, loss = x, counts = k)$count, c(4e9, 7))
  expect_identical(query_bins(lazy, loss = x, counts = large)$count, c(1e12, 1))

  data <- data.frame(x = runif(2e4), k = sample(3, 2e4, TRUE))
  bins <- query_bins(copy_to_database(con, data), loss = x, counts = k, max_distinct = 500)
  expect_lt(nrow(bins), 2e4)
  expect_equal(sum(bins$mean * bins$count), sum(data$x * data$k), tolerance = 1e-12)
})

test_that("bounds from a table equal those from memory", {
  set.seed(6)
  data <- data.frame(
    loss = round(rbeta(3000, 2, 5), 3), model = c("b", "a", "C"), site = c("x", "y"),
    k = sample(0:4, 3000, TRUE)
  )
  data$incomplete <- replace(data$loss, 1:20, NA)
  lazy <- copy_to_database(con, data)
  risks <- list(expected_loss(), cvar(0.9), value_at_risk(0.8))
  expect_same <- function(f) expect_equal(as.data.frame(f(lazy)), as.data.frame(f(data)))

  expect_same(function(d) risk_bound(loss ~ model | site, risks, data = d, support = c(0, 1)))
  expect_same(
    function(d) risk_bound(loss ~ 1, risks, data = d, support = c(0, 1), method = direct())
  )
  expect_same(function(d) risk_bound(loss ~ model, risks, data = d, support = c(0, 1), counts = k))
  expect_same(
    function(d) risk_bound(loss ~ 1, risks, data = d, support = c(0, 1), better = "higher")
  )
  expect_same(function(d) risk_bound(I(loss > 0.5) ~ model, expected_loss(), data = d))
  expect_same(
    function(d) risk_bound(incomplete ~ model, risks, data = d, support = 0:1, missing = "worst")
  )
  expect_same(
    function(d) risk_bound(incomplete ~ model, risks, data = d, support = 0:1, missing = "drop")
  )
  expect_same(function(d) risk_ci(loss ~ model | site, risks, data = d, support = c(0, 1)))
  expect_same(function(d) cdf_bound(loss ~ model, data = d, sides = 2))
  expect_same(function(d) certify(loss ~ model | site, cvar(0.9), 0.8, data = d, support = c(0, 1)))

  expect_error(risk_bound(incomplete ~ 1, cvar(0.9), data = lazy), class = "riskbound_error")
  expect_error(
    risk_bound(loss ~ 1, cvar(0.9), data = lazy, support = c(0, 0.5)),
    class = "riskbound_error"
  )
})

test_that("bounds from bins are at least those from memory, and nearly as tight", {
  set.seed(7)
  data <- data.frame(loss = pmin(rlnorm(1.05e6), 100))
  lazy <- copy_to_database(con, data)
  risks <- list(expected_loss(), cvar(0.9), value_at_risk(0.99))
  get_bounds <- function(d) {
    as.data.frame(risk_bound(loss ~ 1, risks, data = d, support = c(0, 100), method = direct()))
  }
  memory <- get_bounds(data)
  added <- (get_bounds(lazy)$bound - memory$bound) / (memory$bound - memory$estimate)
  expect_gte(min(added), -1e-9)
  expect_gt(max(added), 0)
  expect_lt(max(added), 0.05)
})

test_that("bins stay precise when the pilot's rows are unrepresentative", {
  set.seed(8)
  x <- sort(runif(4e4))
  for (sign in c(1, -1)) {
    lazy <- copy_to_database(con, data.frame(x = sign * x))
    bins <- query_bins(
      lazy, loss = x, risks = list(cvar(0.5)), method = direct(), max_distinct = 500
    )
    expect_identical(bins$high, sort(sign * x)[cumsum(bins$count)])
    get_excess <- function(losses) pmax(losses - stats::median(sign * x), 0)
    added <- mean(get_excess(rep(bins$high, bins$count))) - mean(get_excess(sign * x))
    expect_lt(added, 0.05 * 1.645 * stats::sd(get_excess(sign * x)) / sqrt(4e4))
  }
})

test_that("counts within rounding of a whole number pass, and no others", {
  data <- data.frame(
    x = 1:4, near = c(diff(c(0, 0.1, 0.3, 0.6)) * 1000, -1e-12), off = c(1, 1, 1, 1 + 1e-8),
    large = c(1, 1, 1, 1e10 + 5e-4), past_cap = c(1, 1, 1, 1e10 + 2e-3)
  )
  lazy <- copy_to_database(con, data)
  expect_identical(query_bins(lazy, loss = x, counts = near)$count, c(100, 200, 300))
  expect_identical(query_bins(lazy, loss = x, counts = large)$count, c(1, 1, 1, 1e10))
  expect_error(query_bins(lazy, loss = x, counts = off), "whole", class = "riskbound_error")
  expect_error(query_bins(lazy, loss = x, counts = past_cap), "whole", class = "riskbound_error")
})

test_that("a label whose counts are all 0 is returned as one empty bin", {
  data <- data.frame(x = c(1, 9, NA, 2, 3), g = rep(c("a", "b"), 3:2), k = c(4, 0, 0, 0, 0))
  bins <- query_bins(copy_to_database(con, data), loss = x, group = g, counts = k)
  expect_identical(bins$group, c("a", "b"))
  expect_identical(bins$count, c(4, 0))
  expect_identical(bins$high, c(1, NA))
})

test_that("an untested back end is rejected", {
  for (other in list(dbplyr::simulate_mysql(), dbplyr::simulate_mssql())) {
    lazy <- dbplyr::lazy_frame(x = 1, con = other)
    expect_error(query_bins(lazy, loss = x), "untested.*count", class = "riskbound_error")
  }
})

test_that("a failed query reports the database's error message", {
  skip_if(get_engine() == "spark", "sparklyr runs the query when it is built")
  lazy <- dplyr::mutate(copy_to_database(con, data.frame(x = 1)), y = no_such_function(x))
  expect_error(query_bins(lazy, loss = y), "no_such_function", class = "riskbound_error")
})

test_that("bins add under 5% to the margin of a whole band, at every level", {
  set.seed(9)
  levels <- c(0.01, 0.1, 1:9 / 10 + 0.01, 0.99, 0.999)
  for (shape in loss_shapes[c("uniform", "lognormal", "atoms")]) {
    x <- shape(5e4)
    bins <- query_bins(
      copy_to_database(con, data.frame(x)), loss = x, risks = list(), max_distinct = 500
    )
    unbinned <- quantile(cdf_bound(x), levels)
    added <- quantile(cdf_bound(bins$high, counts = bins$count), levels) - unbinned
    expect_gte(min(added), 0)
    expect_true(all(added <= 0.05 * (unbinned - quantile(x, levels, type = 1))))
  }
})
