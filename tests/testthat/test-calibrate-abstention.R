confidence <- withr::with_seed(31, round(runif(600), 2))
cost <- withr::with_seed(32, rbeta(600, 1, 1 + 20 * confidence))
grid <- 0:9 / 10

run_abstention <- function(loss, target, ..., thresholds = grid, method = direct()) {
  calibrate_abstention(confidence, loss,
    target = target, thresholds = thresholds, support = c(0, 1), method = method, ...
  )
}

test_that("any risk is certified as certify() would on the answered rows", {
  for (loss in list(cost, round(cost, 1))) {
    answered <- lapply(rev(grid), function(threshold) loss[confidence > threshold])
    cases <- list(
      list(expected_loss(), 0.1, direct()), list(cvar(0.7), 0.25, direct()),
      list(value_at_risk(0.8), 0.15, direct()), list(var_interval(0.5, 0.9), 0.15, berk_jones())
    )
    for (case in cases) {
      expected <- certify(answered, case[[1]], case[[2]],
        support = c(0, 1), method = case[[3]], procedure = "fallback"
      )
      rule <- run_abstention(loss, case[[2]], risk = case[[1]], method = case[[3]])
      expect_identical(rule$certified, rev(expected$certified))
      expect_true(any(rule$certified) && !all(rule$certified))
      expect_equal(rule$estimate, rev(expected$estimate))
      expect_identical(rule$threshold, min(grid[rule$certified]))
    }
  }
  columns <- c("threshold", "answered", "estimate", "bound", "selected", "certified", "n")
  expect_named(as.data.frame(rule), columns)
  expect_equal(rule$answered, rev(lengths(answered)) / 600)
  expect_identical(predict(rule, confidence), confidence > rule$threshold)
})

test_that("batched samples equal unbatched ones, and are not saved", {
  rows <- withr::with_seed(33, list(confidence = runif(20000), loss = runif(20000)))
  rule <- calibrate_abstention(rows$confidence, rows$loss, value_at_risk(0.5),
    target = 0.52, thresholds = 0:299 / 300, method = direct()
  )
  expect_gt(sum(rule$n), max_batch_records)
  indices <- c(1, 120, 250, 300)
  answered <- lapply(
    (indices - 1) / 300, function(threshold) rows$loss[rows$confidence > threshold]
  )
  bounds <- risk_bound(answered, value_at_risk(0.5), delta = 0.05 * 4 / 300, method = direct())
  expect_identical(as.data.frame(rule)$bound[indices], bounds$bound)
  expect_lt(length(serialize(rule, NULL)), 16 * 20000)
})

test_that("scores, missing values and groups are parsed as in risk_bound()", {
  rule <- run_abstention(cost, 0.1)
  scores <- run_abstention(1 - cost, 0.9, better = "higher")
  expect_identical(scores$certified, rule$certified)
  expect_equal(scores$estimate, 1 - rule$estimate)
  expect_match(format(scores), "score among answered cases is at least 0.9")

  incomplete <- replace(cost, c(which.min(confidence), which.max(confidence)), NA)
  expect_input_error(run_abstention(incomplete, 0.1), "2 missing values")
  worst <- run_abstention(incomplete, 0.1, missing = "worst")
  expect_identical(
    as.data.frame(worst), as.data.frame(run_abstention(replace(incomplete, is.na(incomplete), 1),
    0.1))
  )
  expect_match(
    format(run_abstention(incomplete, 0.1, missing = "drop")), "complete cases only .2 dropped"
  )

  is_odd <- seq_along(cost) %% 2 == 1
  ungrouped <- calibrate_abstention(confidence[is_odd], cost[is_odd],
    target = 0.12, thresholds = grid, support = c(0, 1), delta = 0.025, method = direct()
  )
  grouped <- as.data.frame(run_abstention(cost, 0.12, group = is_odd))
  expect_identical(grouped[grouped$group == "TRUE", "bound"], as.data.frame(ungrouped)$bound)
})

test_that("false certificates are no more frequent than delta", {
  withr::local_seed(34)
  bin_midpoints <- 1:10 / 10 - 0.05
  # The error rate in each confidence bin. The selective risk is just above 0.2, or oscillates.
  for (rates in list(rep(0.2001, 10), rev(diff(c(0, 1:10 * rep(c(0.19, 0.2001), 5)))))) {
    exceeds_target <- rev(cumsum(rev(rates)) / 1:10) > 0.2
    is_false_certificate <- replicate(150, {
      bin <- sample(10, 1000, replace = TRUE)
      rule <- calibrate_abstention(bin_midpoints[bin], runif(1000) < rates[bin],
        target = 0.2, thresholds = grid, delta = 0.4, method = direct()
      )
      any(rule$certified & exceeds_target)
    })
    expect_rate(is_false_certificate, 0.4, or_lower = TRUE)
    expect_gt(mean(is_false_certificate), 0.03)
  }
})

test_that("a threshold with no rows above it is never certified", {
  expect_identical(run_abstention(cost, 1, thresholds = c(0.5, 1))$certified, c(TRUE, FALSE))
  empty <- run_abstention(cost, 0.5, thresholds = 1)
  expect_match(capture_print(empty), "No threshold is certified.* There are no answered cases")
  withr::local_pdf(NULL)
  expect_identical(plot(empty), empty)
})

test_that("bad input is rejected, and an unbounded mean is explained", {
  expect_input_error(calibrate_abstention(confidence, cost), "`target` is missing")
  expect_input_error(run_abstention(cost[-1], 0.1), "600 rows")
  expect_input_error(run_abstention(cost + 1, 0.1), "outside `support`")
  expect_input_error(calibrate_abstention(cbind(cost, 1), cost, target = 1), "one confidence")
  expect_input_error(calibrate_abstention(c(NA, 1), 1:2, target = 1), "`confidence` has missing")
  expect_input_error(calibrate_abstention(-cost, cost, target = 1), "training_confidence")
  expect_input_error(
    calibrate_abstention(confidence, cost, target = 1, thresholds = sort(confidence)), "same rows"
  )
  expect_input_error(
    calibrate_abstention(confidence, cost, target = 1, support = range(cost)), "same rows"
  )
  expect_match(
    capture_print(calibrate_abstention(confidence, cost, target = 1)), "No finite support"
  )
})
