mean_risk <- expected_loss()
cases <- withr::with_seed(1, {
  site <- rep(letters[1:6], c(40, 60, 80, 100, 120, 140))
  data.frame(site, loss = round(rbeta(540, match(site, letters), 6), 2))
})
mix_weights <- c(a = 0.1, b = 0.1, c = 0.2, d = 0.2, e = 0.2, f = 0.2)
run_mixed <- function(verb, ..., data = cases, mix = mix_weights) {
  verb(loss ~ 1 | site, ..., data = data, mix = mix, support = c(0, 1))
}

test_that("small strata are bounded by betting, with observations weighted by `mix`", {
  cases <- cases[seq(1, 540, 4), ]
  row_weights <- unname(mix_weights[cases$site] / c(table(cases$site))[cases$site])
  bound <- run_mixed(risk_bound, mean_risk, data = cases)
  expect_identical(bound[c("group", "n")], list(group = NA_character_, n = 135))
  expect_equal(bound$estimate, sum(mix_weights * tapply(cases$loss, cases$site, mean)))
  compute_e_value <- function(mean) {
    compute_betting_e_value(row_weights * (cases$loss - mean), max(row_weights) * (1 - mean))
  }
  expect_gte(compute_e_value(bound$bound), 20)
  expect_lt(compute_e_value(bound$bound - 1e-4), 20)

  is_rejected <- function(q) {
    compute_betting_e_value(row_weights * ((cases$loss > q) - 0.2), max(row_weights) * 0.8) >= 20
  }
  expect_identical(
    run_mixed(risk_bound, value_at_risk(0.8), data = cases)$bound,
    Find(is_rejected, sort(cases$loss))
  )
  reordered <- run_mixed(risk_bound, mean_risk, data = cases, mix = rev(mix_weights))
  expect_identical(reordered$bound, bound$bound)
})

test_that("few small strata are bounded by the weighted sum of their bounds", {
  two <- cases[c(1:5, 401:540), ]
  each <- risk_ci(loss ~ 1 | site, mean_risk, data = two, support = c(0, 1), method = direct())
  limits <- run_mixed(risk_ci, mean_risk, data = two, mix = c(a = 0.3, f = 0.7))
  expect_equal(limits$lower, sum(c(0.3, 0.7) * each$lower))
  expect_equal(limits$upper, sum(c(0.3, 0.7) * each$upper))
  mix <- c(a = 0.3, f = 0.7)
  bound <- run_mixed(risk_bound, mean_risk, data = two, mix = mix, delta = 0.01)$bound
  expect_close(
    run_mixed(certify, mean_risk, bound, data = two, mix = c(a = 0.3, f = 0.7))$p_value, 0.01, 1e-3
  )
})

# The limits on the stratified mean of `values`, from the limit on a sum of means.
compute_stratum_sum <- function(values, alpha, support = c(0, 1)) {
  samples <- new_counted_samples(values, NULL, new_scale(support), c(table(cases$site)))
  terms <- data.frame(sum = 1, sample = 1:6, coefficient = mix_weights)
  compute_sum_limits(samples, terms, alpha, 2, NULL)
}

test_that("a mean of large strata is the joint limit on their weighted sum", {
  limits <- run_mixed(risk_ci, mean_risk)
  expected <- compute_stratum_sum(cases$loss, 0.025)
  expect_identical(limits$method, "joint test of means")
  expect_close(c(limits$lower, limits$upper), c(expected$lower, expected$upper), 1e-6)
  scores <- risk_ci(1 - loss ~ 1 | site, mean_risk,
    data = cases, mix = mix_weights, support = c(0, 1), better = "higher"
  )
  expect_close(1 - c(scores$upper, scores$lower), c(limits$lower, limits$upper), 1e-5)
  expect_match(capture_print(limits), "Gaffke's bound, extended by us to strata .*preprint")
})

test_that("a quantile's limit is the least loss above which every exceedance test rejects", {
  losses <- sort(unique(cases$loss))
  compute_exceedances <- function(sign) {
    vapply(losses, function(loss) {
      compute_stratum_sum(0 + (sign * cases$loss > sign * loss), 0.025)$upper
    }, 0)
  }
  above <- compute_exceedances(1)
  below <- compute_exceedances(-1)
  for (level in c(0.1, 0.5, 0.9)) {
    limits <- run_mixed(risk_ci, value_at_risk(level))
    expect_identical(limits$upper, losses[[max(which(above >= 1 - level)) + 1]])
    expect_identical(limits$lower, losses[[min(which(below >= level)) - 1]])
  }
})

test_that("a CVaR's limits cover those at each plausible quantile, and are within 6% of them", {
  limits <- run_mixed(risk_ci, cvar(0.8))
  quantile <- run_mixed(risk_ci, value_at_risk(0.8), delta = 0.05 / 20)
  at_quantiles <- vapply(seq(quantile$lower, quantile$upper, length.out = 41), function(s) {
    excess <- compute_stratum_sum(pmax(cases$loss - s, 0), 0.9 * 0.025, c(0, 1 - s))
    s + c(excess$lower, excess$upper) / 0.2
  }, c(0, 0))
  expected <- c(min(at_quantiles[1, ]), max(at_quantiles[2, ]))
  ratios <- (c(limits$lower, limits$upper) - limits$estimate) / (expected - limits$estimate)
  # Each range of quantiles adds its width.
  expect_gte(min(ratios), 1.01)
  expect_lte(max(ratios), 1.06)
})

test_that("the p-value at a bound is the bound's error rate", {
  for (risk in list(mean_risk, cvar(0.8))) {
    bound <- run_mixed(risk_bound, risk, delta = 0.01)$bound
    expect_close(run_mixed(certify, risk, bound)$p_value, 0.01, 0.15)
  }
  bound <- run_mixed(risk_bound, value_at_risk(0.8), delta = 0.01)$bound
  get_p_value <- function(target) run_mixed(certify, value_at_risk(0.8), target)$p_value
  expect_lte(get_p_value(bound), 0.01)
  expect_gt(get_p_value(bound - 0.005), 0.01)
})

test_that("a paired mean is the stratified mean of the differences", {
  first <- cases$loss > 0.4
  second <- xor(first, seq_along(first) %% 9 == 0)
  limits <- risk_compare(cbind(first, second), mean_risk, group = cases$site, mix = mix_weights)
  expected <- compute_stratum_sum(first - second + 0, 0.025, c(-1, 1))
  expect_identical(limits$methods, "paired joint test of means")
  expect_close(c(limits$lower, limits$upper), c(expected$lower, expected$upper), 1e-9)
  long <- data.frame(
    loss = c(first, second), model = rep(c("a", "b"), each = 540), site = cases$site, case = 1:540
  )
  by_id <- risk_compare(loss ~ model | site, mean_risk, data = long, id = case, mix = mix_weights)
  expect_close(by_id$estimate, limits$estimate)
})

test_that("only the type of the losses selects the pooled binomial limit", {
  group <- rep(1:20, 10)
  mix <- prop.table(table(group))
  is_error <- seq_along(group) <= 23
  bound <- risk_bound(is_error, mean_risk, group = group, mix = mix)
  expect_close(bound$bound, qbeta(0.95, 24, 177), 1e-8)
  expect_no_match(capture_print(bound), "preprint")
  numeric <- risk_bound(is_error + 0, mean_risk, group = group, mix = mix, support = c(0, 1))
  expect_identical(numeric$method, "betting")
  expect_identical(
    risk_bound(1:200, value_at_risk(0.9), group = group, mix = mix)$bound,
    risk_bound(1:200, value_at_risk(0.9))$bound
  )
})

test_that("with `id`, the units of each stratum are its clusters", {
  risks <- list(mean_risk, value_at_risk(0.8), cvar(0.8))
  sizes <- rep_len(1:3, 540)
  rows <- transform(cases, user = 1:540)[rep(1:540, sizes), ]
  rows <- rows[withr::with_seed(1, sample(nrow(rows))), ]
  run_clustered <- function(...) {
    risk_ci(loss ~ 1 | site, ..., id = user, mix = mix_weights, support = c(0, 1))
  }
  # A cluster of equal losses is one observation, whatever its size.
  expected <- run_mixed(risk_ci, risks)
  for (per_id in c("rows", "worst")) {
    limits <- run_clustered(risks, data = rows, per_id = per_id)
    for (column in c("estimate", "lower", "upper")) {
      expect_close(limits[[column]], expected[[column]], 1e-6)
    }
    expect_identical(c(limits$n[[1]], limits$n_ids[[1]]), c(1080, 540))
  }
  counted <- run_clustered(risks, data = transform(cases, user = 1:540), counts = sizes)
  expect_close(counted$upper, expected$upper, 1e-6)
  expect_match(capture_print(counted), "each stratum's whole clusters \\(user\\)")

  rows$loss <- rows$loss * rep_len(c(1, 0.5), nrow(rows))
  expect_close(
    run_clustered(mean_risk, data = rows)$upper,
    compute_stratum_sum(c(tapply(rows$loss, rows$user, mean)), 0.025)$upper, 1e-5
  )
  rows$site[rows$user == 2][[1]] <- "b"
  expect_input_error(run_clustered(mean_risk, data = rows), "one user has rows in both", "\"b\"")
})

test_that("an empty stratum is imputed alike with and without `id`", {
  risks <- list(mean_risk, value_at_risk(0.5), cvar(0.5))
  mix <- c(0.9 * mix_weights, new = 0.1)
  for (rows in list(cases, cases[seq(1, 540, 6), ])) {
    rows$site <- factor(rows$site, names(mix))
    expected <- run_mixed(risk_ci, risks, data = rows, mix = mix)
    limits <- risk_ci(loss ~ 1 | site, risks, data = rows, mix = mix, support = 0:1,
      id = seq_along(loss)
    )
    expect_close(c(limits$lower, limits$upper), c(expected$lower, expected$upper), 1e-2)
    expect_equal(limits$n_ids[[1]], nrow(rows))
  }
})

test_that("an empty stratum with positive weight is imputed conservatively for each limit", {
  with_empty <- transform(cases, site = factor(site, c(names(mix_weights), "new")))
  complete <- run_mixed(risk_ci, mean_risk)
  limits <- run_mixed(risk_ci, mean_risk, data = with_empty, mix = c(0.9 * mix_weights, new = 0.1))
  expect_equal(limits$estimate, 0.9 * complete$estimate + 0.1)
  expect_close(c(limits$lower, limits$upper), 0.9 * c(complete$lower, complete$upper) + c(0, 0.1))
  expect_match(capture_print(limits), "counted as the least favourable to each limit: new")
  tail <- run_mixed(
    risk_bound, value_at_risk(0.95), data = with_empty, mix = c(0.9 * mix_weights, new = 0.1)
  )
  expect_identical(tail$bound, 1)
  expect_equal(
    run_mixed(risk_ci, mean_risk, data = with_empty, mix = c(mix_weights, new = 0))$upper,
    complete$upper
  )
})

test_that("with disproportionate stratum sizes, the exact error probability is at most delta", {
  sizes <- c(25, 4)
  outcomes <- expand.grid(a = 0:25, b = 0:4)
  counts <- rbind(outcomes$a, sizes[[1]] - outcomes$a, outcomes$b, sizes[[2]] - outcomes$b)
  # Each outcome is a predictor, with alpha = 0.2 / 130.
  bounds <- risk_bound(matrix(1:0, 4, 130), list(mean_risk, value_at_risk(0.3)),
    counts = counts, group = c("a", "a", "b", "b"), mix = c(a = 0.8, b = 0.2), support = 0:1,
    delta = 0.2
  )$bound |> matrix(2)
  for (a in 1:9 / 10) {
    for (b in 0:10 / 10) {
      probabilities <- dbinom(outcomes$a, 25, a) * dbinom(outcomes$b, 4, b)
      mean <- 0.8 * a + 0.2 * b
      expect_lte(sum(probabilities[bounds[1, ] < mean | bounds[2, ] < (mean > 0.7)]), 0.2 / 130)
    }
  }
})

test_that("counts and a database table give the same limits as individual rows", {
  risks <- list(mean_risk, value_at_risk(0.8), cvar(0.8), under_shift(mean_risk, 1.5))
  expected <- as.data.frame(run_mixed(risk_ci, risks))
  aggregated <- aggregate(list(times = rep(1, 540)), cases, sum)
  counted <- risk_ci(loss ~ 1 | site, risks,
    data = aggregated, counts = times, mix = mix_weights, support = c(0, 1)
  )
  expect_equal(as.data.frame(counted), expected, tolerance = 1e-3)
  con <- local_database()
  lazy <- copy_to_database(con, cases)
  expect_equal(as.data.frame(run_mixed(risk_ci, risks, data = lazy)), expected, tolerance = 1e-3)
  expect_input_error(
    risk_ci(loss ~ 1 | site, mean_risk, data = lazy, id = site, mix = mix_weights), "collect"
  )
})

test_that("an invalid `mix` is an input error", {
  expect_input_error(run_mixed(risk_bound, mean_risk, mix = mix_weights * 2), "sum to 1, not 2")
  expect_input_error(run_mixed(risk_bound, mean_risk, mix = unname(mix_weights)), "named")
  expect_input_error(
    run_mixed(risk_bound, mean_risk, mix = c(mix_weights[-1], z = 0.1)), "\"z\"", "\"a\""
  )
  expect_input_error(risk_bound(cases$loss, mean_risk, mix = mix_weights), "needs groups")
  expect_input_error(run_mixed(risk_bound, mean_risk, weights = 1, max_weight = 1), "`weights`")
  expect_input_error(run_mixed(risk_bound, mean_risk, method = anytime()), "anytime()")
  expect_input_error(run_mixed(risk_bound, mean_risk, method = berk_jones()), "equal weight")
})

test_that("a vacuous bound has a note specific to `mix`", {
  group <- factor(rep(c("a", "b"), 100), c("a", "b", "c"))
  get_note <- function(x, risk, mix) risk_bound(x, risk, group = group, mix = mix)$note
  expect_match(
    get_note(rep(TRUE, 200), mean_risk, c(a = 0.5, b = 0.5, c = 0)), "end of the support"
  )
  expect_match(get_note(1:200, value_at_risk(0.9), c(a = 0.4, b = 0.4, c = 0.2)), "weight for c")
  expect_match(
    get_note(1:200, value_at_risk(0.99), c(a = 0.5, b = 0.5, c = 0)),
    "in proportion to the stratum weights"
  )
})

test_that("clusters within strata need `per_id` if their weighting changes the conclusion", {
  # In each stratum, the large clusters fail.
  sizes <- rep(c(1, 1, 1, 9), 100)
  rows <- data.frame(user = rep(1:400, sizes), loss = rep(sizes > 1, sizes))
  bound <- function(...) {
    risk_bound(loss ~ 1 | user > 100, expected_loss(),
      data = rows, id = user, mix = c(`FALSE` = 0.5, `TRUE` = 0.5), ...
    )
  }
  expect_input_error(bound(), "0.25 if each user", "0.75 over the pooled rows", "in place of `mix`")
  expect_close(bound(per_id = "rows")$estimate, 0.25)
})

test_that("stratum weights are said to apply to the complete cases", {
  losses <- c(rep(NA, 90), 1:10 <= 1, 1:100 <= 50)
  bound <- risk_bound(losses, expected_loss(),
    group = gl(2, 100), mix = c(`1` = 0.5, `2` = 0.5), missing = "drop"
  )
  expect_match(format(bound), "(90 dropped), reweighted to stratum weights of 50%", fixed = TRUE)
})

test_that("strata of weight 0 are not counted in the sample sizes", {
  cases$loss[c(1, 531:540)] <- NA
  cases$user <- rep(1:270, each = 2)
  mix <- c(a = 0.5, b = 0.5, c = 0, d = 0, e = 0, f = 0)
  run_bound <- function(...) run_mixed(risk_bound, mean_risk, ..., id = user, missing = "worst")
  bound <- run_bound(data = cases, mix = mix)
  expect_identical(
    as.data.frame(bound), as.data.frame(run_bound(data = cases[1:100, ], mix = mix[c("a", "b")]))
  )
  printed <- capture_print(bound)
  expect_match(printed, "from 100 observations in 50 clusters.", fixed = TRUE)
  expect_match(printed, "whose observations are not used: c, d, e and f.", fixed = TRUE)

  cases$site <- factor(cases$site)
  expect_match(run_bound(data = cases[-(1:100), ], mix = mix)$note, "or a stratum weight, of 0")
})

test_that("missing values in a stratum of weight 0 are not mentioned", {
  for (missing in c("worst", "drop")) {
    result <- risk_bound(c(1:60 / 60, NA), mean_risk,
      group = c(rep(c("a", "b", "c"), 20), "c"), mix = c(a = 0.5, b = 0.5, c = 0),
      support = c(0, 1), missing = missing
    )
    expect_false(grepl("missing", capture_print(result)))
  }
})
