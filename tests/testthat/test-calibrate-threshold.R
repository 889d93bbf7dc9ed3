labelled <- make_example_scores()
scores <- labelled$scores
truth <- labelled$truth
grid <- 0:20 / 20

compute_proportion <- function(is_selected, is_counted) {
  rowSums(is_selected & is_counted) / rowSums(is_counted)
}
reference_losses <- list(
  balanced_error = function(sets, true) {
    replace_nan <- function(proportion) replace(proportion, is.nan(proportion), 1)
    sensitivity <- replace_nan(compute_proportion(sets, true))
    specificity <- replace_nan(compute_proportion(!sets, !true))
    1 - (sensitivity + specificity) / 2
  },
  miscoverage = function(sets, true) 1 - compute_proportion(sets, true),
  hamming = function(sets, true) rowMeans(sets != true)
)
one_hot <- outer(truth, colnames(scores), "==")

test_that("each loss agrees with a reference implementation, for one label or many", {
  withr::local_seed(1)
  # Scores that tie with thresholds, and rows with no true or no false label.
  tied <- round(scores * 20) / 20
  multi_label <- rbind(TRUE, FALSE, matrix(runif(298 * 4) < tied[-(1:2), ], 298))
  for (loss in names(reference_losses)) {
    for (true in list(one_hot, multi_label)) {
      losses <- sapply(grid, function(threshold) reference_losses[[loss]](tied > threshold, true))
      losses <- losses[!is.nan(losses[, 1]), ]
      levels <- compute_berk_jones_levels(nrow(losses), 0.05 / 21)
      bounds <- apply(losses, 2, compute_band_upper_risk, levels, make_uniform_weight(0.5), 1)
      rule <- calibrate_threshold(tied, true, cvar(0.5),
        loss = loss, thresholds = grid, method = berk_jones()
      )
      expect_equal(as.data.frame(rule), data.frame(
        threshold = grid, set_size = sapply(grid, function(threshold) sum(tied > threshold) / 300),
        estimate = apply(losses, 2, compute_plug_in_risk, make_uniform_weight(0.5)), bound = bounds,
        selected = seq_along(grid) == which.min(bounds)
      ))
      expect_equal(c(rule$threshold, rule$bound), c(grid[[which.min(bounds)]], min(bounds)))
    }
  }
})

test_that("a function as loss equals the named loss", {
  for (method in list(NULL, direct())) {
    get_table <- function(...) {
      rule <- calibrate_threshold(scores, truth, cvar(0.7), thresholds = grid, method = method, ...)
      as.data.frame(rule)
    }
    expect_equal(get_table(loss = reference_losses$balanced_error, support = c(0, 1)), get_table())
    is_uncovered <- function(sets, true) rowSums(sets & true) == 0
    expect_equal(get_table(loss = is_uncovered), get_table(loss = "miscoverage"))
  }
})

test_that("the default grid is short decimals, and a user-defined one is sorted", {
  get_thresholds <- function(...) {
    as.data.frame(calibrate_threshold(scores, truth, cvar(0.5), ...))$threshold
  }
  expect_identical(get_thresholds(), as.double(sprintf("%.3f", seq(0, 1, by = 0.002))))
  expect_identical(get_thresholds(thresholds = c(0.5, -Inf, 0.1, 0.5)), c(-Inf, 0.1, 0.5))
  fine <- get_thresholds(loss = "miscoverage", target = 0.5)
  expect_true(all(c(0:500 / 500, 1e-8, 0.00037, 0.9999963) %in% fine))
  expect_lte(max(nchar(format_exactly(fine))), 11)
})

test_that("a miscoverage target takes the largest threshold, with no multiplicity correction", {
  rule <- calibrate_threshold(scores, truth, expected_loss(),
    loss = "miscoverage", target = 0.1, method = direct()
  )
  thresholds <- fine_grid
  misses <- sapply(thresholds, function(threshold) sum(scores[one_hot] <= threshold))
  expect_identical(rule$threshold, max(thresholds[pbinom(misses, 300, 0.1) <= 0.05]))
  expect_identical(rule$bound, 0.1)
})

test_that("a target on another loss takes the largest threshold that Holm certifies", {
  losses <- sapply(grid, function(threshold) reference_losses$hamming(scores > threshold, one_hot))
  certified <- as.data.frame(certify(losses, expected_loss(), 0.2, support = c(0, 1)))$certified
  rule <- calibrate_threshold(scores, truth, expected_loss(),
    loss = "hamming", thresholds = grid, target = 0.2
  )
  expect_identical(c(rule$threshold, rule$bound), c(max(grid[certified]), 0.2))
})

test_that("without a certified or informative threshold there is no rule", {
  uncertified <- calibrate_threshold(scores, truth, cvar(0.9), thresholds = grid, target = 0.01)
  small_sample <- calibrate_threshold(scores[1:5, ], truth[1:5], cvar(0.9), thresholds = grid)
  for (rule in list(uncertified, small_sample)) {
    expect_identical(c(rule$threshold, rule$bound), c(NA_real_, NA_real_))
    expect_false(any(as.data.frame(rule)$selected))
    expect_input_error(predict(rule, scores), "no threshold")
  }
  expect_match(capture_print(uncertified), "No threshold is certified")
  expect_match(capture_print(small_sample), "Too few observations")
})

test_that("every form of scores and truth gives the same table", {
  get_table <- function(scores, truth, ...) {
    as.data.frame(calibrate_threshold(scores, truth, expected_loss(), thresholds = grid, ...))
  }
  expected <- get_table(scores, truth)
  index <- match(truth, colnames(scores))
  tidymodels <- data.frame(.pred_class = truth, id = 1:300, .pred = scores)
  names(tidymodels) <- sub(".pred.", ".pred_", names(tidymodels), fixed = TRUE)
  named <- `colnames<-`(one_hot, colnames(scores))
  expect_identical(get_table(as.data.frame(scores), factor(truth, rev(colnames(scores)))), expected)
  expect_identical(get_table(tidymodels, data.frame(truth)), expected)
  expect_identical(get_table(unname(scores), index), expected)
  expect_identical(get_table(scores, index - 1), expected)
  expect_identical(get_table(`colnames<-`(scores, 4:1), 5 - index), expected)
  expect_identical(get_table(scores, one_hot + 0), expected)
  expect_identical(get_table(scores, as.data.frame(named[, 4:1])), expected)

  expected <- get_table(scores[, "dog"], truth == "dog", loss = "hamming")
  expect_equal(expected$estimate, colMeans(outer(scores[, "dog"], grid, ">") != (truth == "dog")))
  expect_identical(get_table(scores[, "dog"], 1 * (truth == "dog"), loss = "hamming"), expected)
  expect_identical(get_table(scores[, "dog", drop = FALSE], truth, loss = "hamming"), expected)
})

test_that("one column named 0 scores the label 0", {
  rule <- calibrate_threshold(data.frame(.pred_0 = c(0.9, 0.1)), c(0, 1), expected_loss(),
    loss = "hamming", thresholds = 0.5
  )
  expect_identical(as.data.frame(rule)$estimate, 0)
})

test_that("predict() thresholds new scores, matching columns by name", {
  rule <- calibrate_threshold(scores, truth, expected_loss(), thresholds = grid)
  new_scores <- rbind(scores[1:4, ], rule$threshold)
  expected <- new_scores > rule$threshold
  expect_identical(predict(rule, new_scores[, 4:1]), expected)
  expect_identical(predict(rule, unname(new_scores)), expected)
  expect_identical(predict(rule, data.frame(id = letters[1:5], new_scores[, 4:1])), expected)
  expect_input_error(predict(rule, new_scores[, -2]), "dog")
  expect_input_error(predict(rule, unname(new_scores[, -2])), "4 columns")
})

test_that("ambiguous or bad input is rejected", {
  calibrate <- function(scores, truth, ...) calibrate_threshold(scores, truth, cvar(0.5), ...)
  expect_input_error(calibrate(scores, rep(1:3, 100)), "from 0 or from 1")
  expect_input_error(calibrate(scores, rep(0:4, 60)), "not indices")
  expect_input_error(calibrate(scores, replace(truth, 1, "gnu")), "gnu")
  expect_input_error(calibrate(scores, replace(truth, 1, NA)), "1 missing label")
  expect_input_error(calibrate(scores, truth[-1]), "300 rows")
  expect_input_error(calibrate(scores, one_hot * 2), "0/1")
  expect_input_error(calibrate(replace(scores, 302, NA), truth), "row 2 of column \"dog\"")
  expect_input_error(calibrate(log(scores), truth), "`thresholds`")
  expect_input_error(calibrate(scores, truth, thresholds = c(0.5, NA)), "`thresholds`")
  expect_input_error(calibrate(scores[, 1], truth == "cat"), "hamming")
  expect_input_error(calibrate(scores[, 1], truth, loss = "hamming"), "logical")
  expect_input_error(calibrate(scores, truth, loss = "f1"), "`loss`")
  count_labels <- function(sets, true) rowSums(sets)
  expect_input_error(calibrate(scores, truth, loss = count_labels, thresholds = 0), "`support`")
  expect_input_error(
    calibrate(scores, truth, loss = count_labels, thresholds = 0, support = 0:1), "outside"
  )
  expect_input_error(calibrate(scores, truth, loss = function(...) 0, support = 0:1), "300 numbers")
  expect_input_error(calibrate_threshold(scores, truth, list(cvar(0.5), cvar(0.9))), "one risk")
})

test_that("miscoverage on one column is the false negative rate", {
  positive <- seq_len(4000) <= 120
  score <- c(1:120 / 121, rep(0.001, 3880))
  rule <- calibrate_threshold(score, positive, expected_loss(),
    loss = "miscoverage", target = 0.05, method = direct()
  )
  misses <- sapply(fine_grid, function(threshold) sum(score[positive] <= threshold))
  expect_identical(rule$threshold, max(fine_grid[pbinom(misses, 120, 0.05) <= 0.05]))
  expect_identical(get_result_overview(rule)$n, 120)
  expect_match(format(rule), "miscoverage rate among events .* from the 4,000 observations")
  expect_match(capture_print(rule), "of miscoverage: 3,880 observations without a true label")
  expect_input_error(
    calibrate_threshold(score, logical(4000), expected_loss(), loss = "miscoverage"),
    "No row of `truth` has a true label"
  )
})

test_that("the sentence says how rows with no true or no false label are counted", {
  calibrate <- function(true, loss, threshold) {
    calibrate_threshold(scores, true, expected_loss(), loss = loss, thresholds = threshold)
  }
  sparse <- rbind(matrix(c(TRUE, TRUE, FALSE, FALSE), 30, 4, byrow = TRUE), matrix(FALSE, 270, 4))
  for (case in list(list(sparse, 1), list(!sparse, -1))) {
    rule <- calibrate(case[[1]], "balanced_error", case[[2]])
    expect_identical(as.data.frame(rule)$estimate, 0.05)
    expect_match(format(rule), "sensitivity 1 in a case with no true label")
  }
  expect_match(
    format(calibrate(sparse, "miscoverage", 0)),
    "among cases with a true label (the proportion of a case's true labels not in its set)",
    fixed = TRUE
  )
  expect_input_error(calibrate(sparse & FALSE, "miscoverage", 0), "a true label")
})

test_that("the threshold and target are printed exactly, at any digits", {
  score <- rep(c(0.9, 0.998, 1), c(20, 280, 700))
  grids <- list(
    "0.9979" = NULL, "0.09999999999999999" = 0.09999999999999999, "0.9979959919839679" = 498 / 499
  )
  for (text in names(grids)) {
    rule <- calibrate_threshold(score, score > 0, expected_loss(),
      loss = "miscoverage", target = 0.0512345, thresholds = grids[[text]], method = direct()
    )
    expect_identical(rule$threshold, as.double(text))
    claim <- paste0("holds the classes with score above ", text, ". ")
    for (digits in c(1, 4, 15)) {
      expect_match(format(rule, digits = digits), claim, fixed = TRUE)
      expect_match(format(rule, digits = digits), "is at most 5.12345% (", fixed = TRUE)
      expect_match(
        capture_print(rule, digits = digits), paste("certified_target", text, ".* 5.12345% ")
      )
    }
  }
})

test_that("a function that is minimal on empty sets takes the smallest certified threshold", {
  compute_fdp <- function(sets, true) rowSums(sets & !true) / rowSums(sets)
  cases <- list(
    list(function(sets, true) rowSums(sets & !true) > 0, grid, "Smallest"),
    list(function(sets, true) rowMeans(sets), grid, "Smallest"),
    list(function(sets, true) pmax(0, compute_fdp(sets, true), na.rm = TRUE), 1:8 / 20, "Smallest"),
    list(function(sets, true) rowMeans(sets) / any(sets), 1:8 / 20, "Smallest"),
    list(reference_losses$miscoverage, grid, "Largest"),
    list(reference_losses$hamming, 1:6 / 20, "Largest"),
    list(function(sets, true) numeric(nrow(sets)), grid, "Largest")
  )
  for (case in lapply(cases, setNames, c("loss", "grid", "end"))) {
    losses <- sapply(case$grid, function(threshold) case$loss(scores > threshold, one_hot))
    certificate <- certify(losses + 0, expected_loss(), 0.6, support = c(0, 1))
    certified <- case$grid[certificate$certified]
    expect_gt(length(certified), 1)
    rule <- calibrate_threshold(scores, truth, expected_loss(),
      loss = case$loss, thresholds = case$grid, target = 0.6, support = c(0, 1)
    )
    expect_identical(rule$threshold, if (case$end == "Smallest") min(certified) else max(certified))
    expect_match(capture_print(rule), paste(case$end, "certified"))
  }
})

test_that("skipping p-values leaves every decision of Holm's procedure as it is", {
  fine <- 0:150 / 150
  losses <- sapply(fine, function(threshold) reference_losses$hamming(scores > threshold, one_hot))
  beyond_bonferroni <- 0
  for (risk in list(expected_loss(), cvar(0.7), value_at_risk(0.8), var_interval(0.6, 0.9))) {
    for (method in list(berk_jones(), direct())) {
      get_table <- function(...) {
        as.data.frame(calibrate_threshold(scores, truth, risk,
          loss = "hamming", thresholds = fine, method = method, ...
        ))
      }
      bounds <- get_table()$bound
      for (target in quantile(bounds, c(0.2, 0.6, 0.95)) - 1e-4) {
        holm <- certify(losses, risk, target, support = c(0, 1), method = method)$certified
        expect_identical(get_table(target = target)$certified, holm)
        beyond_bonferroni <- beyond_bonferroni + sum(holm & bounds > target)
      }
    }
  }
  expect_gt(beyond_bonferroni, 0)
})

test_that("a grid or support derived from the calibration data is rejected", {
  frame <- data.frame(p = scores[, 1], y = truth == "cat")
  mean <- expected_loss()
  expect_input_error(
    calibrate_threshold(scores, truth, mean, thresholds = sort(scores)), "same rows"
  )
  expect_input_error(
    calibrate_threshold(scores, truth, mean, thresholds = quantile(scores, 1:9 / 10)), "same rows"
  )
  expect_input_error(
    calibrate_threshold(frame$p, frame$y, mean, loss = "hamming", thresholds = unique(frame$p)),
    "same rows"
  )
  expect_input_error(calibrate_threshold(scores, truth, mean, support = range(scores)), "same rows")
  rule <- calibrate_threshold(scores, truth, mean, thresholds = 1 / ncol(scores))
  expect_identical(rule$threshold, 0.25)
})

test_that("a target that any losses would meet gets a note", {
  has_note <- function(...) {
    rule <- calibrate_threshold(scores, truth, expected_loss(), thresholds = grid, ...)
    grepl("any losses would meet", capture_print(rule))
  }
  expect_true(has_note(target = 5))
  expect_true(has_note(target = 1, support = c(0, 2)))
  expect_false(has_note(target = 0.99))
  expect_false(has_note(target = 2, support = c(0, 4), loss = function(sets, true) rowSums(sets)))
})

test_that("a rule saved in format 1 says that it counted every row", {
  rule <- readRDS(test_path("fixtures", "format-1.rds"))$rule$result
  rule[c("loss", "target")] <- list("miscoverage", 0.2)
  expect_match(format(rule), "over all cases (0 in a case with no true label)", fixed = TRUE)
  expect_match(capture_print(rule), "Largest certified")
})

test_that("label sets can be certified for several losses, each at half of delta", {
  is_certified <- function(loss, target, delta) {
    calibrate_threshold(scores, truth,
      loss = loss, target = target, delta = delta, thresholds = grid, method = direct()
    )$certified
  }
  both <- is_certified("miscoverage", 0.2, 0.05) & is_certified("hamming", 0.2, 0.05)
  expect_true(any(both))
  expect_identical(is_certified(c("miscoverage", "hamming"), c(0.2, 0.2), 0.1), rep(both, 2))
})

test_that("each class gets the exact threshold of its own rows, and needs no group to predict", {
  calibrate <- function(group, loss = "miscoverage") {
    calibrate_threshold(scores, truth, loss = loss, group = group, target = 0.2, method = direct())
  }
  rule <- calibrate(truth)
  expected <- sapply(colnames(scores), function(class) {
    class_scores <- scores[truth == class, class]
    error_counts <- findInterval(fine_grid, sort(class_scores))
    max(fine_grid[pbinom(error_counts, length(class_scores), 0.2) <= 0.05 / 4])
  })
  expect_identical(rule$threshold, expected)
  expect_identical(calibrate(factor(truth))$threshold, expected)
  expect_identical(calibrate(truth, "false_negative")$threshold, expected)
  expect_identical(predict(rule, scores[1:9, 4:1]), t(t(scores[1:9, ]) > expected))
  expect_match(format(rule), "each of the 4 classes")
  expect_input_error(predict(rule, scores, group = truth), "takes no `group`")
  expect_input_error(calibrate(truth, "hamming"), "all the classes at once")
})

test_that("a table of predictions is accepted with its other columns", {
  table <- data.frame(obs = factor(truth), scores, fold = 1:300, pred = truth)
  get_table <- function(...) as.data.frame(calibrate_threshold(..., thresholds = grid))
  expect_identical(get_table(table, obs), get_table(scores, truth))
  expect_identical(get_table(table[1:6], obs), get_table(scores, truth))
  expect_identical(get_table(data.frame(scores, obs = truth), obs), get_table(scores, truth))
  obs <- factor(rev(truth))
  expect_identical(get_table(table, obs), get_table(scores, truth))
  expect_identical(get_table(table, .env$obs), get_table(scores, rev(truth)))
})
