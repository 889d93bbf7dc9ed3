predictions <- make_predictions()
old_rows <- predictions[predictions$model == "old", ]

# The reference estimates are from yardstick 1.3.2.
test_that("estimates for two classes equal yardstick's", {
  data <- load_model_data("two_class_example")
  metrics <- c(class_metrics, "roc_auc", "brier_class", "mn_log_loss")
  expected <- c(
    0.838, 0.836616695496188, 0.87984496124031, 0.793388429752066, 0.819494584837545,
    0.860986547085202, 0.848598130841122, 0.939313857389967, 0.105618591989539, 0.328309649885314
  )
  result <- metric_ci(data, truth, predicted, metrics, prob = Class1, event = "Class1")
  expect_close(result$estimate, expected, 1e-12)
  expect_true(all(result$lower < expected & expected < result$upper))
  expect_identical(result$n, c(500, 500, 258, 242, 277, 223, 308, 500, 500, 500))
  two_columns <- metric_ci(
    data, truth, predicted, metrics, prob = c(Class2, Class1), event = "Class1"
  )
  expect_close(two_columns$estimate, expected, 1e-12)
  weighted <- metric_ci(data, truth, predicted, c(class_metrics, "mn_log_loss"),
    prob = Class1, event = "Class1", weights = rep(1:4, 125), max_weight = 4
  )
  expect_close(weighted$estimate, c(
    0.8376, 0.836037267112594, 0.87673343605547, 0.795341098169717, 0.822254335260116,
    0.85663082437276, 0.84862043251305, 0.32391289926806
  ), 1e-12)
})

test_that("estimates for several classes and for numbers equal yardstick's", {
  data <- load_model_data("hpc_cv")
  result <- metric_ci(data, obs, pred, prob = VF:L, support = list(mn_log_loss = c(0, 36.05)))
  expect_identical(result$class[result$metric == "sens"], levels(data$obs))
  macro <- tapply(result$estimate, factor(result$metric, unique(result$metric)), mean)
  expect_named(macro, c(class_metrics, "brier_class", "mn_log_loss"))
  expect_close(c(macro), c(
    0.708681857513701, 0.719760159593649, 0.560339642527967, 0.879180676659332, 0.631422002463784,
    0.896133476564761, 0.570451209073099, 0.210839464032983, 0.802136750915538
  ), 1e-12)
  auc <- metric_ci(data, obs, metrics = "roc_auc", prob = VF:L, event = "M")
  expect_close(auc$estimate, compute_rank_auc(data$obs == "M", data$M))
  brier <- metric_ci(data, obs, metrics = "brier_class", prob = M, event = "M")
  expect_close(brier$estimate, mean((data$M - (data$obs == "M"))^2))
  expect_match(capture_print(brier), "for \"M\" against all other classes")
  data <- load_model_data("solubility_test")
  errors <- metric_ci(data, solubility, prediction, support = list(mae = c(0, 5)))
  expect_close(errors$estimate, c(0.545070906341586, 0.722110650384496), 1e-12)
  squares <- risk_ci(
    (data$solubility - data$prediction)^2, expected_loss(),
    support = c(0, 25), delta = 0.025
  )
  expect_close(confint(errors)["rmse", ], sqrt(c(confint(squares))))
})

test_that("proportions and F1 have the exact binomial interval", {
  data <- load_model_data("two_class_example")
  get_interval <- function(metric) {
    c(confint(metric_ci(data, truth, predicted, metric, event = "Class1")))
  }
  expect_close(get_interval("sens"), c(0.833801895, 0.916881934), 1e-8)
  expect_close(get_interval("f_meas"), c(0.812413861, 0.879748707), 1e-8)
  expect_identical(get_interval("recall"), get_interval("sensitivity"))
  expect_close(get_interval("precision"), c(binom.test(227, 277)$conf.int), 1e-8)
})

test_that("every model, group, metric and side has the same alpha", {
  result <- metric_ci(predictions, truth, estimate, c("spec", "npv"), model = model, by = sex)
  rows <- as.data.frame(result)
  expect_named(rows, c("model", "sex", "metric", "n", "estimate", "lower", "upper", "method"))
  for (row in seq_len(nrow(rows))) {
    data <- subset(predictions, model == rows$model[[row]] & sex == rows$sex[[row]])
    n <- sum(!data[[if (rows$metric[[row]] == "spec") "truth" else "estimate"]])
    expected <- binom.test(sum(!data$truth & !data$estimate), n, conf.level = 1 - 0.05 / 8)$conf.int
    expect_close(unname(confint(result)[row, ]), c(expected), 1e-8)
  }
  auc <- metric_ci(old_rows, truth, estimate, c("roc_auc", "sens"), prob = risk)
  expected <- bound_auc(old_rows$risk, old_rows$truth, 0.05 / 4, 2, NULL)
  expect_identical(unname(confint(auc)[1, ]), c(expected$lower, expected$upper))
})

test_that("transforms round outward", {
  values <- c(0.1, 1 / 3, 2, 1e6)
  expect_true(all(transform_outward(sqrt, values, 1) > sqrt(values)))
  expect_true(all(transform_outward(sqrt, values, -1) < sqrt(values)))
  expect_identical(transform_outward(sqrt, c(0, 1, Inf, 1 - 1e-16), 1), c(0, 1, Inf, 1))
  expect_gt(average_limits(1, 1e-17, 1), 0.5)
  expect_lt(average_limits(1, -1e-17, -1), 0.5)
})

test_that("balanced accuracy approximates the Wald interval, and has coverage for small classes", {
  data <- data.frame(truth = rep(c(TRUE, FALSE), c(600, 1400)))
  data$estimate <- rep(c(TRUE, FALSE, TRUE, FALSE), c(480, 120, 140, 1260))
  result <- metric_ci(data, truth, estimate, "bal_accuracy")
  normal_margin <- qnorm(0.975) * sqrt(0.8 * 0.2 / 600 + 0.9 * 0.1 / 1400) / 2
  expect_lt((result$upper - result$lower) / 2 / normal_margin, 1.15)
  # Each pair of success counts among 8 events and 12 non-events is a group.
  counts <- expand.grid(tp = 0:8, tn = 0:12)
  data <- do.call(rbind, Map(function(tp, tn, group) {
    data.frame(group, truth = 1:20 <= 8, estimate = c(1:8 <= tp, 1:12 > tn))
  }, counts$tp, counts$tn, seq_len(nrow(counts))))
  limits <- metric_ci(data, truth, estimate, "bal_accuracy", by = group, delta = 0.5)
  for (rates in list(c(0.5, 0.5), c(0.9, 0.3), c(0.97, 0.99), c(0.2, 0.8))) {
    probability <- dbinom(counts$tp, 8, rates[[1]]) * dbinom(counts$tn, 12, rates[[2]])
    expect_lte(sum(probability[limits$lower > mean(rates)]), 0.25 / nrow(counts))
    expect_lte(sum(probability[limits$upper < mean(rates)]), 0.25 / nrow(counts))
  }
})

test_that("an empty denominator has uninformative limits", {
  data <- data.frame(truth = rep(FALSE, 50), estimate = FALSE, risk = 1:50 / 100)
  result <- metric_ci(data, truth, estimate, prob = risk)
  is_empty <- result$metric %in% c("bal_accuracy", "sens", "ppv", "f_meas", "roc_auc")
  expect_identical(is.na(result$estimate), is_empty)
  expect_true(all(result$lower[is_empty] == 0 & result$upper[is_empty] == 1))
  expect_match(capture_print(result), "There are no predicted events", fixed = TRUE)
  unused <- metric_ci(old_rows, truth, estimate, prob = risk, by = factor(sex, c("F", "M", "X")))
  expect_true(all(tail(unused$lower, 9) == 0 & tail(unused$upper, 9) == 1 & tail(unused$n, 9) == 0))
})

test_that("notes name a denominator without weight, and a valid support for the log loss", {
  result <- metric_ci(old_rows, truth, estimate, "sens", weights = 1 - truth, max_weight = 1)
  expect_match(capture_print(result), "no events with a positive weight", fixed = TRUE)
  result <- metric_ci(old_rows, truth, metrics = "mn_log_loss", prob = risk)
  expect_match(capture_print(result), "c(0, 36.05) is always valid", fixed = TRUE)
  degenerate <- data.frame(truth = c(TRUE, FALSE), risk = 0:1)
  result <- metric_ci(degenerate, truth,
    metrics = "mn_log_loss", prob = risk, support = list(mn_log_loss = c(0, 36.05))
  )
  expect_equal(result$estimate, -log(.Machine$double.eps))
})

test_that("with missing = \"worst\", the limits contain those of every completion", {
  data <- old_rows[1:40, ]
  data$truth[1:2] <- NA
  data$estimate[2:4] <- NA
  get_interval <- function(data) {
    confint(metric_ci(data, truth, estimate, class_metrics, missing = "worst"))
  }
  completed <- lapply(list_completions(c(data$truth, data$estimate)), function(values) {
    get_interval(data.frame(truth = values[1:40], estimate = values[41:80]))
  })
  envelope <- cbind(
    do.call(pmin, completed)[, "lower"], do.call(pmax, completed)[, "upper"]
  )
  imputed <- get_interval(data)
  expect_true(all(imputed[, 1] <= envelope[, 1] & imputed[, 2] >= envelope[, 2]))
  # Balanced accuracy imputes one observation into both classes.
  expect_close(c(imputed[-2, ]), c(envelope[-2, ]))
  data <- transform(old_rows, risk = replace(risk, 1:9, NA))
  auc <- metric_ci(data, truth, metrics = "roc_auc", prob = risk, missing = "worst")
  get_limits <- function(scores) {
    bound_auc(replace(data$risk, 1:9, scores[1:9]), data$truth, 0.025, 2, NULL)
  }
  expect_identical(auc$lower, get_limits(ifelse(data$truth, -1, 2))$lower)
  expect_identical(auc$upper, get_limits(ifelse(data$truth, 2, -1))$upper)
  data$truth[[20]] <- NA
  expect_input_error(
    metric_ci(data, truth, prob = risk, missing = "worst"), "ROC AUC needs `truth`"
  )
})

test_that("with missing = \"drop\", each metric omits only its own incomplete rows", {
  data <- transform(
    old_rows, estimate = replace(estimate, 1:9, NA), risk = replace(risk, 10:12, NA)
  )
  expect_input_error(metric_ci(data, truth, estimate), "`estimate` is missing in 9 rows")
  expect_input_error(metric_ci(data, truth, prob = risk), "`prob` is missing in 3 rows", "row 10")
  result <- metric_ci(data, truth, estimate, prob = risk, missing = "drop")
  expect_identical(result$n_missing, rep(c(9, 3), c(7, 2)))
  get_limits <- function(rows) confint(metric_ci(old_rows[rows, ], truth, estimate, prob = risk))
  expect_equal(confint(result), rbind(get_limits(-(1:9))[1:7, ], get_limits(-(10:12))[8:9, ]))
})

test_that("with clusters, all metrics are of one confusion matrix", {
  data <- transform(
    old_rows, patient = rep(1:100, rep(c(1, 2, 6), length.out = 100))[c(1:298, 1, 2)]
  )
  result <- metric_ci(data, truth, estimate, prob = risk, id = patient)
  expect_identical(result$metric, c(class_metrics, "brier_class"))
  weights <- 1 / tabulate(data$patient)[data$patient]
  expect_close(result$estimate[1:7], compute_class_metrics(data$truth, data$estimate, weights))
  # Duplicates of a row add no information.
  replicated <- metric_ci(old_rows[rep(1:300, 4), ], truth, estimate, class_metrics, id = case)
  expected <- metric_ci(old_rows, truth, estimate, class_metrics)
  expect_close(c(confint(replicated)[-2, ]), c(confint(expected)[-2, ]), 1e-6)
  components <- metric_ci(old_rows, truth, estimate, c("sens", "spec"), delta = 0.05 / 7)
  expect_close(confint(replicated)[2, ], colMeans(confint(components)), 1e-6)
  expect_input_error(metric_ci(data, truth, metrics = "roc_auc", prob = risk, id = patient), "`id`")
  large <- data.frame(truth = TRUE, estimate = TRUE, patient = rep(1:2, each = 1.2e5))
  expect_close(metric_ci(large, truth, estimate, "sens", id = patient)$lower, sqrt(0.025), 1e-6)
})

test_that("an ambiguous weighting of clusters is an error, which per_id resolves", {
  data <- data.frame(
    user = c(1:200, rep(0, 400)), truth = TRUE, estimate = rep(c(TRUE, FALSE), c(200, 400))
  )
  expect_input_error(metric_ci(data, truth, estimate, "sens", id = user), "0.995", "0.3333")
  expect_close(
    metric_ci(data, truth, estimate, "sens", id = user, per_id = "rows")$estimate, 200 / 201
  )
  expect_input_error(
    metric_ci(data, truth, estimate, "sens", id = user, per_id = "best"), "`per_id`"
  )
})

test_that("anytime() and max_lag give the limits of risk_ci()", {
  data <- transform(old_rows, correct = truth == estimate, day = as.Date("2020-01-01") + case)
  for (arguments in list(list(method = anytime()), list(max_lag = 2))) {
    result <- rlang::inject(metric_ci(data, truth, estimate, "accuracy", !!!arguments))
    expected <- rlang::inject(
      risk_ci(data$correct, expected_loss(), better = "higher", !!!arguments)
    )
    expect_identical(c(confint(result)), c(confint(expected)))
    defaults <- rlang::inject(metric_ci(data, truth, estimate, prob = risk, !!!arguments))
    expect_close(defaults$estimate[1:7], compute_class_metrics(data$truth, data$estimate))
    expect_input_error(
      rlang::inject(metric_ci(data, truth, metrics = "roc_auc", prob = risk, !!!arguments)),
      "no proof"
    )
  }
  expect_identical(defaults$n_blocks[[2]], defaults$n_blocks[[1]])
  expect_input_error(metric_ci(data, truth, estimate, by = sex, method = anytime()), "declared")
  expect_input_error(
    metric_ci(data, truth, estimate, by = factor(sex), method = anytime()), "declared"
  )
  data[c("truth", "estimate", "risk")] <- data[order(data$risk), c("truth", "estimate", "risk")]
  for (metric in c("sens", "bal_accuracy", "roc_auc")) {
    expect_input_error(metric_ci(data, truth, estimate, metric, prob = risk), "serially dependent")
  }
})
