m <- expected_loss()
flags <- data.frame(a = 1:200 <= 8, b = 1:200 <= 30)
results <- c(make_example_results(), make_edge_case_results(), list(
  comparison = risk_compare(flags, m),
  monitor = update(risk_monitor(flags, m, 0.1), flags, time = 2)
))

test_that("confint() gives exact limits, with the end of the support on an open side", {
  expected <- binom.test(8, 200, conf.level = 0.9)$conf.int
  expect_equal(
    confint(risk_ci(flags$a, m, delta = 0.1), level = 0.9),
    matrix(expected, 1, dimnames = list("expected_loss()", c("lower", "upper")))
  )
  expect_close(c(confint(risk_bound(flags$a, m))), c(0, expected[[2]]), 1e-7)
  expect_close(c(confint(certify(flags$a, m, 0.1))), c(0, expected[[2]]), 1e-7)
  scores <- risk_bound(!flags$a, m, better = "higher")
  expect_close(c(confint(scores)), c(1 - expected[[2]], 1), 1e-7)
  expect_identical(confint(risk_bound(1:99, value_at_risk(0.5)))[[1]], -Inf)
})

test_that("confint() names its rows, and selects them by `parm`", {
  intervals <- risk_ci(flags, list(rate = m), group = rep(c("x", "y"), 100))
  expect_identical(rownames(confint(intervals))[2:3], c("a | y | rate", "b | x | rate"))
  expect_identical(confint(intervals, "a | y | rate"), confint(intervals)[2, , drop = FALSE])
  expect_identical(confint(intervals, -1), confint(intervals)[-1, ])
  expect_input_error(confint(intervals, "c"), "`parm`", "a | x | rate")
  expect_input_error(confint(intervals, 0.9), "`parm`")
  expect_identical(rownames(confint(results$comparison)), "a - b | expected_loss()")
  expect_identical(rownames(confint(cdf_bound(c(1, 2, 2)))), c("P(loss <= 1)", "P(loss <= 2)"))
})

test_that("confint() reports a monitor's latest analysis and a rule's selected threshold", {
  expect_identical(unname(confint(results$monitor)[, "upper"]), results$monitor$upper[3:4])
  expect_identical(c(confint(results$threshold_rule)), c(0, results$threshold_rule$bound))
  expect_identical(c(confint(results$no_threshold)), c(0, 1))
  set.seed(1)
  scores <- runif(600)
  rule <- calibrate_threshold(scores, runif(600) < scores,
    loss = c("false_negative", "false_positive"), target = c(0.5, 0.6), group = rep(1:2, 300)
  )
  expect_identical(unname(confint(rule)[, "upper"]), c(t(rule$bound)))
  expect_identical(summary(rule)$threshold, rep(unname(rule$threshold), each = 2))
})

test_that("another confidence level is an error that gives its delta", {
  expect_input_error(confint(results$risk_ci, level = 0.9), "0.95", "delta = 0.1`")
  expect_input_error(confint(results$risk_ci, conf.level = 0.99), "delta = 0.01`")
  expect_input_error(confint(results$risk_ci, level = 95), "`level`")
  skip_if_not_installed("generics")
  expect_input_error(generics::tidy(results$risk_ci, conf.level = 0.9), "delta = 0.1`")
})

test_that("every class has summary(), and all with limits have confint() and broom's columns", {
  skip_if_not_installed("generics")
  for (name in names(results)) {
    result <- results[[name]]
    expect_s3_class(summary(result), "data.frame")
    if (inherits(result, "inverted_statistic")) {
      expect_input_error(confint(result), "no confidence limits")
      next
    }
    intervals <- confint(result)
    expect_true(all(intervals[, "lower"] <= intervals[, "upper"]), info = name)
    expect_identical(anyDuplicated(rownames(intervals)), 0L, info = name)
    tidied <- generics::tidy(result, conf.int = TRUE, conf.level = 0.95)
    if (!inherits(result, c("threshold_rule", "risk_monitor"))) {
      expect_identical(c(tidied$conf.low, tidied$conf.high), c(intervals), info = name)
    }
    expect_identical(tidied[["p.value"]], tidied[["p_value"]])
  }
  rule <- results$threshold_rule
  expect_identical(generics::tidy(rule)$conf.high, rule[, "bound"])
})

test_that("summary() of a certificate counts each model's decisions", {
  counts <- summary(certify(flags, list(m, value_at_risk(0.5)), c(0.05, 0)))
  expect_identical(counts$n_pass, c(1L, 1L))
  expect_identical(counts$n_fail, 0:1)
  expect_identical(counts$n_inconclusive, 1:0)
})
