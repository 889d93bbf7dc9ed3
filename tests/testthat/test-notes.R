test_that("the sample size in a note is the minimum for a non-vacuous bound", {
  for (method in list(NULL, berk_jones(), kolmogorov_smirnov(), direct())) {
    cases <- list(
      list(risk = value_at_risk(0.9)), list(risk = var_interval(0.7, 0.9)),
      list(risk = cvar(0.9), support = c(0, 1)),
      list(risk = value_at_risk(0.9), support = c(0, 1), better = "higher")
    )
    for (case in cases) {
      get_note <- function(n) {
        do.call(tabulate_bounds, c(list(list(rep(0.5, n), 0.5), method = method), case))$note[[1]]
      }
      required_size <- as.double(sub(".* least ([0-9]+) observations.*", "\\1", get_note(3)))
      expect_match(get_note(required_size - 1), "Too few observations")
      expect_identical(get_note(required_size), NA_character_)
    }
  }
})

test_that("notes report infinite losses, mass at the endpoint and a band that is too narrow", {
  get_note <- function(...) tabulate_bounds(...)$note
  expect_match(get_note(c(1:90, rep(Inf, 10)), value_at_risk(0.9)), "infinite")
  expect_match(get_note(c(1:90, rep(-Inf, 10)), value_at_risk(0.9), better = "higher"), "infinite")
  expect_match(get_note(rep(0:1, 50), value_at_risk(0.9), support = c(0, 1)), "end of the support")
  expect_match(get_note(1:500, value_at_risk(0.9), method = berk_jones(0.2, 0.5)), "outside")
  expect_match(get_note(1:500, cvar(0.5)), "greatest possible")
  expect_match(get_note(1:500, cvar(0.5), better = "higher"), "least possible")
})

test_that("each row has its own note", {
  losses <- list(few = 1:5, failing = c(1:50, rep(Inf, 50)), fine = 1:100)
  notes <- tabulate_bounds(losses, list(value_at_risk(0.2), value_at_risk(0.8)))$note
  expect_identical(is.na(notes), c(TRUE, FALSE, TRUE, FALSE, TRUE, TRUE))
  expect_match(notes[[2]], "Too few observations")
  expect_match(notes[[4]], "infinite")
})

test_that("a confidence interval's note also explains a vacuous lower limit", {
  rows <- as.data.frame(risk_ci(1:10, value_at_risk(0.05)))
  expect_identical(rows$lower, -Inf)
  expect_match(rows$note, "Too few observations")
  rows <- as.data.frame(risk_ci(1:10, expected_loss(), support = c(-Inf, 20)))
  expect_match(rows$note, "least possible")
})

test_that("a note gives the cause of a vacuous limit", {
  withr::local_seed(1)
  risk <- value_at_risk(0.9)
  get_note <- function(...) risk_bound(...)$note
  expect_match(get_note(rep(c(TRUE, FALSE), 10), risk), "end of the support")
  with_missing <- c(runif(500), rep(NA, 100))
  expect_match(get_note(with_missing, risk, missing = "worst", support = 0:1), "are missing")
  expect_match(get_note(with_missing, expected_loss(), missing = "worst"), "No finite support")
  counts <- buckets(c(50, 80, 100), TRUE)
  expect_match(get_note(c(1, 5, Inf), expected_loss(), counts = counts), "No finite support")
  expect_match(get_note(c(1, 5, Inf), risk, counts = counts), "outermost bucket")
  expect_match(risk_ci(c(1, 5, 9), value_at_risk(0.4), counts = counts)$note, "Declare a finite")
  expect_match(get_note(runif(180), cvar(0.9), support = 0:1, id = rep(1:60, 3)), "as spread out")
})

test_that("a note uses the sample's own weights, and cites an empty stratum only as the cause", {
  withr::local_seed(2)
  risk <- value_at_risk(0.9)
  is_low_weight <- rep(c(FALSE, TRUE), c(1000, 100))
  weights <- 1 - 0.9 * is_low_weight
  bounds <- risk_bound(runif(1100), risk, group = is_low_weight, weights = weights, max_weight = 1)
  expect_match(bounds$note[[2]], "Too few observations.*of the greatest weight")
  get_note <- function(n, weight) {
    group <- factor(rep("a", n), c("a", "b"))
    risk_bound(runif(n), risk, group = group, mix = c(a = 1 - weight, b = weight))$note
  }
  expect_match(get_note(20, 0.001), "Too few observations")
  expect_match(get_note(2000, 0.2), "weight for b")
})
