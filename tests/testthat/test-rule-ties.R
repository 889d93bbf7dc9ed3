round_to_single <- function(x) readBin(writeBin(x, raw(), size = 4), "double", length(x), size = 4)

expect_same_selection <- function(scores, threshold) {
  expected <- scores > threshold
  testthat::expect_identical(scores >= threshold, expected)
  testthat::expect_identical(round_to_single(scores) > threshold, expected)
  testthat::expect_identical(round_to_single(scores) > round_to_single(threshold), expected)
  testthat::expect_identical(round_to_single(scores) >= round_to_single(threshold), expected)
}

confidence <- rep(c(0.8, 0.95), each = 1000)
is_error <- rep(c(TRUE, FALSE, TRUE, FALSE), c(300, 700, 10, 990))

test_that("abstention skips a certified threshold that scores equal", {
  rule <- calibrate_abstention(confidence, is_error, target = 0.05)
  expect_identical(rule$threshold, 0.802)
  expect_identical(range(fine_grid[rule$certified])[[1]], 0.8)
  expect_identical(fine_grid[rule$selected], 0.802)
  expect_identical(mean(is_error[confidence >= rule$threshold]), 0.01)
  expect_match(capture_print(rule), "skipping ties.*Skipped 0.8, which some scores equal")
  # 0.7 rounds down in single precision, so it is not above the threshold 0.7.
  single <- round_to_single(rep(c(0.7, 0.95), each = 1000))
  expect_identical(calibrate_abstention(single, is_error, target = 0.05)$threshold, 0.702)
})

test_that("every loss avoids ties, in both directions and precisions, and stays certified", {
  withr::local_seed(61)
  skipped_ends <- character()
  for (convert in list(identity, round_to_single)) {
    for (loss in c(rownames(outcome_losses), "hamming")) {
      # Half of the scores lie on every other threshold of the default grid.
      scores <- convert(c(round(runif(2000) * 250) / 250, runif(2000)))
      rule <- calibrate_threshold(scores, runif(4000) < scores,
        loss = loss, target = if (loss == "hamming") 0.35 else 0.2
      )
      expect_same_selection(scores, rule$threshold)
      table <- as.data.frame(rule)
      untied <- table$certified & !round_to_single(table$threshold) %in% round_to_single(scores)
      expected <- range(table$threshold[untied])[[1 + (rule$least_conservative == "largest")]]
      expect_identical(rule$threshold, expected)
      skipped_ends <- c(skipped_ends, rule$least_conservative[!is.na(rule$outcome$skipped)])
    }
  }
  expect_setequal(skipped_ends, c("smallest", "largest"))
})

test_that("ties are avoided in each group, and without a target", {
  scores <- c(confidence, confidence - 0.1001)
  group <- rep(1:2, each = 2000)
  rule <- calibrate_abstention(scores, c(is_error, is_error), target = 0.05, group = group)
  expect_identical(rule$threshold, c("1" = 0.802, "2" = 0.7))
  expect_match(capture_print(rule), "Skipped 0.8 in group 1,")
  rule <- calibrate_threshold(confidence, confidence > 0.9, loss = "hamming")
  expect_identical(c(rule$threshold, rule$bound), c(0.802, min(as.data.frame(rule)$bound)))
})

test_that("a tie that cannot be avoided nearby is kept and reported", {
  # 0.79 is untied and nearby, but not certified.
  rule <- calibrate_abstention(c(0.1, confidence), c(TRUE, is_error),
    target = 0.05, thresholds = c(0.79, 0.8)
  )
  expect_identical(rule$threshold, 0.8)
  expect_match(
    capture_print(rule), "tied, in single precision, with 1,000 scores.*may fail for `>=`"
  )

  calibrate_recall <- function(scores, ...) {
    calibrate_threshold(scores, scores > 0, loss = "false_negative", target = 0.5, ...)
  }
  # The only untied certified thresholds are next to 0, and flag almost every row.
  rule <- calibrate_recall(rep(1:999 / 1000, 5))
  expect_identical(rule$threshold, max(fine_grid[rule$certified]))
  expect_match(capture_print(rule), "with 5 scores")
  expect_identical(calibrate_recall(rep(1:5, 100), thresholds = 0:5)$threshold, 2)
})

test_that("the count of ties includes every single-precision equality", {
  thresholds <- c(-Inf, -3, 0, 1e-8, 0.7, 0.99999999, 1, 2^24, Inf)
  scores <- c(thresholds, round_to_single(thresholds), 1e-50, 2^24 + 1, 0.70001)
  expected <- colSums(outer(round_to_single(scores), round_to_single(thresholds), "=="))
  expect_identical(count_tied_scores(scores, thresholds, NULL), expected)
})
