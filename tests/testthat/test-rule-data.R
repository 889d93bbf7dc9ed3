set.seed(1)
cases <- data.frame(
  probability = runif(600), site = factor(rep(c("north", "south"), c(590, 10))),
  user = rep(1:300, 2), weight = rep(1:2, 300)
)
cases$is_fraud <- runif(600) < cases$probability
cases$cost <- as.double(!cases$is_fraud)

test_that("every per-observation argument is evaluated in `data`, where a column has precedence", {
  probability <- is_fraud <- cost <- site <- user <- weight <- "masked"
  rule <- cases |> calibrate_threshold(probability, is_fraud,
    loss = "false_negative", target = 0.3, group = site, id = user, weights = weight,
    max_weight = 4, data = _
  )
  expected <- with(cases, calibrate_threshold(probability, is_fraud,
    loss = "false_negative", target = 0.3, group = site, id = user, weights = weight, max_weight = 4
  ))
  expect_identical(summary(rule), summary(expected))
  rule <- cases |> calibrate_abstention(probability, cost,
    target = 0.4, support = 0:1, group = site, id = user, weights = weight, max_weight = 4, data = _
  )
  expected <- with(cases, calibrate_abstention(probability, cost,
    target = 0.4, support = 0:1, group = site, id = user, weights = weight, max_weight = 4
  ))
  expect_identical(summary(rule), summary(expected))

  cost <- numeric(600)
  rule <- calibrate_abstention(probability, .env$cost, target = 0.4, support = 0:1, data = cases)
  expect_identical(summary(rule)$estimate, 0)
  calibrate <- function(loss) {
    calibrate_abstention(probability, {{ loss }}, target = 0.4, support = 0:1, data = cases)
  }
  expect_match(format(calibrate(cost)), "mean of cost among answered .* with probability above")
})

test_that("`data` has the checks of the other verbs", {
  calibrate <- function(data) {
    calibrate_abstention(probability, !is_fraud, target = 0.4, data = data)
  }
  expect_input_error(calibrate(as.matrix(cases)), "`data` must be a data frame")
  expect_input_error(calibrate(cases[-1]), "Cannot evaluate `probability`")
  outside <- runif(600)
  expect_input_error(
    calibrate_threshold(outside, outside > 0.5, loss = "hamming", data = cases), "uses no column"
  )
  expect_input_error(
    calibrate_threshold(probability, is_fraud,
      loss = "hamming", thresholds = sort(cases$probability), data = cases
    ),
    "same rows"
  )
  expect_input_error(
    calibrate_abstention(probability, cost, target = 1, support = range(cases$cost), data = cases),
    "same rows"
  )
  expect_input_error(cases |> calibrate_abstention(probability, cost, target = 1), "data = _")
  skip_if_not_installed("dplyr")
  expect_input_error(calibrate(dplyr::group_by(cases, site)), "grouped by site", "ungroup")
})

test_that("predict() gives NA and a warning for a group or class without a threshold", {
  calibrate <- function(target) {
    calibrate_threshold(probability, is_fraud,
      loss = "false_negative", target = target, group = site, data = cases
    )
  }
  rule <- calibrate(0.1)
  expect_warning(
    flags <- predict(rule, c(1, 1, 0, 0), group = rep(c("north", "south"), 2)),
    "\"south\".*2\\s+rows",
    class = "riskbound_no_threshold"
  )
  expect_identical(flags, c(TRUE, NA, FALSE, NA))
  expect_identical(expect_silent(predict(rule, 1, group = "north")), TRUE)
  expect_input_error(predict(rule, 1, group = "east"), "not calibrated on group")
  expect_input_error(predict(calibrate(1e-4), 1, group = "north"), "has no threshold")

  scores <- cbind(north = cases$probability, south = 1 - cases$probability)
  rule <- calibrate_threshold(scores, site,
    loss = "miscoverage", target = 0.1, group = site, data = cases
  )
  expect_warning(
    sets <- predict(rule, scores[1:3, ]), "class \"south\".*3\\s+rows",
    class = "riskbound_no_threshold"
  )
  expect_identical(sets, cbind(north = scores[1:3, 1] > rule$threshold[[1]], south = NA))
})

test_that("only the methods that report every threshold build the table", {
  rule <- calibrate_threshold(probability, is_fraud,
    loss = "false_negative", target = 0.1, group = site, id = user, data = cases
  )
  expect_identical(unique(summary(rule)$loss), "false_negative")
  namespace <- asNamespace("riskbound")
  rlang::env_binding_unlock(namespace, "build_rule_table")
  withr::defer(rlang::env_binding_lock(namespace, "build_rule_table"))
  rlang::local_bindings(
    build_rule_table = function(rule) stop("The table was built."), .env = namespace
  )
  expect_error(as.data.frame(rule), "The table was built.")
  expect_output(print(rule), "recall is at least 90%")
  expect_match(format(rule), "no threshold for group south")
  expect_identical(predict(rule, 1, group = "north"), TRUE)
  expect_identical(summary(rule)$bound, c(0.1, NA))
  expect_identical(unname(confint(rule)[, "upper"]), c(0.1, 1))
  expect_identical(glance.riskbound_result(rule)$thresholds, length(fine_grid))
})
