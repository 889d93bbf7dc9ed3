predictions <- make_predictions()
new_rows <- predictions[predictions$model == "new", ]
old_rows <- predictions[predictions$model == "old", ]
compare <- function(data, metrics = NULL, ...) {
  metric_compare(data, "truth", "estimate", metrics, ...,
    prob = "risk", model = "model", id = "case"
  )
}

test_that("differences are those of the estimates, in any row order", {
  result <- compare(predictions)
  estimates <- matrix(
    metric_ci(predictions, truth, estimate, prob = risk, model = model)$estimate, 9
  )
  expect_close(result$estimate, estimates[, 1] - estimates[, 2])
  expect_true(all(result$lower < result$estimate & result$estimate < result$upper))
  expect_close(summary(result)$estimate, c(estimates))
  expect_equal(confint(compare(predictions[sample(600), ])), confint(result), tolerance = 1e-6)
  reversed <- compare(predictions, baseline = "new")
  expect_close(c(reversed$lower, reversed$upper), -c(result$upper, result$lower), 1e-3)
  ranks <- summary(result)
  expect_identical(ranks$best_rank, c(rep(1L, 9), 1L + result$proved))
  expect_identical(ranks$worst_rank, c(2L - result$proved, rep(2L, 9)))
})

test_that("each metric has the paired limits of its kind, at the Bonferroni alpha", {
  result <- confint(compare(predictions, c("sens", "f_meas", "ppv", "roc_auc", "bal_accuracy")))
  alpha <- 0.05 / 10
  expect_limits <- function(row, limits) {
    expect_close(unname(result[row, ]), c(limits$lower, limits$upper), 1e-6)
  }
  predicted <- cbind(new_rows$estimate, old_rows$estimate)
  expect_limits(1, risk_compare(predicted[new_rows$truth, ], expected_loss(), delta = 2 * alpha))
  true_positives <- predicted * new_rows$truth
  bound_ratio <- function(denominators) {
    compute_ratio_difference_limits(true_positives, denominators, NULL, alpha, NULL)
  }
  expect_limits(2, bound_ratio((predicted + new_rows$truth) / 2))
  expect_limits(3, bound_ratio(predicted + 0))
  expect_limits(4, bound_auc_difference(new_rows$risk, old_rows$risk, new_rows$truth, alpha, NULL))
  differences <- split(
    (new_rows$estimate == new_rows$truth) - (old_rows$estimate == old_rows$truth), new_rows$truth
  )
  variances <- vapply(differences, function(x) var(x) / length(x), 0)
  normal_margin <- qnorm(1 - alpha) * sqrt(sum(variances)) / 2
  ratio <- diff(result[5, ]) / 2 / normal_margin
  expect_true(ratio > 1 && ratio < 1.5)
  grouped <- compare(predictions, "accuracy", by = sex)
  expected <- risk_compare(
    truth == estimate ~ model | sex, expected_loss(), data = predictions, id = case
  )
  expect_close(c(confint(grouped)), c(confint(expected)), 1e-9)
})

test_that("limits on a difference of RMSEs contain every difference that their inputs allow", {
  roots <- data.frame(lower = c(1, 0.5, 0), upper = c(2, 1.5, Inf))
  pairs <- data.frame(first = c(1, 1, 3), second = c(2, 2, 3))
  squares <- data.frame(lower = c(0.75, -1, -Inf), upper = c(1.5, -0.5, 4), method = "")
  limits <- convert_square_differences(squares, roots, pairs)
  expect_close(limits$lower, c(0.75 / 3.5, -1 / 1.5, -Inf))
  expect_close(limits$upper, c(1, -0.5 / 3.5, 2))
  expect_true(all(limits$upper > c(1, -0.5 / 3.5, 2)))
  result <- metric_compare(predictions, truth + 0, risk, "rmse",
    model = model, id = case, support = list(rmse = 0:1)
  )
  squares <- risk_compare((truth - risk)^2 ~ model, expected_loss(),
    data = predictions, id = case, support = 0:1, delta = 0.04
  )
  roots <- metric_ci(predictions, truth + 0, risk, "rmse",
    model = model, support = list(rmse = 0:1), delta = 0.01
  )
  expect_close(
    c(confint(result)), c(squares$lower / sum(roots$lower), squares$upper / sum(roots$upper)), 1e-6
  )
})

test_that("limits are invariant to duplicated cases and equal weights", {
  metrics <- setdiff(class_metrics, "bal_accuracy")
  expected <- c(confint(compare(predictions, metrics)))
  expect_close(c(confint(compare(rbind(predictions, predictions), metrics))), expected, 1e-3)
  expect_close(
    c(confint(compare(predictions, metrics, weights = 3, max_weight = 3))), expected, 1e-3
  )
  expect_close(
    confint(compare(rbind(predictions, predictions), "bal_accuracy"))[1, ],
    colMeans(confint(compare(predictions, c("sens", "spec")))), 1e-6
  )
  weighted <- compare(predictions, class_metrics, weights = 1 + case %% 3, max_weight = 3)
  get_metrics <- function(data) compute_class_metrics(data$truth, data$estimate, 1 + data$case %% 3)
  expect_close(weighted$estimate, get_metrics(new_rows) - get_metrics(old_rows))
  expect_input_error(
    compare(rbind(predictions, predictions), "ppv", weights = 1, max_weight = 1), "`max_weight`"
  )
})

test_that("missing values are dropped for all models, or imputed as each limit's worst case", {
  data <- predictions
  data[c(1:2, 303), c("estimate", "risk")] <- NA
  dropped <- compare(data[-4, ], missing = "drop")
  expect_equal(confint(dropped), confint(compare(predictions[predictions$case > 4, ])))
  expect_identical(dropped$n_ids, rep(296, 9))
  compare_imputed <- function(is_first_correct) {
    is_event <- data$truth == (is_first_correct == (data$model == "new"))
    data$estimate[is.na(data$risk)] <- is_event[is.na(data$risk)]
    data$risk[is.na(data$risk)] <- is_event[is.na(data$risk)]
    compare(data, c(class_metrics, "roc_auc"), missing = "worst")
  }
  imputed <- compare(data, c(class_metrics, "roc_auc"), missing = "worst")
  expect_close(
    c(imputed$lower, imputed$upper), c(compare_imputed(FALSE)$lower, compare_imputed(TRUE)$upper),
    1e-6
  )
  expect_identical(imputed$n_missing, rep(3, 8))
  expect_match(format(compare(data[-c(1:2, 301:302), ], "ppv", missing = "worst")), "whatever the")
  expect_input_error(compare(predictions[-4, ]), "lacks 1 of the 300 ids")
  expect_input_error(compare(predictions[-4, ], "sens", missing = "worst"), "a row for every id")
  expect_lt(
    compare(predictions[-4, ], "ppv", missing = "worst")$lower, compare(predictions, "ppv")$lower
  )
})

test_that("non-inferiority follows each metric's direction and margin", {
  metrics <- c("accuracy", "brier_class")
  superior <- compare(predictions, metrics, baseline = "old")
  expect_identical(assert_certified(superior), superior)
  inferior <- compare(
    predictions, metrics, baseline = "new", margin = c(brier_class = 0, accuracy = 0.3)
  )
  expect_identical(inferior$no_worse, c(TRUE, FALSE))
  expect_not_certified(inferior, "Fails: the Brier score, old minus new", "target at most 0")
  expect_match(format(inferior), "old is worse than new by more than the margin on some metric")
  expect_input_error(assert_certified(compare(predictions, metrics)), "without a `baseline`")
  no_positives <- transform(predictions, estimate = estimate & model == "old")
  empty <- compare(no_positives, "ppv", baseline = "old", margin = 0.99)
  expect_identical(c(empty$lower, empty$upper, empty$no_worse), c(-1, 1, 0))
  unused <- compare(
    transform(predictions, model = factor(model, c("new", "old", "next"))), baseline = "old"
  )
  expect_false(any(unused$no_worse[unused$first == "next"]))
})

test_that("rows that cannot be paired are errors", {
  expect_input_error(metric_compare(predictions, truth, estimate, model = model), "needs `id`")
  expect_input_error(compare(new_rows), "at least two")
  expect_input_error(compare(transform(predictions, case = c(1:300, 300:1))), "different `truth`")
  expect_input_error(
    compare(rbind(predictions, transform(new_rows, truth = TRUE)), "sens"), "same proportion"
  )
  expect_input_error(compare(predictions, baseline = "older"), "`baseline`")
  expect_input_error(compare(predictions, method = berk_jones()), "no paired interval")
  declared <- transform(predictions, model = factor(model))
  expect_input_error(compare(declared, "ppv", method = anytime()), "no proof")
})

test_that("a `by` label that depends on the model is an error", {
  for (missing in c("error", "drop")) {
    expect_input_error(
      compare(predictions, "accuracy", by = estimate, missing = missing), "must describe the case"
    )
  }
})

test_that("each group's differences equal those of a call on that group alone", {
  data <- make_predictions(900)
  # The groups' sizes select different constructions for the AUC, and the last has no events.
  data$site <- ifelse(data$case <= 100, "a", ifelse(data$case <= 850 | data$truth, "b", "c"))
  metrics <- c("bal_accuracy", "ppv", "f_meas", "roc_auc")
  get_limits <- function(result) as.data.frame(result)[c("estimate", "lower", "upper")]
  separate <- lapply(unname(split(data, data$site)), function(rows) {
    get_limits(compare(rows, metrics, delta = 0.02))
  })
  expect_equal(
    get_limits(compare(data, metrics, by = site, delta = 0.06)), do.call(rbind, separate)
  )
})
