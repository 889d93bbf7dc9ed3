limits <- risk_ci(make_example_losses(), list(mean = expected_loss(), median = value_at_risk(0.5)),
  group = make_example_groups(), support = c(0, 1)
)

test_that("gaps are differences of opposite limits, for each pair within a stratum", {
  rows <- as.data.frame(limits)
  for (between in c("predictor", "group")) {
    gaps <- as.data.frame(risk_gap(limits, between))
    keys <- paste(rows[[between]], rows[[setdiff(c("predictor", "group"), between)]], rows$risk)
    first <- rows[match(paste(gaps$first, gaps$within, gaps$risk), keys), ]
    second <- rows[match(paste(gaps$second, gaps$within, gaps$risk), keys), ]
    expect_identical(gaps$estimate, first$estimate - second$estimate)
    expect_close(gaps$lower, first$lower - second$upper, 1e-15)
    expect_close(gaps$upper, first$upper - second$lower, 1e-15)
    expect_identical(gaps$proved, first$lower > second$upper | first$upper < second$lower)
  }
})

test_that("every pair appears once, in order", {
  gaps <- as.data.frame(risk_gap(limits))
  expect_identical(gaps[1:4], data.frame(
    first = rep(c("good", "good", "fair"), each = 4),
    second = rep(c("fair", "poor", "poor"), each = 4),
    within = rep(c("north", "south"), each = 2), risk = c("mean", "median")
  ))
  expect_named(gaps[5:8], c("estimate", "lower", "upper", "proved"))
})

test_that("a predictor that lacks a group is compared only in its observed groups", {
  cells <- data.frame(loss = 1:5, model = c("a", "b", "b", "c", "c"), site = c(2, 1, 2, 1, 2))
  gaps <- as.data.frame(risk_gap(risk_ci(loss ~ model | site, expected_loss(), data = cells)))
  expect_identical(paste0(gaps$first, gaps$second, gaps$within), c("ab2", "ac2", "bc1", "bc2"))
  expect_identical(gaps$estimate, c(-2, -4, -2, -2))
})

test_that("a difference with a zero or infinite limit is not significant", {
  for (value in c(3, Inf)) {
    gaps <- as.data.frame(risk_gap(risk_ci(matrix(value, 50, 2), value_at_risk(0.5))))
    expect_identical(c(gaps$lower, gaps$upper), if (value == 3) c(0, 0) else c(-Inf, Inf))
    expect_false(gaps$proved)
  }
})

test_that("an inexact difference is rounded outward", {
  gaps <- as.data.frame(risk_gap(risk_ci(list(rep(1, 50), rep(1e-20, 50)), value_at_risk(0.5))))
  expect_lt(gaps$lower, 1)
  expect_gte(gaps$upper, 1)
})

test_that("the output gives the direction of a significant difference", {
  compute_gap <- function(a, b) risk_gap(risk_ci(list(a = a, b = b), value_at_risk(0.5)))
  low <- rep(1, 50)
  high <- rep(3.5, 50)
  expect_match(format(compute_gap(low, high)), "lower for a than for b, by 2.5 ")
  expect_match(capture_print(compute_gap(high, low)), "higher for a than for b.*1 of 1 significant")
  expect_match(format(compute_gap(1:50, 2:51)), "does not show that they are equal")
})

test_that("risk_gap() requires a risk_ci with two comparable samples", {
  expect_input_error(risk_gap(risk_bound(make_example_losses(), cvar(0.5))), "risk_ci()")
  expect_input_error(risk_gap(limits, "risk"), "`between`")
  expect_input_error(risk_gap(risk_ci(make_example_losses(), cvar(0.5)), "group"), "no two groups")
  expect_input_error(risk_gap(risk_ci(matrix(0, 1, 4000), expected_loss())), "limit")
})
