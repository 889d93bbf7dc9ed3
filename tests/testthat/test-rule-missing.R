# At the threshold 0.5: 30 true positives, 5 false negatives, 10 false positives and 50 true
# negatives, and 3 flagged and 2 unflagged observations without a label.
cases <- data.frame(
  score = rep(c(0.9, 0.1, 0.9, 0.1, 0.9, 0.1), c(30, 5, 10, 50, 3, 2)),
  is_event = rep(c(TRUE, TRUE, FALSE, FALSE, NA, NA), c(30, 5, 10, 50, 3, 2))
)
binary_losses <- c("false_negative", "false_positive", "false_discovery", "false_omission")

calibrate_cases <- function(loss, ..., data = cases) {
  calibrate_threshold(.data$score, .data$is_event, loss = loss, thresholds = 0.5, data = data, ...)
}

test_that("a missing label is the worst case of each binary loss, or is dropped", {
  counts <- list(
    worst = list(errors = c(7, 13, 13, 7), n = c(37, 63, 43, 57)),
    drop = list(errors = c(5, 10, 10, 5), n = c(35, 60, 40, 55))
  )
  for (missing in names(counts)) {
    errors <- counts[[missing]]$errors
    n <- counts[[missing]]$n
    for (index in 1:4) {
      loss <- binary_losses[[index]]
      rule <- calibrate_cases(loss, missing = missing)
      expect_equal(rule$n, n[[index]])
      expect_close(rule$bound, qbeta(0.95, errors + 1, n - errors)[[index]], 1e-6)
      clustered <- calibrate_cases(loss, missing = missing, id = 1:100)
      weighted <- calibrate_cases(loss, missing = missing, weights = 1, max_weight = 1)
      expect_close(
        c(rule$estimate, clustered$estimate, weighted$estimate), rep((errors / n)[[index]], 3)
      )
    }
  }
  expect_equal(calibrate_cases("miscoverage", missing = "worst", id = 1:100)$estimate, 7 / 37)
  expect_equal(calibrate_cases("hamming", missing = "worst")$estimate, 20 / 100)
  expect_input_error(calibrate_cases("false_negative"), "5 missing labels", "missing = \"worst\"")
})

test_that("certification uses the imputed labels in every design", {
  data <- cases[rep(1:100, 50), ]
  designs <- list(list(), list(id = seq_len(5000)), list(weights = 1, max_weight = 1))
  # Each is between the complete-case and the worst-case rate.
  targets <- c(0.18, 0.2, 0.295, 0.118)
  for (design in designs) {
    for (index in 1:4) {
      get_threshold <- function(missing, target) {
        arguments <- list(binary_losses[[index]], target = target, missing = missing, data = data)
        do.call(calibrate_cases, c(arguments, design))$threshold
      }
      expect_identical(get_threshold("drop", targets[[index]]), 0.5)
      expect_identical(get_threshold("worst", targets[[index]]), NA_real_)
      expect_identical(get_threshold("worst", targets[[index]] + 0.06), 0.5)
    }
  }
})

test_that("no completion of the labels has a larger estimate or bound than the worst case", {
  set.seed(1)
  score <- runif(60)
  truth <- runif(60) < score
  unknown <- c(3, 17, 18)
  completions <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 3)))
  id <- rep(1:30, each = 2)
  designs <- list(
    list(), list(method = anytime()), list(id = id, per_id = "worst"),
    list(id = id, per_id = "mean", risk = cvar(0.2))
  )
  for (design in designs) {
    for (loss in binary_losses[1:2]) {
      get_rows <- function(labels) {
        arguments <- list(
          score, replace(truth, unknown, labels),
          loss = loss, thresholds = c(0.3, 0.6, 0.8), missing = "worst"
        )
        as.data.frame(do.call(calibrate_threshold, c(arguments, design)))
      }
      completed <- apply(completions, 1, get_rows)
      for (column in c("estimate", "bound")) {
        expect_equal(get_rows(NA)[[column]], do.call(pmax, lapply(completed, `[[`, column)))
      }
    }
  }
})

test_that("a missing label of a prediction set is the worst of its completions", {
  set.seed(2)
  scores <- matrix(runif(90), 30, dimnames = list(NULL, c("a", "b", "c")))
  scores[1, ] <- c(0.9, 0.3, 0.6)
  truth <- sample(colnames(scores), 30, TRUE)
  indicators <- array(runif(90) < 0.5, dim(scores), dimnames(scores))
  indicators[1, 3] <- FALSE
  estimate_risk <- function(truth, loss, ...) {
    calibrate_threshold(scores, truth,
      loss = loss, thresholds = c(0.1, 0.5, 0.7, 0.95), missing = "worst", ...
    )$estimate
  }
  for (loss in c("miscoverage", "hamming", "balanced_error")) {
    completed <- lapply(colnames(scores), function(x) estimate_risk(replace(truth, 1, x), loss))
    expect_equal(estimate_risk(replace(truth, 1, NA), loss), do.call(pmax, completed))
    expect_equal(estimate_risk(replace(truth, 1, NA), loss, id = 1:30), do.call(pmax, completed))
    completed <- apply(expand.grid(0:1, 0:1) == 1, 1, simplify = FALSE, function(labels) {
      estimate_risk(replace(indicators, c(1, 31), labels), loss)
    })
    expect_equal(estimate_risk(replace(indicators, c(1, 31), NA), loss), do.call(pmax, completed))
  }
  count_labels <- function(sets, truth) rowSums(truth)
  expect_equal(
    estimate_risk(replace(truth, 1:3, NA), count_labels, support = c(0, 5), target = 4),
    rep((27 + 3 * 5) / 30, 4)
  )
  partial <- replace(truth, 1, NA)
  by_class <- calibrate_threshold(scores, partial,
    loss = "miscoverage", group = partial, thresholds = 0.5, missing = "worst"
  )
  expect_equal(by_class$n, c(table(partial), use.names = FALSE) + c(0, 1, 0))
  expect_input_error(
    estimate_risk(replace(indicators, 1, NA), "miscoverage", id = 1:30),
    "does not support", "hamming"
  )
})

test_that("unsupported or empty input with missing values is an error", {
  calibrate_clusters <- function(loss) {
    calibrate_cases(loss,
      missing = "worst", id = rep(1:50, 2), per_id = "worst", weights = 1, max_weight = 2
    )
  }
  expect_input_error(calibrate_clusters("false_negative"), "no proof", "per_id = \"rows\"")
  expect_equal(calibrate_clusters("false_discovery")$n, 43)
  expect_input_error(calibrate_cases("hamming", missing = "omit"), "`missing` must be one of")
  expect_input_error(
    calibrate_cases("hamming", missing = "worst", data = cases[96:100, ]), "only missing labels"
  )
  expect_input_error(
    calibrate_threshold(c(NA, 0.5), c(TRUE, NA), loss = "hamming", missing = "drop"),
    "leaves no observation"
  )
  expect_input_error(
    calibrate_cases("hamming", missing = "drop", group = rep(c("a", NA), 50)), "label is missing"
  )
})

test_that("predict() treats a missing score as the calibration did", {
  data <- cases[1:95, ]
  data$score[1:4] <- NA
  worst <- calibrate_cases("false_negative", missing = "worst", data = data)
  expect_equal(c(worst$estimate, worst$set_size), c(9 / 35, 36 / 95))
  expect_identical(predict(worst, c(NA, 0.9)), c(FALSE, TRUE))
  expect_match(format(worst), "treating a missing score as below the threshold")
  dropped <- calibrate_cases("false_negative", missing = "drop", data = data)
  expect_equal(dropped$estimate, 5 / 31)
  expect_identical(predict(dropped, c(NA, 0.9)), c(NA, TRUE))
  expect_match(format(dropped), "among complete cases only (4 dropped)", fixed = TRUE)
  expect_input_error(calibrate_cases("false_negative", data = data), "at position 1")
  complete <- calibrate_cases("false_negative", data = cases[1:95, ])
  expect_input_error(predict(complete, c(0.9, NA)), "missing values", "at position 2")
  default_grid <- calibrate_threshold(score, is_event,
    loss = "false_negative", target = 0.4, data = data, missing = "worst"
  )
  expect_equal(summary(default_grid)$estimate, 4 / 35)

  scores <- cbind(a = rep(c(0.9, 0.1), 20), b = rep(c(0.1, 0.9), 20))
  sets <- calibrate_threshold(scores, rep(c("a", "b"), 20),
    loss = "hamming", thresholds = 0.5, missing = "drop"
  )
  expect_identical(c(predict(sets, rbind(c(0.9, NA), c(0.9, 0.1)))), c(NA, TRUE, NA, FALSE))
})

test_that("abstention handles a missing confidence and a missing loss", {
  data <- transform(cases, wrong = !is_event, score = replace(score, 1:4, NA))
  calibrate <- function(missing) {
    calibrate_abstention(score, wrong,
      target = 0.6, thresholds = 0.5, data = data, missing = missing
    )
  }
  worst <- calibrate("worst")
  expect_equal(c(worst$estimate, worst$answered), c(13 / 39, 39 / 100))
  expect_identical(predict(worst, c(NA, 0.9)), c(FALSE, TRUE))
  dropped <- calibrate("drop")
  expect_equal(dropped$estimate, 10 / 36)
  expect_identical(predict(dropped, c(NA, 0.9)), c(NA, TRUE))
  expect_match(
    capture_print(dropped),
    "9 dropped.* 4 observations with a missing confidence and 5 observations"
  )
})
