risks <- list(expected_loss(), value_at_risk(0.6), cvar(0.7))
wide <- round(make_example_losses(), 2)
groups <- make_example_groups()
long <- data.frame(
  loss = unlist(wide, use.names = FALSE), site = groups,
  model = factor(rep(names(wide), each = nrow(wide)), names(wide))
)
shuffled <- long[order(sin(seq_len(nrow(long)))), ]

test_that("every form of the same losses gives the same table, in every verb", {
  aggregated <- aggregate(list(times = rep(1, nrow(long))), long, sum)
  verbs <- list(
    function(x, ...) risk_bound(x, risks, ..., support = c(0, 1)),
    function(x, ...) risk_bound(x, risks, ..., support = c(0, 1), method = direct()),
    function(x, ...) risk_ci(x, risks, ..., support = c(0, 1), better = "higher"),
    function(x, ...) certify(x, risks, 0.6, ..., support = c(0, 1)),
    function(x, ...) cdf_bound(x, ..., sides = 2)
  )
  for (verb in verbs) {
    get_table <- function(...) as.data.frame(verb(...))
    expected <- get_table(wide)
    expect_identical(get_table(as.matrix(wide)), expected)
    expect_identical(get_table(as.list(wide)), expected)
    expect_identical(get_table(loss ~ model, data = shuffled), expected)
    expect_identical(get_table(long$loss ~ long$model), expected)
    expect_equal(
      get_table(loss ~ model, data = aggregated, counts = times), expected, tolerance = 1e-9
    )

    expected <- get_table(wide, group = groups)
    expect_identical(get_table(as.matrix(wide), group = factor(groups)), expected)
    expect_identical(get_table(loss ~ model | site, data = shuffled), expected)
    expect_identical(get_table(cbind(good, fair, poor) ~ 1 | groups, data = wide), expected)
    counted <- get_table(loss ~ model | site, data = aggregated, counts = times)
    expect_equal(counted, expected, tolerance = 1e-9)

    expect_identical(get_table(fair ~ 1, data = wide), get_table(wide$fair))
    expect_identical(
      get_table(fair ~ 1 | groups, data = wide), get_table(wide$fair, group = groups)
    )
  }
})

test_that("formula terms may be transformed, and the table may be piped in", {
  scale <- 2
  rows <- tabulate_bounds(I(scale * loss) ~ toupper(model) | (site == "north"), risks, data = long)
  expected <- tabulate_bounds(2 * wide[c("fair", "good", "poor")], risks, group = groups == "north")
  expected$predictor <- toupper(expected$predictor)
  expect_identical(rows, expected)
  piped <- long |> risk_bound(loss ~ model, risks, data = _)
  expect_identical(as.data.frame(piped), tabulate_bounds(wide, risks))
})

test_that("tibbles are data frames, unless they are grouped", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("dplyr")
  expected <- tabulate_bounds(wide, risks)
  expect_identical(tabulate_bounds(tibble::as_tibble(wide), risks), expected)
  expect_identical(tabulate_bounds(loss ~ model, risks, data = tibble::as_tibble(long)), expected)
  grouped <- dplyr::group_by(long, site)
  expect_input_error(risk_bound(loss ~ model, risks, data = grouped), "| site", "ungroup")
  expect_input_error(risk_bound(grouped, risks), "grouped")
})

test_that("a list may hold samples of unequal length", {
  rows <- tabulate_bounds(list(a = 1:100, 1:30), value_at_risk(0.5), delta = 0.1)
  expect_identical(rows$predictor, c("a", "2"))
  expect_identical(rows$n, c(100, 30))
  expect_identical(rows$bound, qbinom(0.95, c(100, 30), 0.5) + 1)
})

test_that("counts may have the shape of the losses, and 0 is a row that never occurred", {
  values <- cbind(a = c(1, 2, 3), b = c(1, 2, 3))
  counts <- cbind(c(30, 0, 5), c(1, 20, 20))
  expanded <- list(a = rep(1:3, counts[, 1]), b = rep(1:3, counts[, 2]))
  expected <- tabulate_bounds(expanded, risks, support = c(0, 4))
  expect_equal(tabulate_bounds(values, risks, counts = counts, support = c(0, 4)), expected)
  expect_equal(
    tabulate_bounds(c(1, NA, 99, 3), risks, counts = c(30L, 0L, 0L, 5L), support = c(0, 4)),
    tabulate_bounds(expanded$a, risks, support = c(0, 4))
  )
})

test_that("counts up to 1e12 give the exact rank", {
  for (n in c(3e9, 1e12)) {
    rank <- qbinom(0.95, n, 0.9) + 1
    for (below in c(rank - 1, rank)) {
      rows <- tabulate_bounds(0:1, value_at_risk(0.9), counts = c(below, n - below))
      expect_identical(c(rows$n, rows$bound), c(n, below < rank))
    }
  }
  rows <- tabulate_bounds(
    c(FALSE, TRUE), expected_loss(), counts = c(1e12 - 3, 3), method = direct()
  )
  expect_close(rows$estimate, 3e-12)
  expect_close(rows$bound, qgamma(0.95, 4) / 1e12, 1e-3)
  expect_identical(tabulate_bounds(1:2, cvar(0.5), counts = rep(2000000000L, 2))$n, 4e9)
})

test_that("invalid counts are an error", {
  bound_with_counts <- function(counts) risk_bound(1:3, cvar(0.5), counts = counts)
  expect_input_error(bound_with_counts(c(1, 0.5, 2)), "position 2", "Importance weights")
  expect_input_error(bound_with_counts(c(1, -1, 2)), "whole numbers")
  expect_input_error(bound_with_counts(c(1, NA, 2)), "whole numbers")
  expect_input_error(bound_with_counts(c("1", "2", "3")), "`counts`")
  expect_input_error(bound_with_counts(factor(3:1)), "`counts`")
  expect_input_error(bound_with_counts(1:2), "each row")
  expect_input_error(bound_with_counts(matrix(1, 3, 2)), "shape")
  expect_input_error(bound_with_counts(c(0, 0, 0)), "rows")
  expect_input_error(bound_with_counts(c(1e12, 1, 0)), "at most")
})

test_that("the error for a misplaced table or formula suggests the correct call", {
  expect_input_error(risk_bound(long, risks), "site", "risk_bound(loss ~ site, ..., data = df)")
  expect_input_error(risk_bound(loss ~ model + site, risks, data = long), "loss ~ a | b")
  expect_input_error(risk_bound(loss ~ ., risks, data = long), "one predictor")
  expect_input_error(risk_bound(~model, risks, data = long), "on the left")
  expect_input_error(long |> risk_bound(loss ~ model, risks), "loss ~ model", "data = _")
  expect_input_error(long |> cdf_bound(loss ~ model), "cdf_bound(loss ~ model")
  expect_input_error(long |> certify(loss ~ model, risks, target = 1), "certify(loss ~ model")
  expect_input_error(risk_bound("loss", risks, data = long), "formula")
  expect_input_error(risk_bound(loss ~ model, risks, data = long, group = long$site), "`group`")
  expect_input_error(risk_bound(loss ~ maker, risks, data = long), "maker", "model")
  expect_input_error(risk_bound(model ~ site, risks, data = long), "factor")
  expect_input_error(risk_bound(loss ~ model, risks, data = long[0, ]), "has no rows")
  expect_input_error(risk_bound(loss ~ model, risks, data = as.matrix(wide)), "`data`")
  expect_input_error(risk_bound(wide, risks, group = "site"), "each row")
})

test_that("counts in another column order, and labels that do not exist, are errors", {
  x <- data.frame(a = 1:2, b = 3:4)
  expect_error(
    risk_bound(x, cvar(0.5), counts = data.frame(b = 1:2, a = 3:4)), "same order",
    class = "riskbound_error"
  )
  expect_error(risk_bound(x$a ~ 1 | x$typo, cvar(0.5)), "typo", class = "riskbound_error")
})

test_that("a rate with its denominator as `counts` is rejected, unless it is a cluster's mean", {
  arms <- data.frame(arm = c("a", "b"), errors = c(85, 500), total = c(5000, 50000))
  compute_bound <- function(...) risk_bound(..., risk = expected_loss(), support = c(0, 1))
  phrases <- c("is an average over", "two rows for each sample")
  expect_input_error(compute_bound(errors / total ~ arm, data = arms, counts = total), phrases)
  expect_input_error(compute_bound(1 - errors / total ~ 1, data = arms, counts = total), phrases)
  expect_input_error(
    risk_bound(arms$errors / arms$total, expected_loss(), counts = arms$total), phrases
  )
  expect_input_error(compute_bound(cbind(errors, total) ~ arm, data = arms), phrases[[2]])
  expect_equal(
    compute_bound(errors / total ~ 1, data = arms, counts = total, id = arm)$bound,
    compute_bound(errors / total ~ 1, data = arms)$bound
  )
  expect_identical(compute_bound(errors / 1000 ~ 1, data = arms, counts = total)$n, 55000)
})

test_that("a precomputed rate with its denominator as `counts` is rejected", {
  days <- data.frame(day = 1:4, errors = c(85, 0, 500, 0), total = c(5003, 977, 50021, 0))
  days$rate <- days$errors / days$total
  compute_bound <- function(..., data = days) {
    risk_bound(..., risk = value_at_risk(0.5), data = data, counts = total, missing = "drop")
  }
  expect_input_error(compute_bound(rate ~ 1), "is 500 / 50021", "two rows for each sample")
  for (formula in c(rate ~ day, 1 - rate ~ 1, 100 * rate ~ 1, signif(rate, 15) ~ 1)) {
    expect_input_error(compute_bound(formula), "looks like an average over `total` cases")
  }
  expect_input_error(
    risk_monitor(rate ~ 1, value_at_risk(0.5), 0.1, data = days[1:3, ], counts = total, time = day),
    "looks like an average"
  )
  expect_identical(compute_bound(signif(rate, 10) ~ 1)$n, 56001)
  expect_identical(compute_bound(rate ~ 1, data = days[1:3, ], id = day, per_id = "rows")$n_ids, 3)
  # Only later rows have errors.
  large <- data.frame(total = 100 + 1:5000 %% 97)
  large$rate <- (1:5000 > 4000) * 2 / large$total
  expect_input_error(compute_bound(rate ~ 1, data = large), "looks like an average")
})

test_that("counted values are not rejected as rates", {
  set.seed(1)
  expect_accepted <- function(values, counts) {
    expect_identical(risk_bound(values, value_at_risk(0.5), counts = counts)$n, sum(counts))
  }
  counts <- as.double(sample(1e4, 50))
  expect_accepted(1:50, counts)
  expect_accepted(runif(50), counts)
  # Each of these values times its count is a whole number.
  expect_accepted(round(runif(50), 7), rep(1e7, 50))
  expect_accepted(1:50 / 2^21, rep(2^21, 50))
  expect_accepted(1:50 / 5^9, rep(5^9, 50))
  expect_accepted(1:50 / 1001, counts * 1001)
  expect_accepted(1 / 1:18, as.double(1:18))
  # These products are whole only within their rounding error.
  expect_accepted(1e6 * runif(3), c(1e9 + 7, 1e9 + 9, 1e9 + 21))
})
