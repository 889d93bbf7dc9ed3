score <- withr::with_seed(71, runif(3000))
is_event <- withr::with_seed(72, runif(3000) < score^4)
grid <- 1:9 / 10

test_that("reversed scores are reported, with the other error rate", {
  rule <- calibrate_threshold(1 - score, score > 0.8, loss = "false_positive", target = 0.05)
  expect_match(format(rule), "scores appear reversed")
  expect_match(
    capture_print(rule), "false negative rate is not controlled. Its estimate is 100% (recall 0%)",
    fixed = TRUE
  )
  for (loss in c(rownames(outcome_losses), "miscoverage", "hamming")) {
    print_rule <- function(scores) {
      capture_print(
        calibrate_threshold(scores, is_event, loss = loss, target = 0.1, thresholds = grid)
      )
    }
    expect_match(print_rule(1 - score), "appear reversed")
    expect_no_match(print_rule(score), "reversed")
  }
  sets <- make_example_scores()
  expect_match(format(calibrate_threshold(1 - sets$scores, sets$truth)), "lower for true labels")
})

test_that("the other error rate is the weighted rate at the chosen threshold", {
  weights <- rep(1:3, 1000)
  rule <- calibrate_threshold(score, is_event,
    loss = "false_negative", target = 0.2, thresholds = 1:9 / 10, weights = weights, max_weight = 3
  )
  expected <- weighted.mean(score[!is_event] > rule$threshold, weights[!is_event])
  expect_equal(rule$outcome$false_positive_rate, expected)
  expect_match(
    capture_print(rule), paste("false positive rate .* by weight, is", format_proportion(expected))
  )
  rule <- calibrate_threshold(score, is_event, loss = "false_discovery", target = 0.5)
  expect_equal(rule$outcome$false_negative_rate, mean(score[is_event] <= rule$threshold))
  expect_equal(rule$outcome$false_positive_rate, mean(score[!is_event] > rule$threshold))
  both <- calibrate_threshold(score, is_event,
    loss = c("false_negative", "false_positive"), target = c(0.5, 0.5)
  )
  expect_no_match(capture_print(both), "is not controlled")
})

test_that("reversal is detected in each group, among rare events, and rarely under the null", {
  group <- rep(c("a", "b"), 1500)
  rule <- calibrate_threshold(ifelse(group == "a", score, 1 - score), is_event,
    loss = "false_positive", target = 0.1, group = group
  )
  expect_match(capture_print(rule), "reversed in group b:.* for a and .* for b")
  is_reversed <- function(scores, labels) {
    detect_reversed_scores(new_subsets(list(scores = scores, labels = labels), NULL), NULL)
  }
  expect_true(is_reversed(1:1e5, 1:1e5 <= 10))
  expect_true(is_reversed(1:1e6, 1:1e6 <= 100))
  expect_false(is_reversed(rep(0.5, 3000), is_event))
  expect_false(is_reversed(score, logical(3000)))
  withr::local_seed(73)
  expect_rate(replicate(200, is_reversed(runif(100), runif(100) < 0.3)), 0.002, or_lower = TRUE)
})

test_that("reversed confidence is reported, for losses and for scores", {
  format_rule <- function(...) format(calibrate_abstention(..., target = 0.5))
  expect_match(format_rule(score, is_event), "confidence scores appear reversed")
  expect_match(format_rule(score, !is_event, better = "higher"), "appear reversed")
  expect_no_match(format_rule(score, !is_event), "reversed")
  expect_no_match(format_rule(score, is_event, better = "higher"), "reversed")
  expect_match(format_rule(score, replace(is_event, 1:9, NA), missing = "drop"), "reversed")
})

test_that("a rule saved without diagnostics prints without them", {
  rule <- calibrate_threshold(1 - score, is_event, loss = "false_positive", target = 0.05)
  added <- c("tie_count", "skipped", "is_reversed", "false_negative_rate", "false_positive_rate")
  rule$outcome[added] <- NULL
  expect_match(capture_print(rule), "specificity is at least 95%")
  expect_no_match(capture_print(rule), "reversed|is not controlled|tied|kipp")
})

test_that("balanced error is an error for two single-label classes, and else per prediction set", {
  scores <- cbind(no = rep(0.99, 3000), yes = 0.01)
  labels <- rep(c("yes", "no"), c(60, 2940))
  one_hot <- outer(labels, colnames(scores), "==")
  for (truth in list(labels, one_hot)) {
    expect_input_error(calibrate_threshold(scores, truth), "false_negative", "false_positive")
  }
  losses <- c("miscoverage", "balanced_error")
  expect_input_error(
    calibrate_threshold(scores, labels, loss = losses, target = 1:2 / 9), "two class"
  )
  expect_match(format(calibrate_threshold(scores, replace(one_hot, 1, TRUE))), "per prediction set")
  rule <- calibrate_threshold(cbind(scores, other = 0), labels)
  expect_match(format(rule), "per prediction set, not per class")
  expect_match(
    as.character(build_result_figure(rule)$marks$panel), "per prediction set", all = FALSE
  )
})
