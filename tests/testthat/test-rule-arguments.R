predictions <- withr::with_seed(51, {
  score <- runif(400)
  data.frame(
    .pred_no = 1 - score, .pred_yes = score, u = rep(1:10, each = 40), w = runif(400),
    truth = factor(ifelse(runif(400) < score, "yes", "no")), site = c("a", "b")
  )
})

calibrate_recall <- function(..., scores = predictions) {
  calibrate_threshold(scores, ...,
    event = "yes", loss = "false_negative", target = 0.4, thresholds = 0:9 / 10
  )
}

calibrate_sets <- function(scores, truth, ...) {
  calibrate_threshold(scores, {{ truth }}, loss = "hamming", thresholds = 1:9 / 10, ...)
}

test_that("a column takes precedence over a variable in every row argument", {
  u <- 1:400
  w <- rep(1, 400)
  site <- rep(c("b", "a"), 200)
  truth <- rev(predictions$truth)
  tabulate_rule <- function(...) as.data.frame(calibrate_recall(..., max_weight = 40))
  from_columns <- tabulate_rule(truth, id = u, weights = w, group = site)
  expect_identical(from_columns, tabulate_rule(predictions$truth,
    id = predictions$u, weights = predictions$w, group = predictions$site
  ))
  expect_identical(unique(from_columns$n_ids), 10)
  expect_identical(
    tabulate_rule(.data$truth, id = u + 0, weights = 1 * w, group = paste(site)), from_columns
  )
  from_variables <- tabulate_rule(truth,
    id = u, weights = w, group = site, scores = predictions[1:2]
  )
  expect_identical(sum(from_variables$n_ids[c(1, 11)]), sum(truth == "yes") + 0)
  expect_identical(
    tabulate_rule(.env$truth, id = .env$u, weights = .env$w, group = .env$site), from_variables
  )
  expect_identical(tabulate_rule(!!truth, id = !!u, weights = !!w, group = !!site), from_variables)

  rule <- calibrate_recall(truth, group = site)
  rule$threshold[] <- c(0.2, 0.7)
  flag_rows <- function(group) unname(predictions$.pred_yes > rule$threshold[group])
  expect_identical(predict(rule, predictions, group = site), flag_rows(predictions$site))
  expect_identical(predict(rule, predictions, group = .env$site), flag_rows(site))
  expect_identical(predict(rule, predictions, group = !!site), flag_rows(site))
})

test_that("abstention accepts pronouns and injection too", {
  u <- predictions$u
  count_ids <- function(...) {
    calibrate_abstention(predictions$w, u > 9, target = 0.5, thresholds = 0, ...)$n_ids
  }
  expect_identical(c(count_ids(id = u), count_ids(id = .env$u), count_ids(id = !!u)), rep(10, 3))
})

test_that("a misspelt column is an error, and a forwarded NULL is not", {
  expect_input_error(calibrate_recall(truth, id = predictions$user), "`predictions$user` is NULL")
  expect_input_error(calibrate_recall(truth, id = user), "Cannot evaluate `user`", "site")
  expect_input_error(calibrate_recall(), "`truth` is missing")
  expect_input_error(calibrate_recall(NULL), "`truth` must be", "not NULL")
  no_id <- NULL
  expect_identical(calibrate_recall(truth, id = no_id), calibrate_recall(truth))
})

test_that("a column that is an argument is not a class", {
  table <- with(predictions, data.frame(no = .pred_no, yes = .pred_yes, w))
  rule <- calibrate_sets(table, predictions$truth, weights = w, max_weight = 1)
  expect_identical(rule$classes, c("no", "yes"))
  table <- with(predictions, data.frame(score = .pred_yes, truth, u, site))
  rule <- calibrate_recall(truth, id = u, group = site, scores = table)
  expect_identical(rule$bound, calibrate_recall(truth, id = u, group = site)$bound)
})

test_that("tidymodels' confidence limits are not classes", {
  limits <- with(predictions, data.frame(
    .pred_lower_no = 0, .pred_upper_no = 1, .pred_lower_yes = .pred_yes / 2, .pred_upper_yes = 1
  ))
  with_limits <- cbind(limits, predictions)
  expected <- calibrate_sets(predictions, truth)
  for (table in list(with_limits, as.matrix(with_limits[1:6]))) {
    for (labels in list(with_limits$truth, as.character(with_limits$truth))) {
      rule <- calibrate_sets(table, labels)
      expect_identical(as.data.frame(rule), as.data.frame(expected))
      expect_identical(predict(rule, table), predict(expected, predictions))
    }
  }
  by_class <- calibrate_threshold(
    with_limits, truth, group = truth, loss = "miscoverage", target = 0.5
  )
  expect_named(by_class$threshold, c("no", "yes"))
  unnamed <- calibrate_sets(with_limits$.pred_yes, with_limits$truth == "yes")
  expect_identical(predict(unnamed, with_limits[c(3, 4, 6)]), predict(unnamed, with_limits[6]))
})

test_that("only the levels of a factor are classes, whatever their names", {
  extra <- cbind(predictions, .pred_other = 0.5)
  rule <- calibrate_sets(extra, truth)
  expect_identical(rule$classes, c("no", "yes"))
  expect_match(capture_print(rule), "not used as classes: \".pred_other\"")
  expect_length(calibrate_sets(extra, factor(truth, c("no", "yes", "other")))$classes, 3)
  expect_length(calibrate_sets(extra, as.character(truth))$classes, 3)
  income <- data.frame(.pred_lower_middle = c(1, 0), .pred_middle = 0:1, .pred_upper_middle = 0)
  expect_length(calibrate_sets(income, c("lower_middle", "middle"))$classes, 3)
})

test_that("predict() distinguishes groups that differ only in case", {
  rule <- calibrate_recall(truth, group = factor(site, labels = c("a", "A")))
  rule$threshold[] <- c(0.2, 0.7)
  expect_identical(predict(rule, c(0.5, 0.5), group = c("a", "A")), c(TRUE, FALSE))
})

test_that("input above the size limit is an error before it is materialized", {
  skip_if(.Machine$sizeof.pointer < 8)
  limit <- "3,000,000,000 values"
  expect_input_error(
    calibrate_threshold(1:3e9, 1:3e9, group = 1:3e9, loss = "false_negative"), limit
  )
  expect_input_error(calibrate_threshold(0.5, 1:3e9, loss = "false_negative"), limit, "`truth`")
  expect_input_error(calibrate_abstention(1:3e9, 1:3e9, target = 0.1), limit, "`confidence`")
  expect_input_error(calibrate_abstention(0.5, 1:3e9, target = 0.1), limit)
  expect_input_error(calibrate_recall(truth, group = 1:3e9), "400 rows")
  expect_input_error(predict(calibrate_recall(truth), 1:3e9), limit, "batches")
})
