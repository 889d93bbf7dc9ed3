m <- expected_loss()
set.seed(1)
rows <- data.frame(
  loss = runif(240) < 0.2, model = rep(c("a", "b"), each = 120), user = rep(1:60, 4),
  site = rep(c("north", "south"), 120), score = runif(240)
)
x <- rows$loss

test_that("a confidence level or alpha becomes delta in every verb", {
  calls <- rlang::exprs(
    risk_bound(x, m), risk_ci(x, m), cdf_bound(x), certify(x, m, 0.3), risk_monitor(x, m, 0.3),
    risk_compare(cbind(a = x, b = !x), m), risk_sample_size(value_at_risk(0.9)),
    calibrate_threshold(rows$score, x, loss = "false_negative", target = 0.5),
    calibrate_abstention(rows$score, x, m, 0.5), invert_statistic(berk_jones(), 20)
  )
  for (call in calls) {
    expected <- eval(rlang::call_modify(call, delta = 0.1))
    for (alias in list(list(conf.level = 0.9), list(level = 90), list(alpha = 0.1))) {
      eval(bquote(expect_suggestion(.(rlang::call_modify(call, !!!alias)), expected)))
    }
  }
  chosen <- 0.999
  expect_suggestion(risk_ci(x, m, conf_level = chosen), risk_ci(x, m, delta = 0.001))
})

test_that("no call is suggested if the meaning is ambiguous or the setting is fixed", {
  expect_no_suggestion(risk_bound(x, m, alpha = 0.99), "value_at_risk(0.99)")
  expect_no_suggestion(risk_bound(x, m, conf.level = 0.05), "`delta`")
  expect_no_suggestion(risk_bound(x, m, conf.level = undefined), "`delta`")
  expect_no_suggestion(risk_bound(x, m, conf.level = 0.9, delta = 0.05), "already has `delta`")
  expect_no_suggestion(risk_bound(x, m, conf.level = 0.9, alpha = 0.2), "already has `delta`")
  expect_no_suggestion(risk_bound(x, m, conf.level = 0.9, other = 1), "The arguments are")
  expect_no_suggestion(calibrate_threshold(rows$score, x, alpha = 0.1), "`target`", "`delta`")
  expect_no_suggestion(risk_gap(risk_ci(x, m), conf.level = 0.9), "`delta`")
  expect_no_suggestion(select_predictor(risk_bound(x, m), alpha = 0.1), "`delta`")
  expect_no_suggestion(update(risk_monitor(x, m, 0.3), x, conf.level = 0.9), "`delta`")
  expect_no_suggestion(risk_monitor(x, m, 0.3, strata = rows$site), "`mix`")
  expect_no_suggestion(risk_ci(loss ~ 1, m, data = rows, ids = ~1), "`id`")
  expect_no_suggestion(risk_ci(loss ~ 1, m, data = rows, cluster = ~ site + user), "`id`")
  expect_no_suggestion(risk_ci(loss ~ model | site, m, data = rows, by = user), "one grouping")
  expect_no_suggestion(certify(x, m, 0.3, alternative = "greater"), "one-sided")
})

test_that("a forwarded or inlined call gets the replacement argument alone", {
  forward <- function(...) risk_bound(...)
  expect_no_suggestion(forward(x, m, conf.level = 0.9), "`delta = 0.1`")
  expect_no_suggestion(do.call(risk_bound, list(x, m, alpha = 0.2)), "`delta = 0.2`")
})

test_that("clusters become id, with a statement of the estimand", {
  expected <- risk_ci(loss ~ 1, m, data = rows, id = user)
  expect_suggestion(risk_ci(loss ~ 1, m, data = rows, cluster = user), expected)
  expect_suggestion(risk_ci(loss ~ 1, m, data = rows, clusters = ~user), expected)
  expect_suggestion(risk_ci(loss ~ 1, m, data = rows, cluster = "user"), expected)
  expect_suggestion(risk_ci(rows[1], m, cluster = ~ rows$user), risk_ci(rows[1], m, id = rows$user))
  expect_input_error(risk_ci(x, m, cluster = rows$user), "equal weight", "`weights = 1`")
})

test_that("strata become a mix, and `by` a group", {
  stratum_weights <- c(north = 0.9, south = 0.1)
  expected <- risk_ci(loss ~ model | site, m, data = rows, mix = stratum_weights)
  expect_suggestion(risk_ci(loss ~ model, m, data = rows, strata = ~site), expected)
  formula <- loss ~ model
  expect_suggestion(risk_ci(risk = m, formula, data = rows, strata = site), expected)
  expect_suggestion(
    risk_bound(x, m, strata = rows$site, mix = c(north = 0.2, south = 0.8)),
    risk_bound(x, m, group = rows$site, mix = c(north = 0.2, south = 0.8))
  )
  expect_suggestion(
    certify(loss ~ 1, m, 0.3, data = rows, by = "site"),
    certify(loss ~ 1 | site, m, 0.3, data = rows)
  )
})

test_that("na.rm becomes missing, and several aliases are rewritten together", {
  y <- c(NA, x)
  expected <- risk_bound(y, m, missing = "drop", delta = 0.2)
  expect_suggestion(risk_bound(y, m, na.rm = TRUE, conf.level = 0.8), expected)
  expect_suggestion(risk_bound(y, m, na.action = na.omit, delta = 0.2), expected)
  expect_suggestion(risk_bound(x, m, na.rm = FALSE), risk_bound(x, m))
})

test_that("alternative selects the verb or the sides, and never changes `better`", {
  expect_suggestion(riskbound::risk_bound(x, m, alternative = "two.sided"), risk_ci(x, m))
  expect_suggestion(risk_bound(x, cvar(0.5), alternative = "greater"), risk_ci(x, cvar(0.5)))
  expect_suggestion(risk_ci(x, m, alternative = "less"), risk_bound(x, m))
  expect_suggestion(
    risk_ci(x, m, better = "higher", alternative = "g"), risk_bound(x, m, better = "higher")
  )
  expect_suggestion(cdf_bound(x, alternative = "two.sided"), cdf_bound(x, sides = 2))
  expect_suggestion(certify(x, m, 0.3, alternative = "less"), certify(x, m, 0.3))
})
