# Scores that tie with each other but with no threshold; test-rule-ties.R covers those that do.
score <- withr::with_seed(21, round(rbeta(1500, 0.5, 0.7), 3) * 0.999 + pi / 1e4)
is_event <- withr::with_seed(22, runif(1500) < score)
label <- factor(ifelse(is_event, "yes", "no"))

calibrate_binary <- function(loss, target, scores = score, truth = is_event, ...) {
  calibrate_threshold(scores, truth, loss = loss, target = target, method = direct(), ...)
}

# Returns the numerator and the denominator of `loss` at each threshold of `fine_grid`.
count_errors <- function(loss, scores = score, truth = is_event) {
  sapply(fine_grid, function(threshold) {
    flagged <- scores > threshold
    losses <- switch(loss,
      false_negative = !flagged[truth],
      false_positive = flagged[!truth],
      false_discovery = !truth[flagged],
      false_omission = truth[!flagged]
    )
    c(sum(losses), length(losses))
  })
}

compute_binomial_p <- function(loss, target, ...) {
  counts <- count_errors(loss, ...)
  pbinom(counts[1, ], counts[2, ], target)
}

test_that("each binary loss is a proportion of its own denominator", {
  for (loss in rownames(outcome_losses)) {
    rows <- as.data.frame(calibrate_binary(loss, 0.1))
    counts <- count_errors(loss)
    expect_identical(rows$n, as.double(counts[2, ]))
    expect_equal(rows$estimate, ifelse(counts[2, ] > 0, counts[1, ] / counts[2, ], NA))
    expect_equal(rows$set_size, colMeans(outer(score, fine_grid, ">")))
    successes <- counts[2, ] - counts[1, ]
    limits <- qbeta(0.05 / length(fine_grid), counts[1, ] + 1, successes, lower.tail = FALSE)
    expect_close(rows$bound, limits, 1e-6)
  }
})

test_that("recall and specificity thresholds are the exact binomial ones", {
  for (target in c(0.01, 0.05, 0.3)) {
    get_certified <- function(loss) fine_grid[compute_binomial_p(loss, target) <= 0.05]
    expect_identical(
      calibrate_binary("false_negative", target)$threshold, max(get_certified("false_negative"))
    )
    expect_identical(
      calibrate_binary("false_positive", target)$threshold, min(get_certified("false_positive"))
    )
  }
})

test_that("precision and negative predictive value use the fallback procedure", {
  is_start <- seq_along(fine_grid) %in% findInterval(default_starts, fine_grid)
  for (target in c(0.15, 0.2)) {
    omission <- run_reference_fallback(0.05, compute_binomial_p("false_omission", target), is_start)
    rule <- calibrate_binary("false_omission", target)
    expect_identical(rule$certified, omission)
    expect_identical(rule$threshold, max(fine_grid[omission]))
    p_values <- compute_binomial_p("false_discovery", target)
    discovery <- rev(run_reference_fallback(0.05, rev(p_values), rev(is_start)))
    rule <- calibrate_binary("false_discovery", target)
    expect_identical(rule$certified, discovery)
    expect_identical(rule$threshold, min(fine_grid[discovery]))
  }
  expect_gt(max(p_values[discovery]), 0.05 / length(default_starts))
})

test_that("several losses split delta, and the first decides the choice", {
  both <- calibrate_binary("false_negative", 0.3, delta = 0.025)$certified &
    calibrate_binary("false_discovery", 0.35, delta = 0.025)$certified
  rule <- calibrate_binary(c("false_negative", "false_discovery"), c(0.3, 0.35))
  expect_identical(rule$certified, rep(both, 2))
  expect_identical(rule$threshold, max(fine_grid[both]))
  expect_identical(rule$bound, c(false_negative = 0.3, false_discovery = 0.35))
  expect_match(format(rule), "recall is at least 70% [(].*[)] and precision is at least 65% [(]")
  named <- c(false_negative = 0.3, false_discovery = 0.35)
  expect_identical(calibrate_binary(rev(names(named)), named)$threshold, min(fine_grid[both]))
  expect_input_error(calibrate_binary(names(named), 0.3), "for each loss")
  expect_input_error(calibrate_binary(names(named), NULL), "for each loss")
  expect_input_error(calibrate_binary(c("false_negative", "hamming"), 1:2 / 9), "mixes")
  expect_input_error(calibrate_binary(rep("false_negative", 2), 1:2 / 9), "twice")
})

test_that("groups with rows split delta, and predict() applies each one's threshold", {
  site <- factor(rep(c("a", "b", "few"), c(900, 590, 10)), c("a", "b", "few", "none"))
  rule <- calibrate_binary("false_negative", 0.1, group = site)
  exact <- sapply(c(a = "a", b = "b"), function(group) {
    p_values <- compute_binomial_p(
      "false_negative", 0.1, score[site == group], is_event[site == group]
    )
    max(fine_grid[p_values <= 0.05 / 3])
  })
  expect_identical(rule$threshold, c(exact, few = NA, none = NA))
  expect_identical(rule$bound, c(a = 0.1, b = 0.1, few = NA, none = NA))
  new_scores <- rep(mean(exact), 2)
  expect_identical(predict(rule, new_scores, group = c("b", "a")), unname(new_scores > exact[2:1]))
  expect_match(format(rule), "in each of groups a and b, .* no threshold for groups few and none")
  expect_match(capture_print(rule), "no observations in group none")
  expect_input_error(predict(rule, new_scores), "needs `group`")
  expect_warning(predict(rule, new_scores, group = c("a", "few")), "no threshold for group \"few\"")
  expect_input_error(
    predict(rule, new_scores, group = c("a", "z")), "not calibrated on group \"z\""
  )
  expect_input_error(calibrate_binary("false_negative", 0.1, group = site[-1]), "1500 rows")
})

test_that("the event names the label and the column, in any form", {
  expected <- calibrate_binary("false_negative", 0.1)
  tidy <- data.frame(.pred_class = label, .pred_no = 1 - score, .pred_yes = score, class = label)
  forms <- list(
    list(score, label, "yes"), list(score, as.character(label), factor("yes")),
    list(score, is_event + 0, NULL), list(score, !is_event, FALSE), list(score, 2 - is_event, 1),
    list(tidy, label, "yes"), list(tidy[".pred_yes"], tidy["class"], "yes"),
    list(data.frame(label, no = 1 - score, yes = score), label, "yes"),
    list(cbind(p1 = score, p0 = 1 - score), is_event, NULL),
    list(unname(cbind(1 - score, score)), is_event + 0, NULL),
    list(cbind(no = 0, yes = score), cbind(yes = is_event, no = TRUE), "yes")
  )
  for (form in forms) {
    rule <- calibrate_binary("false_negative", 0.1, form[[1]], form[[2]], event = form[[3]])
    expect_identical(as.data.frame(rule), as.data.frame(expected))
    expect_identical(predict(rule, form[[1]]), score > expected$threshold)
    expect_identical(predict(rule, score), score > expected$threshold)
  }
  rule <- calibrate_threshold(tidy, class, loss = "false_negative", event = "no", target = 0.1)
  expect_identical(predict(rule, tidy), 1 - score > rule$threshold)
  expect_match(capture_print(rule), "The event is \"no\"")
})

test_that("an event that is missing, unknown or not the scores' class is rejected", {
  calibrate_recall <- function(...) calibrate_binary("false_negative", 0.1, ...)
  expect_input_error(calibrate_recall(score, label), "`event` is missing")
  expect_input_error(calibrate_recall(score, is_event + 1), "`event` is missing")
  expect_input_error(calibrate_recall(score, label, event = "Yes"), "does not have")
  expect_input_error(calibrate_recall(score, label, event = c("yes", "no")), "one label")
  expect_input_error(
    calibrate_recall(data.frame(.pred_no = score), label, event = "yes"), "column of \"no\""
  )
  expect_input_error(calibrate_recall(data.frame(.pred_0 = score), is_event + 0), "column of \"0\"")
  expect_input_error(
    predict(calibrate_recall(score, label, event = "yes"), data.frame(.pred_no = 1)), "\"no\""
  )
  expect_input_error(calibrate_recall(score, logical(1500)), "No row")
  expect_input_error(calibrate_binary("false_positive", 0.1, score, !logical(1500)), "Every row")
  expect_input_error(calibrate_recall(score, label, event = "yes", group = label), "each class")
  expect_input_error(calibrate_recall(qlogis(score)), "quantile(training_scores")
})

test_that("a grouped table needs its groups named", {
  skip_if_not_installed("dplyr")
  table <- dplyr::group_by(data.frame(.pred_yes = score, label, site = 1:2), site)
  calibrate_recall <- function(...) {
    calibrate_threshold(table, label, event = "yes", loss = "false_negative", target = 0.2, ...)
  }
  expect_input_error(calibrate_recall(), "grouped by site")
  expect_named(calibrate_recall(group = site)$threshold, c("1", "2"))
})

test_that("the sentence reports recall, rounded down, and the input size", {
  rule <- calibrate_binary("false_negative", 1 / 3)
  percent <- format_number(100 * mean(score > rule$threshold), 3)
  expect_identical(format(rule), paste0(
    "With 95% confidence, recall is at least 66.666666% (estimate ",
    format_number(100 - 100 * summary(rule)$estimate), "%) when cases with score above ",
    rule$threshold, " are flagged. This threshold flags ", percent, "% of the 1,500 observations."
  ))
  expect_match(format(calibrate_binary("false_positive", 0.1)), "specificity is at least 90%")
  expect_match(
    format(calibrate_binary("false_omission", 0.1)), "value is at least 90% .* are flagged"
  )
  expect_match(
    format(calibrate_binary("false_negative", 0.5, risk = cvar(0.8))), "80% CVaR .* among events"
  )
  expect_identical(format_proportion(c(0.99996, 1)), c("99.9%", "100%"))
})

test_that("with too few events, the required sample size matches the binomial formula", {
  rule <- calibrate_binary("false_negative", 0.05, rep(0.5, 200), rep(c(TRUE, FALSE), c(20, 180)))
  expected <- 10 * ceiling(log(0.05) / log(0.95))
  required_size <- estimate_required_sizes(rule, rule$outcome)
  expect_true(required_size >= expected && required_size <= 1.03 * expected)
  expect_match(
    capture_print(rule),
    "about (590|600) new observations would give 80% power, against the 200 given"
  )
  infeasible <- calibrate_binary("false_discovery", 0.1, rep(0.5, 200), rep(c(TRUE, FALSE), 100))
  expect_match(capture_print(infeasible), "Even its estimate misses the target")
})

test_that("the figure marks what is certified, and shows nothing above the target there", {
  rule <- calibrate_binary("false_discovery", 0.2)
  marks <- build_result_figure(rule)$marks
  marks <- marks[marks$panel == marks$panel[[1]] & marks$shape != "blank", ]
  certified <- range(as.data.frame(rule)$threshold[rule$certified])
  expect_identical(range(marks$x[marks$shape == "area"]), certified)
  inside <- marks$shape != "area" & marks$x >= certified[[1]] & marks$x <= certified[[2]]
  expect_lte(max(marks$y[inside]), 0.2)
  chosen <- marks[marks$role == "chosen", ]
  expect_identical(c(chosen$x, chosen$y), c(certified[[1]], rule$estimate[rule$selected]))
})

test_that("an unreachable threshold that meets the target is reported, with a remedy that works", {
  withr::local_seed(1)
  scores <- runif(5000, 0, 0.09)
  truth <- runif(5000) < ifelse(scores > 0.06, 0.95, 0.05)
  targets <- c(false_discovery = 0.2, false_negative = 0.3)
  for (target in list(targets[1], targets)) {
    calibrate <- function(...) {
      calibrate_threshold(scores, truth, loss = names(target), target = target, ...)
    }
    expect_match(
      capture_print(calibrate()), "closest threshold is 0.0[5-8].*testing sequence stops before it"
    )
    expect_false(is.na(calibrate(thresholds = 50:80 / 1000)$threshold))
  }
})
