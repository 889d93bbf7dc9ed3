predictions <- make_predictions(120)
old_rows <- predictions[predictions$model == "old", ]
expected <- as.data.frame(metric_ci(old_rows, truth, estimate, prob = risk))
as_text <- function(x) ifelse(x, "bad", "good")

expect_same_metrics <- function(truth, estimate, event = NULL) {
  data <- vctrs::data_frame(truth = truth, estimate = estimate, risk = old_rows$risk)
  result <- metric_ci(data, truth, estimate, prob = "risk", event = event)
  testthat::expect_identical(as.data.frame(result), expected)
}

test_that("every encoding of the classes gives the same result", {
  truth <- old_rows$truth
  estimate <- old_rows$estimate
  expect_same_metrics(as.integer(truth), as.double(estimate))
  expect_same_metrics(as.double(truth), estimate, TRUE)
  expect_same_metrics(truth, as.integer(estimate), 1)
  expect_same_metrics(!truth, !estimate, FALSE)
  expect_same_metrics(2 - truth, 2L - estimate, 1)
  expect_same_metrics(as_text(truth), as_text(estimate), "bad")
  expect_same_metrics(factor(as_text(truth)), factor(as_text(estimate), c("good", "bad")), "bad")
  expect_same_metrics(ordered(as_text(truth), c("good", "bad")), as_text(estimate), factor("bad"))
  expect_same_metrics(factor(as.integer(truth)), estimate, 1)
  expect_same_metrics(as_text(truth), factor(as_text(estimate), c("?", "bad", "good")), "bad")
})

test_that("haven's labelled codes match by label or by code", {
  skip_if_not_installed("haven")
  as_labelled <- function(x) haven::labelled(2 - x, c(bad = 1, good = 2))
  for (event in list("bad", 1)) {
    expect_same_metrics(as_labelled(old_rows$truth), as_labelled(old_rows$estimate), event)
    expect_same_metrics(as_labelled(old_rows$truth), 2 - old_rows$estimate, event)
    expect_same_metrics(as_labelled(old_rows$truth), as_text(old_rows$estimate), event)
  }
  expect_same_metrics(as_text(old_rows$truth), as_labelled(old_rows$estimate), "bad")
  expect_same_metrics(haven::labelled(old_rows$truth + 0, c(bad = 1, good = 0)), old_rows$estimate)
  data <- old_rows
  data$truth <- haven::labelled_spss(
    replace(2 - old_rows$truth, 1, 9), c(bad = 1, good = 2), na_values = 9
  )
  data$estimate <- as_labelled(old_rows$estimate)
  expect_input_error(metric_ci(data, truth, estimate, event = "bad"), "`truth` is missing in 1 row")
  expect_identical(
    confint(metric_ci(data, truth, estimate, event = "bad", missing = "drop")),
    confint(metric_ci(old_rows[-1, ], truth, estimate))
  )
})

test_that("ambiguous classes are errors", {
  data <- transform(old_rows, label = as_text(truth), predicted = as_text(estimate))
  expect_input_error(metric_ci(data, label, predicted), "`event` is missing", "\"bad\"")
  expect_identical(
    metric_ci(data, label, predicted, "bal_accuracy")$estimate, expected$estimate[[2]]
  )
  expect_input_error(metric_ci(data, factor(truth + 0), estimate, "sens"), "`event` is missing")
  expect_input_error(metric_ci(data, label, predicted, event = "Bad"), "does not have")
  expect_input_error(metric_ci(data, label, toupper(predicted), "accuracy"), "\"BAD\"")
  expect_input_error(metric_ci(data, truth + 0, estimate + 1, "accuracy"), "`estimate` has \"2\"")
  expect_input_error(metric_ci(data, truth, risk), "as `prob`")
  expect_input_error(metric_ci(data, truth, estimate, risk), "`prob = column`")
  expect_input_error(
    metric_ci(data, replace(label, 1, "bad "), predicted, "accuracy"), "white space"
  )
  expect_input_error(metric_ci(data, replace(label, 1, ""), predicted, "accuracy"), "blank")
  expect_input_error(metric_ci(data, latency, latency, "accuracy"), "non-integer")
  data$.pred_good <- 1 - data$risk
  expect_input_error(
    metric_ci(data, label, prob = .pred_good, event = "bad"), "`prob` is the column of \"good\""
  )
  complement <- metric_ci(data, label, prob = 1 - .pred_good, event = "bad")
  expect_close(complement$estimate, expected$estimate[8:9])
  expect_input_error(metric_ci(data, truth, prob = qlogis(risk)), "needs probabilities")
  scores <- metric_ci(data, truth, metrics = "roc_auc", prob = qlogis(risk))
  expect_identical(scores$estimate, expected$estimate[[8]])
  data$.pred_bad <- data$risk / 2
  expect_input_error(
    metric_ci(data, label, prob = c(.pred_good, .pred_bad), event = "bad"), "sum to 1"
  )
})

test_that("columns may be strings, and tables of any class", {
  get_table <- function(data, ...) as.data.frame(metric_ci(data, truth, estimate, "sens", ...))
  by_sex <- get_table(predictions, model = model, by = sex)
  name <- "sex"
  expect_identical(get_table(predictions, model = "model", by = name), by_sex)
  expect_identical(
    get_table(predictions[240:1, ], model = model, by = .data[[name]])[-2], by_sex[-2]
  )
  expect_identical(
    as.data.frame(metric_ci(old_rows, "truth", "estimate", prob = "risk", by = NULL)), expected
  )
  skip_if_not_installed("dplyr")
  expect_identical(get_table(predictions, model = model, by = all_of(name)), by_sex)
  expect_identical(get_table(dplyr::group_by(predictions, sex), model = model), by_sex)
  expect_identical(get_table(dplyr::group_by(predictions, model, sex), model = model), by_sex)
  expect_input_error(get_table(dplyr::group_by(predictions, model)), "model = model")
  expect_input_error(get_table(dplyr::group_by(predictions, case), by = sex), "grouped by case")
  skip_if_not_installed("data.table")
  expect_identical(
    get_table(data.table::as.data.table(predictions), model = model, by = sex), by_sex
  )
})

test_that("several `by` columns give the combinations that occur, or all of factors", {
  data <- transform(old_rows, site = ifelse(sex == "F" & case > 60, "y", "x"))
  result <- metric_ci(data, truth, estimate, "accuracy", by = c(sex, site))
  expect_identical(paste(result$sex, result$site), c("F x", "F y", "M x"))
  expect_identical(result$n, as.double(table(paste(data$sex, data$site))))
  data <- transform(data, sex = factor(sex), site = factor(site))
  declared <- metric_ci(data, truth, estimate, "accuracy", by = c(sex, site))
  expect_identical(declared$n, c(result$n, 0))
  expect_identical(confint(declared)[1:3, ], confint(result))
})

test_that("resampled predictions need their model and their case", {
  data <- transform(predictions, .config = model, .row = case)
  expect_input_error(metric_ci(data, truth, estimate), "model = .config")
  repeated <- rbind(data, data)
  expect_input_error(metric_ci(repeated, truth, estimate, model = .config), "id = .row")
  expect_close(
    metric_ci(repeated, truth, estimate, "ppv", model = .config, id = .row)$lower,
    metric_ci(data, truth, estimate, "ppv", model = .config)$lower, 1e-6
  )
})

test_that("a metric set gives its metrics", {
  # The structure of yardstick::metric_set().
  new_metric_set <- function(...) {
    structure(
      identity, class = c("class_prob_metric_set", "metric_set", "function"), metrics = list(...)
    )
  }
  metric <- structure(
    identity, direction = "maximize", class = c("class_metric", "metric", "function")
  )
  metrics <- new_metric_set(sens = metric, `yardstick::roc_auc` = metric)
  expect_identical(
    metric_ci(old_rows, truth, estimate, metrics, prob = risk)$metric, c("sens", "roc_auc")
  )
  expect_input_error(metric_ci(old_rows, truth, estimate, new_metric_set(kap = metric)), "\"kap\"")
  tweaked <- new_metric_set(f_meas = structure(metric, static = "beta"))
  expect_input_error(metric_ci(old_rows, truth, estimate, tweaked), "metric_tweak")
})

test_that("support is checked as in the other verbs", {
  data <- transform(old_rows, predicted = latency + 10 * risk)
  expect_input_error(metric_ci(data, latency, predicted), "support = list(mae")
  expect_identical(metric_ci(data, latency, predicted, "rmse")$upper, Inf)
  expect_input_error(metric_ci(data, latency, predicted, support = c(0, 10)), "a list of ranges")
  expect_input_error(metric_ci(data, latency, predicted, support = list(mae = 0:1)), "outside")
  expect_input_error(metric_ci(data, truth, estimate, support = list(sens = 0:1)), "does not use")
  expect_input_error(
    metric_ci(data, latency, predicted, support = list(mae = c(0, max(data$latency)))), "same rows"
  )
  seconds <- metric_ci(data, latency, predicted, support = list(mae = c(0, 10)))
  data$latency <- as.difftime(data$latency, units = "secs")
  expect_input_error(metric_ci(data, latency, predicted, "mae"), "must be one too")
  data$predicted <- as.difftime(data$predicted / 60, units = "mins")
  durations <- metric_ci(data, latency, predicted, support = list(mae = c(0, 10)))
  expect_equal(confint(durations), confint(seconds))
  expect_match(format(durations), "secs")
})

test_that("other bad input is an error that names its cause", {
  expect_input_error(metric_ci(old_rows$truth, old_rows$estimate), "a data frame")
  expect_input_error(metric_ci(old_rows[0, ], truth, estimate), "no rows")
  expect_input_error(metric_ci(old_rows), "needs `truth`")
  expect_input_error(metric_ci(old_rows, truth), "Give `estimate`")
  expect_input_error(metric_ci(old_rows, truth, estimate, "roc_auc"), "needs `prob`")
  expect_input_error(metric_ci(old_rows, truht, estimate), "truht")
  expect_input_error(metric_ci(old_rows, "truht", estimate), "must name columns")
  expect_input_error(metric_ci(old_rows, truth, TRUE), "each of the 120 rows")
  expect_input_error(metric_ci(old_rows, c(truth, sex), estimate), "one column")
  expect_input_error(metric_ci(old_rows, truth, estimate, "f1"), "f_meas")
  expect_input_error(metric_ci(old_rows, truth, estimate, c("sens", "mae")), "cannot be combined")
  expect_input_error(metric_ci(old_rows, truth, estimate, conf.level = 0.9), "delta = 0.1")
  expect_input_error(
    metric_ci(old_rows, truth, estimate, by = replace(sex, 1, NA)), "missing in 1 row"
  )
  expect_input_error(metric_ci(transform(old_rows, n = sex), truth, estimate, by = n), "Rename")
  many_classes <- data.frame(truth = 1:2000, estimate = 1:2000)
  expect_input_error(metric_ci(many_classes, factor(truth), estimate), "above the limit")
})

test_that("an expression that summarises the same rows is an error", {
  rows <- data.frame(p = 1:40 / 41, y = 1:40 > 30, site = gl(2, 20))
  training <- data.frame(p = 1:9 / 10)
  expect_input_error(metric_ci(rows, y, p > quantile(p, 0.8), "ppv"), "`quantile(p, 0.8)` is")
  expect_input_error(metric_ci(rows, y, p > stats::median(rows$p), "ppv"), "same rows")
  expect_input_error(metric_ci(rows, y, p > 0.5, "ppv", by = rank(p) > 20), "same rows")
  expect_input_error(certify_metrics(rows, mean(p > mean(p)) <= 0.9), "same rows")
  expect_identical(
    metric_ci(rows, y, p > median(training$p), "ppv")$lower,
    metric_ci(rows, y, p > 0.5, "ppv")$lower
  )
})

test_that("a criterion names the value of a cluster that it takes as the best", {
  attempts <- data.frame(question = rep(1:100, each = 4), passed = c(TRUE, FALSE, FALSE, FALSE))
  certify_best <- function(...) certify_metrics(attempts, ..., id = question, per_id = "best")
  expect_match(format(certify_best(mean(passed) >= 0.9)), "with passed in any row", fixed = TRUE)
  expect_match(format(certify_best(mean(passed) <= 0.1)), "with passed in every row", fixed = TRUE)
  expect_match(format(certify_best(quantile(question, 0.5) <= 90)), "cluster's minimum question")
  expect_input_error(certify_best(mean(passed) >= 0.9, mean(passed) <= 0.1), "both directions")
})

test_that("three classes are named in a sentence on one of them, and declared under anytime()", {
  rows <- data.frame(y = rep(c("a", "b", "c"), 50), p = c(0.9, 0.1, 0.1))
  certificate <- certify_metrics(rows, brier_class <= 0.5, truth = y, prob = p, event = "a")
  expect_match(format(certificate), "Brier score (\"a\" against all other classes)", fixed = TRUE)
  expect_input_error(metric_ci(rows, y, y, "sens", method = anytime()), "must be a factor")
  expect_length(metric_ci(rows, factor(y, letters[1:3]), y, "sens", method = anytime())$lower, 3)
})

test_that("a comparison checks `truth` when another id is repeated, and the range of a margin", {
  rows <- data.frame(case = 1:20, model = gl(2, 20), y = 1:20 > 10, p = 1:40 %% 2 == 0)
  compare <- function(rows, ...) {
    metric_compare(rows, "y", "p", "accuracy", model = "model", id = "case", ...)
  }
  expect_input_error(compare(rows, baseline = "1", margin = 2), "did you mean 0.02?")
  rows$y[21:40] <- !rows$y[21:40]
  expect_input_error(compare(rows[c(1, 1:40), ]), "different `truth`")
})

test_that("scores or logicals as `estimate` get no hint to declare them as classes", {
  rows <- transform(make_predictions(), truth = ifelse(truth, "yes", "no"))
  errors <- list(
    expect_input_error(metric_ci(rows, truth, risk, "accuracy"), "has non-integer", "as `prob`"),
    expect_input_error(metric_ci(rows, truth, risk > 0.5, "accuracy"), "Make `truth` logical")
  )
  for (error in errors) expect_no_match(conditionMessage(error), "declare")
})
