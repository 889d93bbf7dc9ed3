# Three predictors of clearly different quality, on the same rows in two groups.
make_example_losses <- function(n = 120) {
  withr::with_seed(11, data.frame(
    good = stats::rbeta(n, 1, 12), fair = stats::rbeta(n, 2, 5), poor = stats::rbeta(n, 6, 2)
  ))
}

make_example_groups <- function(n = 120) {
  rep_len(c("north", "south", "south"), n)
}

make_example_scores <- function(n = 300, classes = c("cat", "dog", "eel", "fox")) {
  withr::with_seed(12, {
    truth <- sample(classes, n, replace = TRUE)
    odds <- exp(stats::rnorm(n * length(classes)) + 2.5 * outer(truth, classes, "=="))
    colnames(odds) <- classes
    list(scores = odds / rowSums(odds), truth = truth)
  })
}

# One result of each class.
make_example_results <- function() {
  losses <- make_example_losses()
  labelled <- make_example_scores()
  risks <- list(expected_loss(), tail = cvar(0.8))
  limits <- risk_ci(losses, risks, support = c(0, 1))
  list(
    inverted_statistic = invert_statistic(berk_jones(), 50, sides = 2),
    cdf_bound = cdf_bound(losses, support = c(0, 1)),
    risk_bound = risk_bound(losses, risks, support = c(0, 1)),
    risk_ci = limits,
    risk_gap = risk_gap(limits),
    risk_certificate = certify(losses, expected_loss(), 0.5, support = c(0, 1)),
    threshold_rule = calibrate_threshold(
      labelled$scores, labelled$truth, expected_loss(),
      thresholds = 1:9 / 10
    )
  )
}

# Edge cases of each result class.
make_edge_case_results <- function() {
  losses <- make_example_losses()
  labelled <- make_example_scores(40)
  many <- matrix(sin(seq_len(30 * 300))^2, 30)
  emptied <- list(a = c(NA, NA), b = 1:40)
  failed <- list(a = rep(Inf, 30), b = rep(Inf, 30))
  list(
    one_row = risk_bound(0.5, expected_loss(), support = c(0, 1)),
    one_level = invert_statistic(kolmogorov_smirnov(), 1),
    no_support = risk_bound(losses, cvar(0.9)),
    constant = risk_bound(numeric(50), value_at_risk(0.5)),
    scores = risk_bound(losses$fair, cvar(0.8), support = c(0, 1), better = "higher"),
    direct = risk_bound(losses$fair, cvar(0.8), support = c(0, 1), method = direct()),
    many = risk_bound(many, value_at_risk(0.5)),
    crossed = risk_bound(many[, 1:15], expected_loss(), group = rep(1:3, 10), support = c(0, 1)),
    many_bands = cdf_bound(many[, 1:12], sides = 2),
    huge = cdf_bound(1:3, counts = c(1e11, 1e9, 5), sides = 2),
    custom = cdf_bound(1:30, method = custom_statistic(function(u, i, n) u - i / n)),
    emptied = risk_bound(emptied, value_at_risk(0.5), missing = "drop"),
    emptied_band = cdf_bound(emptied, missing = "drop"),
    emptied_gap = risk_gap(risk_ci(emptied, value_at_risk(0.5), missing = "drop")),
    emptied_certificate = certify(emptied, value_at_risk(0.5), 35, missing = "drop"),
    nothing_left = risk_bound(c(NA, NA), value_at_risk(0.5), missing = "drop"),
    nothing_left_band = cdf_bound(c(NA, NA), missing = "drop"),
    failed = risk_bound(failed, value_at_risk(0.5)),
    failed_band = cdf_bound(failed$a),
    failed_gap = risk_gap(risk_ci(failed, value_at_risk(0.5))),
    unbounded_limits = risk_ci(losses$fair, expected_loss()),
    none_certified = certify(losses, cvar(0.9), 0.01, support = c(0, 1)),
    no_threshold = calibrate_threshold(labelled$scores, labelled$truth, cvar(0.9), target = 0.01),
    one_threshold = calibrate_threshold(
      labelled$scores, labelled$truth, expected_loss(),
      thresholds = 0.5
    )
  )
}

# One sample with support [0, 1], from the columns `...` of a table of observations or bins.
make_example_sample <- function(..., better = "lower") {
  table <- new_frame(...)
  blocks <- new_blocks(factor("1"), nrow(table))
  new_samples(table, blocks, new_scale(c(0, 1), better), new_independent_design())
}
