# Two pairs of near ties, and one predictor between them.
losses <- outer(
  sin(1:400)^2 / 4, c(mid = 0.3, top = 0, twin = 0.001, low = 0.6, last = 0.601), "+"
)
compare_losses <- function(columns = TRUE, risk = expected_loss(), ...) {
  risk_compare(losses[, columns], risk, support = c(0, 1), ...)
}

test_that("ranks count the significantly better and worse predictors", {
  ranks <- summary(compare_losses())
  expect_named(ranks, c("predictor", "group", "risk", "estimate", "best_rank", "worst_rank"))
  expect_equal(ranks$estimate, unname(colMeans(losses)))
  expect_identical(ranks$best_rank, c(3L, 1L, 1L, 4L, 4L))
  expect_identical(ranks$worst_rank, c(3L, 2L, 2L, 5L, 5L))
  expect_identical(summary(compare_losses(better = "higher"))$best_rank, c(3L, 4L, 4L, 1L, 1L))
})

test_that("each group and risk has its own ranks", {
  x <- rbind(losses[, c("top", "low")], losses[, c("low", "top")])
  ranks <- summary(risk_compare(x, list(expected_loss(), cvar(0.5)),
    group = rep(1:2, each = 400), support = c(0, 1)
  ))
  expect_identical(ranks$best_rank, rep(c(1L, 2L, 2L, 1L), each = 2))
  expect_identical(ranks$worst_rank, ranks$best_rank)
})

test_that("less dispersion is better, even among scores", {
  x <- cbind(even = rep(0.5, 2000), uneven = rep(0:1, 1000))
  result <- risk_compare(x, gini(), support = c(0, 1), better = "higher")
  expect_identical(summary(result)$best_rank, 1:2)
  expect_match(format(result), "lower (better) for even", fixed = TRUE)
})

test_that("the output names the candidates for best, and the direction of a difference", {
  expect_match(format(compare_losses()), "5 models only top and twin could be the best on the mean")
  expect_match(capture_print(compare_losses()), "only top and twin could be .* top .* twin .* mid ")
  expect_match(capture_print(compare_losses(-3)), "top is the best of the 4")
  expect_match(format(compare_losses(1:2)), "higher (worse) for mid than for top", fixed = TRUE)
  expect_match(
    format(compare_losses(1:2, better = "higher")), "higher (better) for mid",
    fixed = TRUE
  )
  expect_match(format(compare_losses(2:3)), "does not show that they are equal")
})

test_that("a candidate is non-inferior if its unfavourable limit is within the margin", {
  rows <- as.data.frame(compare_losses(baseline = "top", margin = 0.3))
  expect_identical(rows$first, c("mid", "twin", "low", "last"))
  expect_identical(rows$second, rep("top", 4))
  expect_identical(rows$no_worse, c(FALSE, TRUE, FALSE, FALSE))
  at_limit <- compare_losses(baseline = "top", margin = rows$upper[[1]])
  expect_identical(at_limit$no_worse, c(TRUE, TRUE, FALSE, FALSE))
  scores <- compare_losses(baseline = "last", margin = 0.1, better = "higher")
  expect_identical(scores$no_worse, c(FALSE, FALSE, FALSE, TRUE))
  expect_match(format(compare_losses(baseline = "top", margin = 0.3)), paste(
    "twin is non-inferior to top on the mean, with a margin of 0.3.*low and last are worse than",
    "top by more than 0.3 on the mean.*Inconclusive.*mid may or may not be"
  ))
})

test_that("a candidate passes only on every risk, each with its own margin", {
  risks <- list(mean = expected_loss(), median = value_at_risk(0.5))
  result <- compare_losses(1:2, risks, baseline = "top", margin = c(median = 0.1, mean = 0.5))
  expect_identical(result$no_worse, c(TRUE, FALSE))
  expect_match(format(result), paste(
    "^With 95% confidence, mid is worse than top by more than the margin on some measure[.]",
    "With 95% confidence, the mean is higher [(]worse[)] for mid than for top, by between [^A-Z]*$"
  ))
})

test_that("figures draw the ranks, and the margin on the unfavourable side", {
  marks <- build_result_figure(compare_losses())$marks
  lines <- marks[marks$shape == "line" & marks$role == "bound", ]
  expect_identical(lines$x, c(1, 2, 1, 2, 3, 3, 4, 5, 4, 5))
  expect_named(build_result_figure(compare_losses())$rows, c("top", "twin", "mid", "low", "last"))
  scores <- compare_losses(baseline = "last", margin = 0.1, better = "higher")
  marks <- build_result_figure(scores)$marks
  expect_identical(unique(marks$x[marks$role == "reference"]), -0.1)
})

test_that("every kind of comparison prints, knits and plots", {
  withr::local_pdf(NULL)
  risks <- list(expected_loss(), value_at_risk(0.5))
  results <- list(
    compare_losses(), compare_losses(1:3, risks, id = rep(1:200, 2)),
    compare_losses(TRUE, risks, group = rep(1:8, 50)),
    compare_losses(TRUE, risks, group = rep(1:2, 200), baseline = "mid"),
    risk_compare(matrix(Inf, 3, 5), risks), risk_compare(losses[1, , drop = FALSE], cvar(0.9)),
    risk_compare(matrix(NA, 3, 5), risks, missing = "drop", baseline = "1"),
    risk_compare(matrix(NA, 3, 5), risks, missing = "drop")
  )
  for (result in results) {
    expect_match(capture_print(result), "Assumptions: ")
    expect_match(format(result), "95% confidence")
    expect_match(format_report_markdown(build_result_report(result, 4, Inf)), "Table: ")
    expect_identical(expect_silent(plot(result)), result)
  }
})

test_that("gaps between predictors that may be paired point to risk_compare()", {
  print_gaps <- function(x) capture_print(risk_gap(risk_ci(x, value_at_risk(0.5))))
  expect_match(print_gaps(losses), "risk_compare()", fixed = TRUE)
  expect_no_match(print_gaps(list(a = 1:50, b = 1:60)), "risk_compare()", fixed = TRUE)
})
