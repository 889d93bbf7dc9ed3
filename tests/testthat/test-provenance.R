failed <- rep(c(TRUE, FALSE), c(30, 370))
losses <- withr::with_seed(3, stats::rbeta(400, 2, 6))
user <- rep(1:100, 4)
site <- rep(c("a", "b"), 200)
mean_risk <- expected_loss()

test_that("a bound that is named Clopper-Pearson equals binom.test()'s", {
  bound <- risk_bound(failed, mean_risk)
  expect_method(bound, "Clopper-Pearson exact binomial. Assumptions")
  expect_close(bound$bound, stats::binom.test(30, 400, alternative = "less")$conf.int[[2]], 1e-8)
  interval <- risk_ci(failed, mean_risk, id = user, per_id = "worst")
  expect_method(interval, "Clopper-Pearson exact binomial. Assumptions")
  expect_close(c(interval$lower, interval$upper), stats::binom.test(30, 100)$conf.int, 1e-8)

  pair <- risk_ci(cbind(a = failed, b = failed), mean_risk)
  expect_method(pair, "Clopper-Pearson exact binomial. Bonferroni-corrected.")
  expect_close(pair$upper[[1]], stats::binom.test(30, 400, conf.level = 0.975)$conf.int[[2]], 1e-8)

  stratified <- risk_bound(failed[26:45], mean_risk, group = site[1:20], mix = c(a = 0.9, b = 0.1))
  expect_method(
    stratified, "Clopper-Pearson exact binomial, extended by us to strata (not peer reviewed)."
  )
  expect_close(stratified$bound, sum(c(0.9, 0.1) * stats::qbeta(0.975, 4:3, 7:8)), 1e-8)
})

test_that("a bound that is named Wilks's is the binomial order statistic", {
  for (method in list(NULL, direct(), berk_jones(0.9, 0.9))) {
    bound <- risk_bound(losses, value_at_risk(0.9), method = method)
    expect_method(bound, "Wilks's order statistic. Assumptions")
    expect_identical(bound$bound, sort(losses)[[stats::qbinom(0.95, 400, 0.9) + 1]])
  }
})

test_that("no classical method is named where the design or the data changed it", {
  results <- list(
    risk_bound(failed, mean_risk, id = user),
    risk_bound(failed, mean_risk, id = user, per_id = "mean"),
    risk_bound(failed, mean_risk, weights = losses, max_weight = 1),
    risk_bound(failed, mean_risk, support = c(0, 2)),
    risk_bound(failed, mean_risk, method = anytime()),
    risk_bound(failed, mean_risk, method = berk_jones()),
    risk_bound(failed, under_shift(mean_risk, 2)),
    risk_bound(losses, mean_risk, support = c(0, 1)),
    risk_compare(cbind(a = failed, b = rev(failed)), mean_risk),
    risk_bound(losses, value_at_risk(0.9), id = user),
    risk_bound(losses, value_at_risk(0.9), method = berk_jones(0.8, 1)),
    risk_bound(losses, value_at_risk(0.9), group = site, mix = c(a = 0.5, b = 0.5)),
    risk_compare(cbind(a = losses, b = rev(losses)), value_at_risk(0.9))
  )
  for (result in results) {
    expect_no_match(capture_print(result), "Clopper|Wilks")
  }
})

test_that("numeric values that happen to be 0 or 1 still rest on the preprint", {
  expect_method(
    risk_bound(as.double(failed), mean_risk, support = c(0, 1)),
    "Gaffke's bound, equal to Clopper-Pearson on these 0/1 values (rests on a preprint)."
  )
})

test_that("each method is named with its review status", {
  bound <- function(risk, ...) risk_bound(losses, risk, support = c(0, 1), ...)
  expect_method(bound(mean_risk), "Gaffke's bound (rests on a preprint).")
  expect_method(
    bound(cvar(0.8), id = user),
    "Gaffke's bound, extended by us to CVaR and clusters (not peer reviewed; rests on a preprint)."
  )
  expect_method(bound(cvar(0.8), method = berk_jones()), "Berk-Jones confidence band.")
  expect_method(bound(mean_risk, method = kolmogorov_smirnov()), "Kolmogorov-Smirnov confidence")
  expect_method(bound(mean_risk, method = anytime()), "confidence sequence from an e-process.")
  expect_method(
    bound(cvar(0.8), group = site, mix = c(a = 0.5, b = 0.5)),
    "Gaffke's bound, extended by us to CVaR and strata (not peer reviewed; rests on a preprint)."
  )
  expect_method(
    bound(cvar(0.8), group = user, mix = prop.table(table(user))),
    "e-value test of a mean, extended by us to CVaR and strata (not peer reviewed)."
  )
  expect_match(
    capture_print(risk_bound(list(a = losses, b = losses[1:20]), cvar(0.9), support = c(0, 1))),
    "CVaR of some samples, Gaffke's bound.*CVaR of some samples, truncated Berk-Jones"
  )
})

test_that("a band that is calibrated by an inequality is marked as unreviewed", {
  expect_method(
    cdf_bound(1:3, counts = c(1e11, 1e9, 5)),
    paste(
      "Berk-Jones confidence band, extended by us to very large samples by a conservative",
      "calibration (not peer reviewed)"
    )
  )
})

test_that("one band on several risks is not called Bonferroni-corrected", {
  print_bounds <- function(method) {
    capture_print(risk_bound(losses, list(mean_risk, cvar(0.5)), support = 0:1, method = method))
  }
  expect_no_match(print_bounds(berk_jones()), "Bonferroni")
  expect_match(print_bounds(direct()), "Bonferroni")
})

test_that("a knitted report has its sources, review status and package version", {
  skip_if_not_installed("knitr")
  version <- paste("riskbound, version", utils::packageVersion("riskbound"))
  for (result in c(make_example_results(), make_edge_case_results())) {
    is_empty <- identical(get_result_overview(result)[["n_max"]], 0)
    sources <- if (!is_empty) "Sources.* \\(\\d{4}\\)\\. .*"
    expect_match(knitr::knit_print(result), paste0(sources, version))
  }
  classical <- knitr::knit_print(risk_bound(failed, mean_risk))
  expect_match(classical, "Biometrika")
  expect_no_match(classical, "[Pp]reprint|[Rr]eview")
  gaffke <- knitr::knit_print(risk_bound(losses, mean_risk, support = c(0, 1)))
  expect_match(gaffke, "theorem in a preprint.*have not checked.*2607.08415")
  expect_no_match(gaffke, "own construction")
  monitor <- knitr::knit_print(risk_monitor(failed, mean_risk, 0.5))
  expect_match(monitor, "own construction, which has had no peer review.*Waudby-Smith")
  expect_no_match(monitor, "preprint")
})

test_that("references are formatted for roxygen, and an unknown key is an error", {
  lines <- format_references(c("wilks", "gaffke", "wilks"))
  expect_length(lines, 5)
  expect_identical(substr(lines[c(1, 2, 4)], 1, 6), c("@refer", "Gaffke", "Wilks,"))
  expect_match(lines[[4]], "91-96. \\doi{10.1214/aoms/1177731788}", fixed = TRUE)
  expect_error(format_references("wilkes"), class = "riskbound_internal_error")
})

test_that("the citation follows DESCRIPTION", {
  citation <- utils::citation("riskbound")
  expect_identical(format(citation$author, "given"), "The riskbound authors")
  expect_match(citation$note, format(utils::packageVersion("riskbound")), fixed = TRUE)
})

test_that("no method is named for a sample without observations", {
  group <- factor(site, c("a", "b", "empty"))
  run_verb <- function(verb, ...) verb(losses, mean_risk, ..., group = group, support = c(0, 1))
  gap <- risk_gap(run_verb(risk_ci), "group")
  for (result in list(run_verb(risk_bound), run_verb(certify, 0.5), gap)) {
    expect_method(result, "Gaffke's bound")
    expect_no_match(capture_print(result), "Berk-Jones")
  }
  empty <- risk_bound(c(NA_real_, NA), cvar(0.5), support = c(0, 1), missing = "drop")
  expect_match(capture_print(empty), "from 0 observations. Assumptions", fixed = TRUE)
  expect_match(describe_provenance(empty), "^Reported by")

  no_events <- data.frame(truth = FALSE, estimate = failed)
  expect_no_match(capture_print(metric_ci(no_events, truth, estimate, "sensitivity")), "Method")
})

test_that("a metric whose ids are all unique is named Clopper-Pearson, and equals it", {
  cases <- data.frame(truth = site == "a", estimate = xor(site == "a", failed), case = 1:400, user)
  interval <- metric_ci(cases, truth, estimate, "accuracy", id = case)
  expect_method(interval, "Clopper-Pearson exact binomial. Assumptions")
  expect_close(c(interval$lower, interval$upper), stats::binom.test(370, 400)$conf.int, 1e-8)
  expect_method(metric_ci(cases, truth, estimate, "accuracy", id = user), "Gaffke's bound")
  weighted <- metric_ci(
    cases, truth, estimate, "accuracy", id = case, weights = user, max_weight = 100
  )
  expect_method(weighted, "Gaffke's bound, extended by us to weights")
})
