get_marks <- function(result, shape, role) {
  marks <- build_result_figure(result)$marks
  marks[marks$shape == shape & marks$role %in% role, ]
}

test_that("plot() draws every result, and restores the graphics settings", {
  withr::local_pdf(NULL)
  settings <- c("mfrow", "mar", "oma", "cex", "las", "mgp", "xpd")
  original_par <- par(settings)
  results <- c(make_example_results(), make_edge_case_results())
  for (name in names(results)) {
    outcome <- tryCatch(withVisible(plot(results[[name]])), warning = identity, error = identity)
    expect_identical(outcome, list(value = results[[name]], visible = FALSE), info = name)
  }
  expect_identical(par(settings), original_par)
})

test_that("autoplot() draws every result", {
  skip_if_not_installed("ggplot2", "3.4.0")
  withr::local_pdf(NULL)
  results <- c(make_example_results(), make_edge_case_results())
  for (name in names(results)) {
    outcome <- tryCatch(
      class(ggplot2::ggplotGrob(ggplot2::autoplot(results[[name]]))),
      warning = conditionMessage, error = conditionMessage
    )
    expect_identical(outcome[[1]], "gtable", info = name)
  }
})

test_that("autoplot() puts its points at the estimates and bounds", {
  skip_if_not_installed("ggplot2", "3.4.0")
  bounds <- risk_bound(make_example_losses(), expected_loss(), support = c(0, 1))
  layers <- ggplot2::ggplot_build(ggplot2::autoplot(bounds))$data
  points <- Find(function(layer) "shape" %in% names(layer), layers)
  rows <- as.data.frame(bounds)
  expect_equal(sort(points$x), sort(c(rows$estimate, rows$bound)))
})

test_that("one sample is drawn as its steps, its band and the weighted quantiles", {
  bounds <- risk_bound(c(3, 1, 2, 2), cvar(0.25), support = c(0, 5), method = berk_jones())
  steps <- get_marks(bounds, "line", "estimate")
  expect_identical(steps$x, c(-Inf, 1, 1, 2, 2, 3, 3, Inf))
  expect_identical(steps$y, rep(c(0, 0.25, 0.75, 1), each = 2))
  levels <- compute_berk_jones_levels(4, 0.05)
  expect_close(get_marks(bounds, "line", "bound")$y, rep(c(0, levels[c(1, 3, 4)]), each = 2), 1e-7)
  expect_identical(range(get_marks(bounds, "area", "weight")$y), c(0.25, 1))
  expect_identical(unique(get_marks(bounds, "rule", "bound")$x), as.data.frame(bounds)$bound)
  expect_equal(unique(get_marks(bounds, "rule", "estimate")$x), 7 / 3)
})

test_that("scores are drawn on their own scale", {
  steps <- get_marks(cdf_bound(c(3, 1), better = "higher"), "line", "estimate")
  expect_identical(steps$x, c(Inf, 3, 3, 3, 1, 1, 1, -Inf))
  expect_identical(steps$y, rep(c(0, 0.5, 1), c(3, 2, 3)))
})

test_that("a thinned band contains the exact band", {
  n <- 20000
  band <- invert_statistic(berk_jones(), n, sides = 2)
  curves <- get_marks(cdf_bound(seq_len(n), sides = 2), "line", "bound")
  expect_lt(nrow(curves), n / 4)
  heights <- lapply(split(curves, curves$series), function(curve) {
    curve$y[findInterval(0:n + 0.5, curve$x)]
  })
  expect_true(all(heights[[1]] <= c(0, band$levels)))
  expect_true(all(heights[[2]] >= c(band$upper_levels, 1)))
  expect_lt(max(heights[[2]] - heights[[1]]), 0.04)
})

test_that("predictors are drawn from best to worst, each beside its name", {
  losses <- make_example_losses()[c(2, 3, 1)]
  risks <- list(mean = expected_loss(), tail = cvar(0.5))
  for (better in c("lower", "higher")) {
    bounds <- risk_bound(losses, risks, support = c(0, 1), better = better)
    labels <- names(build_result_figure(bounds)$rows)
    expect_identical(labels, c("good", "fair", "poor")[if (better == "lower") 1:3 else 3:1])
    rows <- as.data.frame(bounds)
    for (role in c("bound", "estimate")) {
      points <- get_marks(bounds, "point", role)
      drawn <- match(paste(rows$predictor, rows$risk), paste(labels[points$y], points$panel))
      expect_identical(points$x[drawn], rows[[role]])
    }
  }
})

test_that("intervals, gaps, certificates, thresholds and levels plot their table values", {
  results <- make_example_results()
  for (result in results[c("risk_ci", "risk_gap")]) {
    rows <- as.data.frame(result)
    expect_identical(sort(get_marks(result, "point", "bound")$x), sort(c(rows$lower, rows$upper)))
  }
  rows <- as.data.frame(results$risk_gap)
  expect_setequal(get_marks(results$risk_gap, "point", "chosen")$x, rows$estimate[rows$proved])

  rows <- as.data.frame(results$risk_certificate)
  expect_setequal(get_marks(results$risk_certificate, "point", "chosen")$x, rows$estimate[1:2])
  expect_setequal(get_marks(results$risk_certificate, "rule", "reference")$x, 0.5)

  rule <- results$threshold_rule
  rows <- as.data.frame(rule)
  expect_identical(get_marks(rule, "line", "bound")$y, rows$bound)
  expect_identical(get_marks(rule, "line", "estimate")$y, c(rows$estimate, rows$set_size))
  expect_setequal(get_marks(rule, "point", "chosen")$x, rule$threshold)

  band <- results$inverted_statistic
  expect_identical(get_marks(band, "line", "bound")$y, c(band$levels, band$upper_levels))
})

test_that("an infinite bound is marked as such", {
  bounds <- risk_bound(list(a = 1:5, b = 1:100), value_at_risk(0.9))
  point <- get_marks(bounds, "point", "unbounded")
  expect_identical(c(point$x, point$y), c(Inf, 2))
})

test_that("a certificate's figure shows a bound beyond the target unless it is certified", {
  errors <- sapply(c(a = 5, b = 12, c = 18), function(count) seq_len(200) <= count)
  certificate <- certify(errors, expected_loss(), 0.1)
  expect_identical(certificate$certified, c(TRUE, FALSE, FALSE))
  expect_close(
    certificate$bound, qbeta(1 - 0.05 / c(3, 2, 2), c(6, 13, 19), c(195, 188, 182))
  )
  marks <- build_result_figure(certificate)$marks
  drawn <- marks$x[marks$shape == "point" & marks$role == "bound"]
  expect_equal(drawn, compute_certificate_bounds(certificate))

  # Holm's second step certifies what the first would not.
  holm_certificate <- certify(errors[, 1:2], expected_loss(), 0.098)
  expect_identical(holm_certificate$certified, c(TRUE, TRUE))
  expect_close(holm_certificate$bound[[2]], qbeta(0.95, 13, 188))
})

test_that("a risk's panel is clipped to its levels, and the mean's is not shaded", {
  build_marks <- function(risk) {
    build_result_figure(risk_bound(1:999 / 1000, risk, support = c(0, 1)))$marks
  }
  expect_equal(range(build_marks(cvar(0.9))$y, finite = TRUE), c(0.85, 1))
  expect_false("area" %in% build_marks(expected_loss())$shape)
  expect_identical(
    clip_steps(c(-Inf, 1, 1, Inf), c(0, 0, 1, 1), c(0.4, 0.6)), list(x = c(1, 1), y = c(0.4, 0.6))
  )
})

test_that("an extreme quantile's panel has every step", {
  marks <- build_result_figure(risk_bound(1:1e5, value_at_risk(0.9995)))$marks
  expect_true(all(99930:99970 %in% marks$x[marks$shape == "line"]))
})

test_that("marks and titles distinguish inferior, inconclusive and vacuous results", {
  withr::local_seed(1)
  base <- runif(400, 0, 0.5)
  losses <- cbind(old = base, same = base, bad = base + 0.3)
  result <- risk_compare(losses, expected_loss(), baseline = "old", margin = 0.05, support = 0:1)
  expect_identical(sum(build_titled_figure(result)$marks$role == "failed"), 1L)
  small_sample_figure <- build_titled_figure(risk_bound(losses[1:5, ], cvar(0.9), support = 0:1))
  expect_identical(small_sample_figure$legend[["unbounded"]], "uninformative")
  by_id <- risk_bound(base, expected_loss(), id = 1:400 %/% 2, per_id = "worst", support = 0:1)
  expect_match(build_titled_figure(by_id)$title, "each id's worst")
  scores <- runif(400)
  rule <- calibrate_threshold(scores, scores > 0.5,
    loss = "false_negative", target = 0.1, group = rep(1:2, c(390, 10))
  )
  expect_match(build_titled_figure(rule)$title, "for 1 of 2 groups")
})

test_that("the legend says when the empirical CDF includes imputed values", {
  get_label <- function(...) {
    build_titled_figure(risk_ci(..., risk = expected_loss()))$legend[["estimate"]]
  }
  expected <- "empirical, worst case imputed (estimate dashed)"
  expect_identical(get_label(c(TRUE, FALSE)), "empirical (estimate dashed)")
  expect_identical(get_label(c(TRUE, NA), missing = "worst"), expected)
  strata <- factor(c("a", "a"), c("a", "b"))
  expect_identical(get_label(c(TRUE, FALSE), group = strata, mix = c(a = 0.5, b = 0.5)), expected)
})

test_that("the row of one unnamed sample has no label", {
  figure <- build_titled_figure(certify(1:100 <= 3, expected_loss(), 0.1))
  expect_identical(names(figure$rows), "")
})

test_that("differences of proportions are drawn in percentage points, with the margin and 0", {
  old <- rep(c(TRUE, FALSE), c(40, 360))
  cases <- data.frame(old, new = replace(old, 41:50, TRUE))
  comparison <- risk_compare(cases, expected_loss(), baseline = "old", margin = 0.06)
  expect_match(build_result_figure(comparison)$x, "^Percentage-point difference in")
  expect_equal(get_marks(comparison, "point", c("chosen", "estimate"))$x, 2.5)
  expect_equal(get_marks(comparison, "point", "bound")$x, 100 * unname(confint(comparison)[1, ]))
  expect_equal(get_marks(comparison, "rule", c("reference", "other"))$x, c(6, 6, 0, 0))

  predictions <- data.frame(
    truth = rep(c(TRUE, FALSE), 200), model = rep(names(cases), each = 400), case = 1:400
  )
  predictions$estimate <- xor(predictions$truth, unlist(cases))
  comparison <- metric_compare(
    predictions, truth, estimate, c("accuracy", "brier_class"),
    prob = as.double(estimate), model = model, id = case, baseline = "old", margin = 0.06
  )
  rules <- get_marks(comparison, "rule", c("reference", "other"))
  expect_equal(rules$x, rep(c(-6, 0.06, 0, 0), each = 2))
  expect_identical(endsWith(levels(rules$panel), " (pp)"), c(TRUE, FALSE))
  expect_identical(rules$panel[5:8], rules$panel[1:4])
})
