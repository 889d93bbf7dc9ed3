event <- rep(c(1, 0, 0), 10)

# The first column equals `event`, so swapping the columns changes the error rate from 0 to 1.
calibrate_hamming <- function(names, truth, scores = cbind(event, 1 - event)) {
  colnames(scores) <- names
  calibrate_threshold(scores, truth, expected_loss(), loss = "hamming", thresholds = 0.5)
}
estimate_error_rate <- function(...) as.data.frame(calibrate_hamming(...))$estimate

test_that("0/1 labels are matched to the names that contain them", {
  pairs <- list(
    c("1", "0"), c("X1", "X0"), c("TRUE", "FALSE"), c("True", "False"), c("class_1", "class_0"),
    c("p1", "p0"), c(".pred_1", ".pred_0"), c(".pred_TRUE", ".pred_FALSE"), c("1_prob", "0_prob")
  )
  for (names in pairs) {
    for (truth in list(event, as.integer(event), event == 1, factor(event), I(event))) {
      expect_identical(
        c(estimate_error_rate(names, truth), estimate_error_rate(rev(names), truth)), c(0, 1)
      )
    }
  }
  expect_match(capture_print(calibrate_hamming(c("X1", "X0"), event)), '0 is column "X0"')
})

test_that("one column named for the other label scores that label", {
  for (name in c("X0", "class_0", "FALSE")) {
    expect_identical(estimate_error_rate(name, event, cbind(1 - event)), 0)
  }
  expect_identical(estimate_error_rate(".pred_FALSE", event == 1, cbind(1 - event)), 0)
  expect_identical(estimate_error_rate("model2", event, cbind(event)), 0)
})

test_that("labels that could be swapped are rejected", {
  pairs <- list(c("yes", "no"), c("no", "yes"), c("V1", "V2"), c("p", ""), c("X.1", "X1"))
  for (names in pairs) {
    expect_input_error(calibrate_hamming(names, event), "no column")
    expect_input_error(calibrate_hamming(names, event == 1), "no column")
  }
  expect_input_error(calibrate_hamming(c("X3", "X2", "X1"), 0:2, diag(3)), "no column")
})

test_that("a match by index is printed", {
  expect_match(
    capture_print(calibrate_hamming(NULL, event)), "by position: 0 is column 1 and 1 is column 2"
  )
  expect_match(
    capture_print(calibrate_hamming(letters[1:3], 0:2, diag(3))), 'by position: 0 is column "a"'
  )
  expect_match(capture_print(calibrate_hamming(NULL, diag(3), diag(3))), "by position")
  expect_no_match(capture_print(calibrate_hamming(letters[1:3], letters[1:3], diag(3))), "matched")
})

test_that("haven's codes are read by their names", {
  coded <- structure(event + 1, labels = c(no = 1, yes = 2), class = "haven_labelled")
  expect_identical(estimate_error_rate(c("yes", "no"), coded), 0)
})

test_that("unknown classes are rejected", {
  for (truth in list(.Date(event), structure(event, class = "odd"), as.list(event), event + 0i)) {
    expect_input_error(calibrate_hamming(c("1", "0"), truth), "`truth` must be a factor")
  }
  calibrate <- function(scores, ...) {
    calibrate_threshold(scores, event == 1, expected_loss(), loss = "hamming", ...)
  }
  expect_input_error(calibrate(structure(event, class = "odd")), "`scores`")
  expect_input_error(calibrate(as.difftime(event, units = "mins")), "durations")
  expect_input_error(calibrate(event, thresholds = structure(0.5, class = "odd")), "`thresholds`")
})

fraud_score <- rep(c(0.9, 0.1, 0.3), c(136, 64, 200))
spell_labels <- function(variant) rep(c("fraud", variant, "legit"), c(136, 64, 200))
calibrate_recall <- function(truth, event, scores = fraud_score) {
  calibrate_threshold(scores, truth, loss = "false_negative", target = 0.05, event = event)
}

test_that("another spelling of a class, or a blank label, is an error that lists the labels", {
  both <- cbind(fraud = fraud_score, legit = 1 - fraud_score)
  for (variant in c("Fraud", "fraud ", " FRAUD", "", " ")) {
    for (truth in list(spell_labels(variant), factor(spell_labels(variant)))) {
      listed <- dQuote(c("fraud", variant), FALSE)
      expect_input_error(calibrate_recall(truth, "fraud"), listed)
      expect_input_error(calibrate_recall(truth, "fraud", both), listed)
      for (scores in list(both, both[, 1, drop = FALSE], data.frame(both, truth))) {
        expect_input_error(calibrate_threshold(scores, truth, loss = "miscoverage"), listed)
      }
    }
  }
  unused_event <- factor(rep(c("Fraud", "legit"), 200), c("fraud", "Fraud", "legit"))
  expect_input_error(calibrate_recall(unused_event, "fraud"), "differ only in case")
})

test_that("unambiguous spellings are accepted", {
  expect_identical(estimate_error_rate(c("a", "A"), ifelse(event == 1, "a", "A")), 0)
  expected <- calibrate_recall(spell_labels("legit"), "fraud")$threshold
  scores <- cbind(fraud = fraud_score, Fraud = 0, legit = 0)
  expect_identical(calibrate_recall(spell_labels("Fraud"), "fraud", scores)$threshold, expected)
  expect_identical(calibrate_recall(spell_labels("Legit"), "fraud")$threshold, expected)
  unused <- factor(spell_labels("legit"), c("fraud", "legit", "Fraud", ""))
  expect_identical(calibrate_recall(unused, "fraud")$threshold, expected)
})

test_that("haven's value labels match by label or by code, even if some are absent", {
  skip_if_not_installed("haven")
  expected <- calibrate_recall(spell_labels("legit"), "fraud")$threshold
  codes <- rep(c(2, 1), c(136, 264))
  tables <- list(
    fraud_score, data.frame(.pred_fraud = fraud_score, .pred_1 = 0), cbind(0, fraud_score + 0),
    cbind(X2 = fraud_score, X1 = 0)
  )
  for (labels in list(c(legit = 1, fraud = 2), c(fraud = 2), c(fraud = 2, refused = 9))) {
    truth <- haven::labelled(codes, labels)
    for (event in list("fraud", factor("fraud"), 2, "2", truth[1])) {
      for (scores in tables) {
        rule <- calibrate_recall(truth, event, scores)
        expect_identical(rule$threshold, expected)
        expect_identical(predict(rule, scores), fraud_score > expected)
      }
    }
  }
  expect_identical(calibrate_recall(spell_labels("legit"), truth[1])$threshold, expected)
  expect_identical(calibrate_recall(data.frame(truth), "fraud")$threshold, expected)
  text <- haven::labelled(c("l", "f")[codes], c(fraud = "f"))
  expect_identical(calibrate_recall(text, "fraud")$threshold, expected)
  expect_identical(calibrate_recall(text, "f")$threshold, expected)
  binary <- haven::labelled(codes - 1, c(legit = 0, fraud = 1))
  expect_identical(calibrate_recall(binary, NULL, tables[[2]])$threshold, expected)
  expect_input_error(calibrate_recall(binary, "fraud", cbind(legit = fraud_score)), "column of")
  expect_input_error(calibrate_recall(binary, "fraud", cbind(X0 = fraud_score)), "column of")
  expect_identical(
    estimate_error_rate(c("yes", "1"), haven::labelled(rep(c(2, 1, 1), 10), c(yes = 2))), 0
  )
})

test_that("a value label that is another code, or a missing code, is an error", {
  skip_if_not_installed("haven")
  codes <- rep(c(2, 1), c(136, 264))
  swapped <- haven::labelled(codes, c("2" = 1, "1" = 2))
  expect_input_error(calibrate_recall(swapped, "2"), "both the value label")
  expect_input_error(
    calibrate_recall(swapped, 2, cbind("1" = fraud_score, "2" = 0)), "both the value"
  )
  expect_identical(calibrate_recall(swapped, 2)$threshold, calibrate_recall(codes, 2)$threshold)
  refused <- haven::labelled_spss(replace(codes, 1, 9), c(fraud = 2, refused = 9), na_values = 9)
  expect_input_error(calibrate_recall(refused, "fraud"), "1 missing label")
  variants <- haven::labelled(replace(codes, 1, 3), c(fraud = 2, Fraud = 3))
  expect_input_error(calibrate_recall(variants, "fraud"), "differ only in case")
})
