predictions <- transform(make_predictions(), correct = truth == estimate)
new_rows <- predictions[predictions$model == "new", ]
decision_columns <- c("estimate", "p_value", "p_adjusted", "certified", "bound", "decision")

expect_same_decisions <- function(result, expected) {
  testthat::expect_equal(
    as.data.frame(result)[decision_columns], as.data.frame(expected)[decision_columns],
    tolerance = 1e-4
  )
}

test_that("a criterion is the test of certify(), in its own direction", {
  for (target in c(0.6, 0.78, 0.9)) {
    for (better in c("higher", "lower")) {
      criterion <- call(if (better == "higher") ">=" else "<=", quote(accuracy), target)
      expect_same_decisions(
        certify_metrics(predictions, !!criterion,
          truth = truth, estimate = estimate, model = model, by = sex
        ),
        certify(correct ~ model | sex, expected_loss(), target, data = predictions, better = better)
      )
    }
  }
})

test_that("quantiles keep base R's level, and a CVaR is of the tail that is limited", {
  certify_latency <- function(...) {
    certify(latency ~ model, ..., data = predictions, support = c(0, 1000))
  }
  run_certify <- function(...) {
    certify_metrics(predictions, ..., model = model, support = list(latency = c(0, 1000)))
  }
  for (target in c(90, 260, 400)) {
    expect_same_decisions(
      run_certify(quantile(latency, 0.9) <= target), certify_latency(value_at_risk(0.9), target)
    )
    expect_same_decisions(
      run_certify(cvar(latency, 0.9) <= target), certify_latency(cvar(0.9), target)
    )
    expect_same_decisions(
      run_certify(quantile(latency, probs = 0.9) >= target),
      certify_latency(value_at_risk(0.1), target, better = "higher")
    )
  }
  expect_identical(run_certify(cvar(latency, 0.9) <= 90)$decision, c("fail", "fail"))
  expect_same_decisions(
    run_certify(cvar(latency, 0.8) >= 5), certify_latency(cvar(0.8), 5, better = "higher")
  )
  expect_same_decisions(run_certify(100 >= mean(latency)), certify_latency(expected_loss(), 100))
})

test_that("only the models divide delta, and a model must pass every row", {
  result <- certify_metrics(predictions,
    recall = sens >= 0.7, roc_auc >= 0.87, mean(latency > 200) <= 0.2,
    truth = truth, estimate = estimate, prob = risk, model = model
  )
  expect_identical(
    result$criterion[1:3], c("recall", "roc_auc >= 0.87", "mean(latency > 200) <= 0.2")
  )
  p_values <- as.vector(tapply(result$p_value, result$model, max))
  expect_identical(result$p_adjusted, rep(p.adjust(p_values), each = 3))
  expect_identical(result$certified, rep(c(TRUE, FALSE), each = 3))
  successes <- sum(new_rows$truth & new_rows$estimate)
  test <- binom.test(successes, sum(new_rows$truth), 0.7, "greater", conf.level = 0.975)
  expect_close(c(result$p_value[[1]], result$bound[[1]]), c(test$p.value, test$conf.int[[1]]), 1e-6)
})

test_that("each metric's p-value agrees with its limit, on both sides", {
  designs <- list(list(), list(weights = rep(1:2, 150), max_weight = 2))
  for (design in designs) {
    for (metric in c("bal_accuracy", "f_meas", "brier_class", if (length(design) == 0) "roc_auc")) {
      arguments <- c(alist(truth = truth, estimate = estimate, prob = risk), design)
      limits <- confint(
        rlang::inject(metric_ci(new_rows, metrics = metric, delta = 0.1, !!!arguments))
      )
      criteria <- Map(call, rep(c(">=", "<="), each = 2), list(as.name(metric)),
        rep(limits, each = 2) + c(-1, 1, 1, -1) * 1e-3
      )
      result <- rlang::inject(certify_metrics(new_rows, !!!unname(criteria), !!!arguments))
      expect_identical(result$decision, rep(c("pass", "inconclusive"), 2), info = metric)
      expect_close(result$bound, rep(limits, each = 2), 1e-3, info = metric)
    }
  }
  run_certify <- function(target) {
    certify_metrics(
      new_rows, rmse <= target, truth = truth + 0, estimate = risk, support = list(rmse = 0:1)
    )
  }
  bound <- run_certify(1)$bound
  expect_identical(
    c(run_certify(bound + 1e-4)$certified, run_certify(bound - 1e-4)$certified), c(TRUE, FALSE)
  )
})

test_that("an empty denominator, an empty group and an unbounded mean never pass", {
  run_certify <- function(data, ...) certify_metrics(data, ..., truth = truth, estimate = estimate)
  result <- run_certify(transform(new_rows, estimate = FALSE), ppv >= 0, ppv <= 1, spec >= 0.9)
  expect_identical(result$decision, c("inconclusive", "inconclusive", "pass"))
  expect_not_certified(result, "estimate none", "There are no predicted events")
  result <- run_certify(new_rows[new_rows$truth, ], bal_accuracy >= 0, roc_auc >= 0, prob = risk)
  expect_identical(result$p_value, c(1, 1))
  expect_not_certified(
    run_certify(new_rows, sens >= 0.1, by = factor(sex, c("F", "M", "X"))), "in group X"
  )
  incomplete <- run_certify(subset(predictions, model == "new" | sex == "F"), sens >= 0.1,
    model = model, by = sex
  )
  expect_identical(incomplete$certified, c(TRUE, TRUE, FALSE))
  expect_not_certified(incomplete, "Lacking a group, so not certified: old")
  expect_not_certified(
    run_certify(new_rows, mean(latency) <= 1e6), "support = list(latency = c(min, max))"
  )
})

test_that("missing values count against the criterion, and against its failure", {
  data <- data.frame(truth = TRUE, estimate = rep(c(TRUE, FALSE, NA), c(60, 10, 130)))
  result <- certify_metrics(data, sens >= 0.2, sens >= 0.8, sens <= 0.5, accuracy <= 0.5,
    truth = truth, estimate = estimate, missing = "worst"
  )
  expect_close(result$estimate, c(0.3, 0.3, 0.95, 0.95))
  expect_identical(result$decision, c("pass", rep("inconclusive", 3)))
})

test_that("the best value of a cluster does not depend on the direction of a criterion", {
  data <- data.frame(question = rep(1:100, each = 2), truth = TRUE, estimate = c(TRUE, FALSE))
  result <- certify_metrics(data, accuracy >= 0.9, accuracy <= 0.1,
    truth = truth, estimate = estimate, id = question, per_id = "best"
  )
  expect_identical(result$estimate, c(1, 1))
  expect_identical(result$decision, c("pass", "fail"))
})

test_that("with several classes, a criterion must hold for each", {
  data <- load_model_data("hpc_cv")
  result <- certify_metrics(data, sens >= 0.5, accuracy >= 0.6, truth = obs, estimate = pred)
  expect_identical(result$decision, c("pass", "pass", "fail", "inconclusive", "pass"))
  expect_match(format(result), "the sensitivity of each of the 4 classes is at least 50%")
  expect_not_certified(result, "Fails: the sensitivity (event \"M\") (estimate 19.17%")
})

test_that("a malformed criterion is an error", {
  run_certify <- function(...) certify_metrics(new_rows, ..., truth = truth, estimate = estimate)
  expect_input_error(run_certify(), "no criteria")
  expect_input_error(run_certify(sens > 0.8), "`sens > 0.8`")
  expect_input_error(run_certify(sens >= 0.8 & ppv >= 0.5), "commas")
  expect_input_error(run_certify(sens >= 0.8, evnt = TRUE), "`evnt = TRUE`", "`event`")
  expect_input_error(run_certify(sens >= 80), "did you mean 0.8?")
  expect_input_error(run_certify(mean(correct) <= 5), "did you mean 0.05?")
  expect_input_error(run_certify(sens >= c(0.1, 0.2)), "one finite number")
  expect_input_error(run_certify(sens >= mean(correct)), "cannot use the columns")
  expect_input_error(run_certify(latency <= 500), "`mean(column)`")
  expect_input_error(run_certify(max(latency) <= 500), "not a quantity")
  expect_input_error(run_certify(mean(latency, na.rm = TRUE) <= 500), "set `missing`")
  expect_input_error(run_certify(quantile(latency, 99) <= 500), "did you mean 0.99?")
  expect_input_error(run_certify(mean(sex) <= 1), "must hold numbers")
  expect_input_error(certify_metrics(new_rows, sens >= 0.8), "\"sens\" needs `truth`")
})

test_that("a repeated criterion's label does not change its target", {
  certificate <- certify_metrics(make_predictions(), mean(truth) <= 0.8, mean(truth) <= 0.8)
  expect_identical(certificate$criterion, paste0("mean(truth) <= 0.8", c("", " #1")))
})

test_that("the error for a malformed criterion names its correction", {
  rows <- make_predictions()
  expect_input_error(certify_metrics(rows, sens > 0.8), "A strict inequality")
  expect_input_error(certify_metrics(rows, truth, estimate, sens >= 0.8), "`truth = y`")
  expect_input_error(certify_metrics(rows, median(latency) <= 90), "quantile(column, 0.5)")
})
