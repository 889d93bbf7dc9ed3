rows <- withr::with_seed(1, {
  score <- runif(300)
  data.frame(score, event = runif(300) < score, w = sample(0:3, 300, TRUE), user = 1:100)
})
grid <- 0:4 / 5
run_abstention <- function(...) {
  calibrate_abstention(rows$score, !rows$event, ..., thresholds = grid)
}

test_that("a weighted rule is the weighted test on the denominator", {
  rule <- calibrate_threshold(rows$score, rows$event,
    loss = "false_negative", target = 0.3, thresholds = grid, weights = rows$w, max_weight = 4
  )
  events <- rows[rows$event & rows$w > 0, ]
  p_values <- vapply(grid, function(threshold) {
    compute_spline_tail(events$w / 4 * ((events$score <= threshold) - 0.3) / 0.7, 0)
  }, 0)
  expect_equal(rule$certified, cumsum(p_values > 0.05) == 0)
  expect_equal(rule$threshold, 0.4)
  expect_equal(rule$estimate, sapply(grid, function(t) weighted.mean(events$score <= t, events$w)))
  expect_equal(rule$set_size, sapply(grid, function(t) weighted.mean(rows$score > t, rows$w)))
  expect_equal(rule$n_effective, rep(sum(events$w)^2 / sum(events$w^2), 5))
  expect_match(
    capture_print(rule), "in the weighted population, recall.*observations, by weight.*effective"
  )
})

test_that("weighted abstention bounds the answered cases, alone or by id", {
  for (design in list(list(), list(id = rows$user), list(id = rows$user, per_id = "worst"))) {
    rule <- rlang::inject(run_abstention(target = 0.4, weights = rows$w, max_weight = 9, !!!design))
    answered <- rows$score > 0.4
    design$id <- design$id[answered]
    bound <- rlang::inject(risk_bound(!rows$event[answered], expected_loss(),
      weights = rows$w[answered], max_weight = 9, delta = 0.01, !!!design
    ))
    columns <- c("estimate", "bound", "n", "n_effective")
    expect_equal(unlist(rule[3, columns]), unlist(bound[1, columns]), tolerance = 1e-6)
    expect_no_match(capture_print(rule), "weighting equally|have equal weight")
  }
})

test_that("label sets are weighted as if their rows were repeated", {
  table <- data.frame(.pred_no = 1 - rows$score, .pred_yes = rows$score, weight = rows$w)
  table$truth <- factor(ifelse(rows$event, "yes", "no"))
  repeated <- table[rep(1:300, rows$w), ]
  for (loss in list("miscoverage", function(sets, truth) rowSums(sets & !truth) > 0)) {
    rule <- calibrate_threshold(table, truth,
      loss = loss, thresholds = grid, weights = weight, max_weight = 3
    )
    unweighted <- calibrate_threshold(repeated, truth, loss = loss, thresholds = grid)
    expect_equal(rule[, c("estimate", "set_size")], unweighted[, c("estimate", "set_size")])
  }
  expect_error(
    calibrate_threshold(table, truth,
      loss = "hamming", weights = weight, max_weight = max(table$weight)
    ),
    "computed from"
  )
})

test_that("zero-weight rows certify nothing, and bad weights are rejected", {
  group <- rep(c("p", "q"), 150)
  rule <- run_abstention(target = 0.6, group = group, weights = (group == "p") * 1, max_weight = 1)
  expect_equal(is.na(rule$threshold), c(p = FALSE, q = TRUE))
  expect_match(capture_print(rule), "no answered cases with a positive weight in group q")
  w <- rows$w
  expect_weight_error <- function(message, ...) {
    expect_error(run_abstention(target = 0.4, ...), message, class = "riskbound_error")
  }
  expect_weight_error("given together", weights = w)
  expect_weight_error("but one is 3", weights = w, max_weight = 2)
  expect_weight_error("one element for each row", weights = w[-1], max_weight = 3)
  expect_weight_error("weigh 3 in all", weights = 1, max_weight = 2, id = rows$user)
  expect_weight_error("equal weight", weights = w, max_weight = 3, method = berk_jones())
  expect_error(
    calibrate_abstention(w / 3, w > 1, target = 0, weights = w, max_weight = max(w)), "same rows"
  )
})

test_that("under anytime(), a rule uses an e-process, and empty groups keep their alpha", {
  rule <- run_abstention(target = 0.5, method = anytime())
  errors <- !rows$event[rows$score > 0.4]
  expect_close(compute_betting_e_value(errors - rule[3, "bound"], 1 - rule[3, "bound"]), 100, 1e-3)
  expect_match(format(rule), "anytime-valid")
  group <- factor(rep("p", 300), c("p", "q"))
  grouped <- run_abstention(target = 0.5, method = anytime(), group = group, delta = 0.1)
  expect_equal(grouped[1:5, "bound"], rule[, "bound"])
  expect_no_match(capture_print(grouped), "droplevels")
  expect_error(run_abstention(target = 0.5, method = anytime(), group = rows$w), "must be declared")
})

test_that("a shift is reported as within the denominator", {
  risk <- under_shift(expected_loss(), 2)
  rule <- run_abstention(risk, target = 0.7)
  expect_equal(rule[, "bound"], run_abstention(cvar(0.5), target = 0.7)[, "bound"])
  expect_match(format(rule), "ratio at most 2 among answered cases)", fixed = TRUE)
  recall <- calibrate_threshold(rows$score, rows$event, risk,
    loss = "false_negative", target = 0.5, thresholds = grid
  )
  expect_match(format(recall), "ratio at most 2 among events)", fixed = TRUE)
})
