m <- expected_loss()
errors <- 1:300 <= 9
compute_cdf <- riskbound:::core_hypergeometric_cdf

test_that("a proportion gets the exact hypergeometric limits, and their counts", {
  bound <- risk_bound(errors, m, population_size = 2000)
  expect_identical(bound$bound, 100 / 2000)
  expect_identical(c(bound$count_bound, bound$population_size), c(100, 2000))
  marked <- 0:2000
  is_kept <- phyper(9, marked, 2000 - marked, 300) > 0.025 &
    phyper(8, marked, 2000 - marked, 300, lower.tail = FALSE) > 0.025
  interval <- risk_ci(errors, m, population_size = 2000)
  expect_equal(c(interval$count_lower, interval$count_upper), range(marked[is_kept]))
  expect_identical(c(confint(interval)), range(marked[is_kept]) / 2000)
  scores <- risk_bound(!errors, m, population_size = 2000, better = "higher")
  expect_identical(c(scores$bound, scores$count_bound), c(0.95, 1900))
  counted <- risk_bound(0:1, m, counts = c(291, 9), support = c(0, 1), population_size = 2000)
  expect_identical(counted$bound, 0.05)
})

test_that("a census gives the estimate", {
  interval <- risk_ci(1:2000 <= 60, m, population_size = 2000)
  expect_identical(c(interval$lower, interval$estimate, interval$upper), rep(0.03, 3))
  for (better in c("lower", "higher")) {
    risks <- lapply(c(0.07, 0.5, 0.505, 0.99), value_at_risk)
    quantiles <- risk_ci(1:100, risks, population_size = 100, better = better)
    expect_identical(quantiles$lower, quantiles$estimate)
    expect_identical(quantiles$upper, quantiles$estimate)
  }
  expect_identical(risk_bound(rep(TRUE, 5), m, population_size = 5)$note, NA_character_)
})

test_that("limits have their coverage in every small population, and no tighter ones do", {
  for (size in c(1, 2, 7, 20, 60)) {
    rows <- rbind(
      enumerate_proportion_errors(size, 0.05)[c("upper", "lower", "tighter")],
      enumerate_proportion_errors(min(size, 12), 0.05, "higher")[c("upper", "lower", "tighter")],
      enumerate_quantile_errors(size, 0.05, 0.5), enumerate_quantile_errors(size, 0.05, 0.9)
    )
    expect_lte(max(rows$upper, rows$lower), 0.05 + 1e-14)
    expect_gt(min(rows$tighter, na.rm = TRUE), 0.05 + 1e-14)
  }
})

test_that("a tail that equals delta rejects, unless the double delta is below it", {
  expect_identical(risk_bound(logical(95), m, population_size = 100)$bound, 0)
  expect_identical(risk_bound(logical(94), m, population_size = 100)$bound, 0.01)
  expect_gt(compute_cdf(0, 1, 7, 10), 0.3)
  expect_identical(compute_cdf(0, 1, 95e10, 1e12), 0.05)
})

test_that("tails are accurate and never too small, in populations of 1e12", {
  # From Stirling's series and the ratio of successive masses, in 50-digit arithmetic.
  cases <- rbind(
    c(106, 611, 268911056656, 1.80887742700738229489e-08),
    c(26060, 5124822292, 5448718, 6.19915488595098975578e-30),
    c(137438858, 137438859, 999999999557, 5.90728866118015658038e-02),
    c(2, 843539500, 1067, 9.37210188143347222578e-01),
    c(27, 62537315643, 257, 9.96771458219542938473e-01),
    c(149999623084, 3e11, 5e11, 4.99855134684300470016e-02),
    c(149997708720, 3e11, 5e11, 7.62265677216109160572e-24),
    c(149999977087, 3e11, 5e11, 4.60172818408993433703e-01)
  )
  tails <- mapply(compute_cdf, cases[, 1], cases[, 2], cases[, 3], 1e12)
  expect_true(all(tails > cases[, 4]))
  expect_close(tails[1:5], cases[1:5, 4], 1e-10)
  expect_close(tails, cases[, 4], 1e-7)
  expect_gt(compute_cdf(0, 5e11, 1e6, 1e12), 0)
  expect_close(risk_bound(errors, m, population_size = 1e12)$bound, qbeta(0.95, 10, 291), 1e-8)
})

test_that("certify() gives the hypergeometric p-value, and agrees with the bound", {
  certificate <- certify(errors, m, 0.05, population_size = 2000)
  expect_close(certificate$p_value, phyper(9, 101, 1899, 300))
  expect_true(certificate$certified)
  expect_identical(c(certificate$bound, certificate$count_bound), c(0.05, 100))
  expect_false(certify(errors, m, 0.0499, population_size = 2000)$certified)
  expect_true(certify(!errors, m, 0.95, population_size = 2000, better = "higher")$certified)
  # The lower limit on the count is 34.
  expect_identical(certify(errors, m, 33 / 2000, population_size = 2000)$decision, "fail")
  expect_identical(certify(errors, m, 34 / 2000, population_size = 2000)$decision, "inconclusive")
  quantile <- certify(1:50, value_at_risk(0.9), 49, population_size = 80)
  expect_close(quantile$p_value, phyper(48, 71, 9, 50, lower.tail = FALSE))
})

test_that("each group has its own population, and groups and risks divide delta", {
  lots <- data.frame(defect = c(errors, 1:100 <= 2), lot = rep(c("b", "a"), c(300, 100)))
  bounds <- risk_bound(defect ~ 1 | lot, m,
    data = lots, population_size = c(b = 2000, a = 150), delta = 0.1
  )
  alone <- risk_bound(1:100 <= 2, m, population_size = 150)
  expect_identical(bounds$count_bound, c(alone$count_bound, 100))
  sizes <- table(rep(c("a", "b"), c(150, 2000)))
  tabled <- risk_bound(defect ~ 1 | lot, m, data = lots, population_size = sizes, delta = 0.1)
  expect_identical(tabled$table, bounds$table)
  expect_input_error(
    risk_bound(defect ~ 1 | lot, m, data = lots, population_size = 2000), "could be their total"
  )
  sizes <- stats::setNames(c(2000, 2000), unique(lots$lot))
  shared <- risk_bound(defect ~ 1 | lot, m, data = lots, population_size = sizes, delta = 0.1)
  expect_identical(shared$population_size, c(2000, 2000))
  both <- risk_bound(errors, list(m, value_at_risk(0.5)), population_size = 2000, delta = 0.1)
  expect_identical(both$count_bound, c(100, NA))
  expect_match(capture_print(bounds), "2,000 <= 100", fixed = TRUE)
  bound_lots <- function(size) risk_bound(defect ~ 1 | lot, m, data = lots, population_size = size)
  expect_input_error(bound_lots(c(150, 2000)), "named after the groups")
  expect_input_error(bound_lots(c(a = 150, c = 9)), "No group is called \"c\"", "no size for \"b\"")
  expect_input_error(bound_lots(c(a = 150, a = 150, b = 2000)), "repeats")
  expect_input_error(bound_lots(c(a = 150, b = 299)), "299", "300 observations in group b")
})

test_that("a mean rounds other values to the unfavourable end, so it needs no assumption on them", {
  interval <- risk_ci(as.double(errors), m, support = c(0, 1), population_size = 2000)
  expect_match(capture_print(interval), "the total in the population", fixed = TRUE)
  interval$samples$records$upper_endpoint[[300]] <- 0.5
  limits <- recompute_limits(interval, 0.05)
  expect_identical(limits$lower, interval$lower)
  expect_identical(limits$upper, risk_ci(1:300 <= 10, m, population_size = 2000)$upper)
})

test_that("missing values count against each limit", {
  interval <- risk_ci(c(errors[-300], NA), m, population_size = 2000, missing = "worst")
  expect_identical(interval$lower, risk_ci(errors, m, population_size = 2000)$lower)
  expect_identical(interval$upper, risk_ci(1:300 <= 10, m, population_size = 2000)$upper)
  census <- certify(c(TRUE, NA, NA, FALSE), m, 0.25, population_size = 4, missing = "worst")
  expect_identical(census$decision, "inconclusive")
})

test_that("a vacuous quantile limit gives the sample size that its population needs", {
  bounds <- risk_bound(c(1:20, 1:20), value_at_risk(0.95),
    group = rep(1:2, each = 20), population_size = c(`1` = 100, `2` = 1000), delta = 0.1
  )
  needed <- vapply(c(100, 1000), function(size) {
    which(dhyper(1:100, 0.95 * size - 1, 0.05 * size + 1, 1:100) <= 0.05)[[1]]
  }, 0)
  expect_identical(as.double(sub(".*at least ([0-9]+).*", "\\1", bounds$note)), needed)
  expect_identical(risk_sample_size(value_at_risk(0.95), population_size = 100), needed[[1]])
})

test_that("the output states the population, the count, the method and the assumption", {
  bound <- risk_bound(errors, m, population_size = 2000)
  text <- capture_print(bound)
  expect_match(text, "in the population of 2,000 items, the proportion", fixed = TRUE)
  expect_match(text, "number of TRUE values in the population is at most 100.", fixed = TRUE)
  expect_match(text, "simple random sample, without replacement", fixed = TRUE)
  expect_method(bound, "exact hypergeometric.")
  expect_identical(capture_print(unserialize(serialize(bound, NULL))), text)
})

test_that("a combination without a proof is an error", {
  bound_finite <- function(x = errors, risk = m, ...) {
    risk_bound(x, risk, population_size = 400, ...)
  }
  expect_input_error(bound_finite(risk = cvar(0.9)), "cvar(0.9)", "anytime()")
  expect_input_error(bound_finite(risk = under_shift(m, 2)), "under_shift")
  expect_input_error(bound_finite(c(0, 0, 0.5), support = c(0, 1)), "must be a proportion")
  expect_input_error(bound_finite(c(0, 1)), "support = c(0, 1)")
  expect_input_error(bound_finite(support = c(0, 2)), "must be a proportion")
  expect_input_error(bound_finite(id = 1:300), "`id`")
  expect_input_error(bound_finite(weights = 1, max_weight = 1), "`weights`")
  expect_input_error(bound_finite(max_lag = 2), "`max_lag`")
  expect_input_error(bound_finite(missing = "drop"), "\"worst\"")
  expect_input_error(bound_finite(method = anytime()), "anytime()")
  for (size in list(0, 300.5, 1e12 + 1, Inf, NA_real_, "400", TRUE, numeric(), factor(400))) {
    expect_input_error(risk_bound(errors, m, population_size = size), "from 1 to 1e12")
  }
  expect_input_error(risk_bound(errors, m, population_size = c(a = 400, b = 400)), "no groups")
})

test_that("the i.i.d. limit can undercover without replacement, and the exact limit does not", {
  # One item of 1,000 is TRUE, and a sample of 51 contains it with probability 0.051.
  expect_gt(risk_bound(1:51 == 1, m, better = "higher")$bound, 0.001)
  expect_identical(risk_bound(1:51 == 1, m, better = "higher", population_size = 1e3)$bound, 0.001)
})

test_that("a limit between two counts is rounded outward", {
  count_items <- riskbound:::count_population_items
  expect_identical(count_items(c(0.07, 0.071, 0.079), 100, 1), c(7, 8, 8))
  expect_identical(count_items(c(0.07, 0.071, 0.079), 100, -1), c(7, 7, 7))
})

test_that("too many population sizes are rejected before they are allocated", {
  expect_input_error(risk_bound(TRUE, expected_loss(), population_size = 1:3e9), "fewer groups")
})

test_that("a census states its value once", {
  flags <- rep(c(TRUE, FALSE), c(3, 97))
  printed <- capture_print(risk_ci(flags, expected_loss(), population_size = 100))
  expect_match(printed, "TRUE values is 3%. Equivalently", fixed = TRUE)
  expect_match(printed, "from 100 observations (the whole population).", fixed = TRUE)
  printed <- capture_print(risk_ci(flags, expected_loss(), population_size = 101))
  expect_match(printed, "(estimate 3%)", fixed = TRUE)
  expect_match(printed, "from 100 observations. Method", fixed = TRUE)
})
