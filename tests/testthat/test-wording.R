test_that("numbers are rounded outward, and no further than needed", {
  withr::local_seed(1)
  x <- c(rnorm(2000) * 10^runif(2000, -20, 20), 0.99996, 9999.5, 1e5 - 1e-9, 0.1 + 0.2, 1 - 2^-53)
  x <- c(x, -x)
  for (digits in c(1, 4, 8, 15)) {
    for (direction in c(-1, 1)) {
      relative_error <- direction * (as.double(format_number(x, digits, direction)) - x) / abs(x)
      expect_identical(x[relative_error < 0], numeric(), info = paste(digits, direction))
      expect_lte(max(relative_error), 1.1 * 10^(1 - digits))
    }
  }
  expect_identical(format_number(c(0, 0.25, 59, -Inf), 4, 1), c("0", "0.25", "59", "-Inf"))
})

test_that("printed bounds are rounded outward, and estimates to the nearest", {
  median <- value_at_risk(0.5)
  expect_match(capture_print(risk_bound(rep(0.12341, 50), median)), "0.1235 .estimate 0.1234")
  score <- risk_bound(rep(0.12349, 50), median, better = "higher")
  expect_match(capture_print(score), "0.1234 .estimate 0.1235")
  expect_match(capture_print(risk_bound(rep(-0.12349, 50), median)), "-0.1234 .estimate -0.1235")
  expect_match(
    capture_print(risk_ci(cbind(rep(0.121, 50), 0), median), digits = 2), "50 0.12 0.12 0.13"
  )
  expect_match(format(risk_ci(rep(0.129, 50), median), digits = 2), "between 0.12 and 0.13")
})

test_that("the sentence states the guarantee on the user's scale", {
  expect_identical(
    format(risk_bound(1:100, value_at_risk(0.9))),
    "With 95% confidence, the 90% quantile is at most 96 (estimate 90)."
  )
  expect_identical(
    format(risk_bound(1:100, value_at_risk(0.9), better = "higher")),
    "With 95% confidence, the 10% quantile is at least 5 (estimate 11)."
  )
  scores <- risk_bound(1:100, cvar(0.9), better = "higher", support = c(0, 100))
  expect_match(capture_print(scores), "mean of the lowest 10% is at least")
  expect_match(format(risk_bound(1:100, cvar(0.9))), "no informative bound")
  expect_identical(
    format(certify(list(a = 1:100, b = 51:150), value_at_risk(0.5), 70)),
    paste(
      "With 95% confidence, the 50% quantile is at most 70 for a. Fails: with 95% confidence, the",
      "50% quantile for b is above its target of 70 (estimate 100)."
    )
  )
})

test_that("confidence is never overstated", {
  format_at <- function(delta) format(risk_bound(1:100, value_at_risk(0.5), delta = delta))
  expect_match(format_at(0.001), "99.9% confidence", fixed = TRUE)
  expect_match(format_at(1 / 3), "66.666666% confidence", fixed = TRUE)
  expect_match(format_at(1e-15), "confidence 1 - 1e-15", fixed = TRUE)
})

test_that("the best bound is not called the best predictor", {
  bounds <- risk_bound(make_example_losses(), expected_loss(), support = c(0, 1))
  expect_match(format(bounds), "for good.*does not show that it is the best")
  expect_match(capture_print(bounds), "for good.*does not show that it is the best")
  expect_match(capture_print(bounds), "independent draws.*lies in \\[0, 1\\]")
})

test_that("the sentence says on which risk, and among how many predictors, a bound is the best", {
  losses <- cbind(a = rep(c(0, 0.9), c(900, 100)), b = 0.2)
  sentence <- format(risk_bound(losses, list(expected_loss(), cvar(0.9)), support = 0:1))
  expect_match(sentence, "for a, .*Of the 2 models, it has the best bound on the mean;")

  long <- data.frame(loss = rep(1:3, each = 50), model = rep(c("a", "b"), c(50, 100)))
  long$site <- rep(c("x", "x", "y"), each = 50)
  median <- value_at_risk(0.5)
  expect_match(
    format(risk_bound(loss ~ model | site, median, data = long)),
    "for b in each of 2 groups, .* at most 3.$"
  )
  expect_match(
    format(risk_bound(loss ~ model | site, median, data = long[c(1:50, 101:150), ])),
    "for a in group x, .* at most 1.$"
  )
  gaps <- risk_gap(risk_ci(loss ~ model | site, median, data = long))
  expect_match(format(gaps), "lower for a than for b within x")
})

test_that("the sentence names a group that has no bound", {
  site <- rep(c("big", "tiny"), c(100, 1))
  bounds <- risk_bound(rep(c(FALSE, TRUE), c(100, 1)), expected_loss(), group = site)
  expect_match(format(bounds), "in group tiny \\(1 observation\\).*More observations")
})

test_that("every sentence says that missing values were dropped", {
  x <- list(a = c(1:100, NA, NA), b = 201:300)
  median <- value_at_risk(0.5)
  limits <- risk_ci(x, median, missing = "drop")
  results <- list(
    risk_bound(x, median, missing = "drop"), cdf_bound(x, missing = "drop"), limits,
    risk_gap(limits), certify(x, median, 90, missing = "drop")
  )
  for (result in results) {
    expect_match(format(result), "only the cases that are not missing (2 dropped)", fixed = TRUE)
  }
})

test_that("levels are printed in full, and a band's quantiles as base R names them", {
  expect_match(format(risk_ci(1:9, value_at_risk(1 - 1e-12))), "99.9999999999% ", fixed = TRUE)
  expect_match(capture_print(cdf_bound(1:1000, better = "higher")), "10% quantile 1,000 101 ")
  exact <- c("0.09999999999999999", "0.30000000000000004", "0.3", "-Inf")
  expect_identical(format_exactly(as.double(exact)), exact)
})

test_that("a significant gap is rounded outward, and a p-value up", {
  limits <- risk_ci(list(a = rep(0.12349, 50), b = numeric(50)), value_at_risk(0.5))
  expect_match(format(risk_gap(limits)), "by between 0.1234 and 0.1235 ", fixed = TRUE)
  # 0.9^29 is 0.0471.
  expect_match(
    capture_print(certify(numeric(29), value_at_risk(0.9), 0)),
    "Certified (overall p-value 0.048)", fixed = TRUE
  )
})

test_that("a quantity is named by its list name, else its label, else its column", {
  table <- data.frame(ms = 1:100, share = 1:100 / 100)
  attr(table$share, "label") <- "Recall {at} 5"
  median <- value_at_risk(0.5)
  expect_match(format(risk_bound(ms ~ 1, median, data = table)), "the 50% quantile of ms is")
  expect_match(format(risk_bound(table$ms, median)), "the 50% quantile of ms is")
  expect_match(format(risk_bound(table[["ms"]], median)), "the 50% quantile of ms is")
  share <- table$share
  for (bound in list(risk_bound(share ~ 1, median, data = table), risk_bound(share, median))) {
    expect_match(format(bound), "quantile of Recall {at} 5 is", fixed = TRUE)
  }
  expect_match(
    format(risk_bound(ms ~ 1, list(p50 = median), data = table)),
    "the p50 (50% quantile of ms) is", fixed = TRUE
  )
  # Arithmetic keeps the attribute, but changes the quantity.
  expect_match(format(risk_bound(1 - share ~ 1, median, data = table)), "quantile of 1 - share is")
  expect_match(format(risk_bound(1 - share, median)), "the 50% quantile is")
  expect_no_match(format(risk_bound(cbind(ms, share) ~ 1, median, data = table)), "cbind")
})

test_that("proportions of logical data are percentages, rounded outward", {
  correct <- rep(c(TRUE, FALSE), c(90, 10))
  accuracy <- list(accuracy = expected_loss())
  # binom.test(90, 100) gives 0.823777 to 0.950995.
  interval <- risk_ci(correct ~ 1, accuracy, better = "higher")
  expect_identical(format(interval), paste(
    "With 95% confidence, the accuracy (proportion \"correct\") is between 82.37% and 95.1%",
    "(estimate 90%)."
  ))
  expect_no_match(capture_print(interval), "risk|loss")
  expect_match(format(risk_ci(correct, value_at_risk(0.5))), "quantile is 1 (est", fixed = TRUE)
  expect_match(format(risk_bound(as.double(correct), accuracy, support = 0:1)), "estimate 0.9\\)")
  rare <- risk_bound(c(TRUE, FALSE), accuracy, counts = c(999999, 1), better = "higher")
  expect_match(format(rare), "at least 99.99952% (estimate 99.9999%)", fixed = TRUE)
})

test_that("a monitor stops printing percentages once a batch is not logical", {
  monitor <- risk_monitor(rep(c(TRUE, FALSE), c(1, 99)), expected_loss(), 0.5)
  expect_match(format(update(monitor, logical(10))), "proportion of TRUE values is at most 50%")
  expect_match(format(update(monitor, rep(0.25, 10))), "the mean is at most 0.5")
})

test_that("readable numbers keep their value", {
  expect_identical(
    format_readably(c("1234567", "-1234.5678", "1.25e-05", "-3e-07", "1e-09", "NA", "-Inf")),
    c("1,234,567", "-1,234.5678", "0.0000125", "-0.0000003", "1e-09", "NA", "-Inf")
  )
})

test_that("a quantile level below 0.5 says which tail is bounded", {
  expect_match(
    capture_print(risk_bound(1:1000, value_at_risk(0.01))),
    "1% quantile .lower tail. is at most.*best 1% of values, not the worst.*value_at_risk.0.99"
  )
  expect_match(
    format(risk_bound(1:1000, value_at_risk(0.01), better = "higher")),
    "99% quantile (upper tail) is at least", fixed = TRUE
  )
  expect_match(format(risk_ci(1:99, cvar(0.05), support = c(0, 100))), "mean of the highest 95%")
})

test_that("a comparison says how much better or worse, rounded outward", {
  old <- rep(c(TRUE, FALSE), c(800, 200))
  results <- data.frame(old, new = replace(old, 801:900, TRUE))
  results$same <- xor(old, 1:1000 %in% 798:802)
  expect_sizes <- function(sentence, expected) {
    sizes <- regmatches(sentence, regexec("between (-?[0-9.]+) .*?and ([0-9.]+) perc", sentence))
    errors <- (as.double(sizes[[1]][-1]) - 100 * expected) * c(-1, 1)
    expect_true(all(errors >= 0 & errors < 0.01), info = sentence)
  }
  for (better in c("higher", "lower")) {
    verdicts <- if (better == "higher") c("worse", "better") else c("better", "worse")
    compare <- function(columns, ...) {
      risk_compare(results[columns], expected_loss(), better = better, ...)
    }
    gain <- compare(c("new", "old"), baseline = "old")
    expect_match(format(gain), sprintf("higher .%s. for new than for old", verdicts[[2]]))
    expect_sizes(format(gain), c(gain$lower, gain$upper))
    drop <- compare(c("old", "new"))
    expect_match(format(drop), sprintf("lower .%s. for old than for new", verdicts[[1]]))
    expect_sizes(format(drop), -c(drop$upper, drop$lower))
    tie <- compare(c("same", "old"), baseline = "old", margin = 0.02)
    expect_match(format(tie), "non-inferior to old .* margin of 2 percentage points")
    sign <- if (better == "higher") "positive" else "negative"
    expect_match(format(tie), sprintf("same minus that for old is .* .%s favours same.", sign))
    expect_sizes(format(tie), c(tie$lower, tie$upper))
    expect_no_match(paste(capture_print(gain), capture_print(drop)), "[Pp]rove")
  }
})

test_that("a monitor states the window of its alarm, and that the table is pooled", {
  errors <- rep(c(FALSE, TRUE), c(2000, 30))
  monitor <- risk_monitor(errors, expected_loss(), 0.05, time = rep(1:203, each = 10))
  alarm <- monitor$breaches
  expect_match(capture_print(monitor), sprintf(
    "at time %d. The alarm was raised at the end of that window .%d observations; descriptive.*%s",
    alarm$time, alarm$n, "not the basis of an alarm"
  ))
  single <- risk_monitor(rep(TRUE, 50), expected_loss(), 0.05)
  expect_match(capture_print(single), "^Breached")
  expect_no_match(capture_print(single), "not the basis")
})

test_that("a certificate states each model's result and test level once", {
  errors <- data.frame(a = rep(FALSE, 400), b = 1:400 > 300)
  group <- rep(c("x", "y"), each = 200)
  certificate <- certify(errors, expected_loss(), 0.05, group = group)
  expect_match(capture_print(certificate), paste(
    "model certified p_adjusted alpha a yes [0-9.e-]+ 0.025 b no 1 0.05 Tests of each model",
    "model group measure n estimate bound target decision"
  ))
  expect_match(
    capture_print(certify(errors$b, expected_loss(), 0.05, group = group, delta = 0.1)),
    "overall p-value 1.* decision x .*certification is at most 10%.*alpha = 0.1[.]"
  )
})

test_that("a rule describes logical losses and miscoverage as proportions", {
  scores <- 1:500 / 501
  expect_match(
    format(calibrate_abstention(scores, scores < 0.2, target = 0.1)),
    "proportion of TRUE values of loss among answered .* confidence score above"
  )
  classes <- cbind(a = scores, b = 1 - scores)
  truth <- factor(ifelse(scores > 0.5, "a", "b"))
  expect_match(
    format(calibrate_threshold(classes, truth, loss = "miscoverage", target = 0.1)),
    "miscoverage rate (the proportion of prediction sets that miss the true class)", fixed = TRUE
  )
  expect_match(
    format(calibrate_threshold(classes, classes > 0.3, loss = "miscoverage", target = 0.1)),
    "mean miscoverage (the proportion of a case's true labels not in its set)", fixed = TRUE
  )
})

test_that("rounding never takes a limit to or past its target", {
  expect_identical(
    format_beside_targets(c(0.010042, 0.01006, 0.01005, 0.0100999, 1 / 3, NA, Inf), 3, 1, c(
      0.01005, 0.01005, 0.01005, 0.0101, 1 / 3, 1, 1
    )),
    c("0.010042", "0.0101", "0.01005", "0.0100999", "0.3333333333333333", "NA", "Inf")
  )

  old <- rep(c(TRUE, FALSE), c(40, 360))
  cases <- data.frame(old, new = replace(old, c(1:5, 41:70), rep(c(FALSE, TRUE), c(5, 30))))
  predictions <- data.frame(
    truth = TRUE, estimate = !unlist(cases), model = rep(names(cases), each = 400), case = 1:400
  )
  compare_risks <- function(margin, sides = 2) {
    risk_compare(cases, expected_loss(), baseline = "old", margin = margin, sides = sides)
  }
  create_results <- list(
    compare_risks, function(margin) compare_risks(margin, sides = 1),
    function(margin) {
      metric_compare(
        predictions, truth, estimate, "accuracy",
        model = model, id = case, baseline = "old", margin = margin
      )
    },
    function(target) risk_monitor(old, expected_loss(), target)
  )
  for (create_result in create_results) {
    initial <- create_result(0.5)
    limit <- if (inherits(initial, "metric_result")) -initial$lower else initial$upper
    margin <- as.double(format_number(limit, 5, 1)) + 1e-5
    expect_gt(as.double(format_number(limit, 2, 1)), margin)
    result <- create_result(margin)
    report <- build_result_report(result, 2, 20)
    column <- if (inherits(result, "metric_result")) "lower" else c("upper", "bound")
    printed <- gsub("[-% p]", "", report$table[[intersect(column, names(report$table))]])
    expect_gte(as.double(printed), 100 * limit)
    expect_lt(as.double(printed), 100 * margin)
    if (!inherits(result, "risk_monitor")) {
      expect_match(format(result, digits = 2), paste0(printed, " (percentage|and)"))
    }
  }

  lower <- stats::qbeta(0.05, 40, 361)
  certificate <- certify(old, expected_loss(), as.double(format_number(lower, 4, -1)))
  expect_not_certified(certificate, paste0("lower bound, ", format_number(100 * lower, 5, -1), "%"))
})
