predictions <- transform(make_predictions(),
  truth = ifelse(truth, "*bad*", "{good}"), estimate = ifelse(estimate, "*bad*", "{good}")
)
arguments <- alist(
  data = predictions, truth = truth, estimate = estimate, prob = risk, event = "*bad*",
  model = model
)
results <- rlang::inject(list(
  intervals = metric_ci(!!!arguments, by = sex),
  comparison = metric_compare(!!!arguments, id = case, baseline = "old", margin = 0.02),
  certificate = certify_metrics(sens >= 0.75, slow = quantile(latency, 0.9) <= 300, !!!arguments)
))

test_that("sentences name the metric, the event and the model, and round outward", {
  data <- load_model_data("two_class_example")
  expect_identical(
    format(metric_ci(data, truth, predicted, c("sens"), event = "Class1")),
    paste(
      "With 95% confidence, the sensitivity (event \"Class1\") is between 83.38% and 91.69%",
      "(estimate 87.98%)."
    )
  )
  f1 <- metric_ci(data, truth, predicted, "f_meas", event = "Class1")
  expect_match(capture_print(f1), "f_meas 308 0.8486 0.8124 0.8798", fixed = TRUE)
  expect_method(f1, "Clopper-Pearson exact binomial.")
  expect_match(format(results$certificate), paste(
    "With 95% confidence, for new, the sensitivity (event \"*bad*\") is at least 75% and the 90%",
    "quantile of latency is at most 300. Inconclusive for the sensitivity (event \"*bad*\") for old"
  ), fixed = TRUE)
  expect_match(format(results$comparison), "new is better than old on the accuracy")
  expect_match(capture_print(results$intervals), "Showing 20 of 36 rows")
  data <- load_model_data("hpc_cv")
  expect_match(capture_print(metric_ci(data, paste(obs), pred, "ppv")), "besides these 4")
  expect_no_match(capture_print(metric_ci(data, obs, pred, "ppv")), "besides")
})

test_that("confint(), tidy() and summary() agree with the table", {
  expect_identical(rownames(confint(results$intervals))[[1]], "new | F | accuracy")
  expect_identical(rownames(confint(results$comparison))[[9]], "new - old | brier_class")
  bounds <- results$certificate$bound
  expect_identical(
    unname(confint(results$certificate)[1:2, ]), rbind(c(bounds[[1]], 1), c(-Inf, bounds[[2]]))
  )
  expect_identical(summary(results$certificate)$n_pass, 2:1)
  skip_if_not_installed("generics")
  for (result in results) {
    tidied <- generics::tidy(result)
    expect_identical(c(tidied$conf.low, tidied$conf.high), c(confint(result)))
    expect_identical(generics::glance(result)$models, 2L)
  }
})

test_that("a saved result is small, and prints as before", {
  path <- withr::local_tempfile()
  for (result in results) {
    saveRDS(result, path, compress = FALSE)
    expect_lt(file.size(path), 15000)
    expect_identical(capture_print(readRDS(path)), capture_print(result))
  }
})

test_that("a figure shows every estimate and limit", {
  withr::local_pdf(NULL)
  for (result in results) {
    marks <- build_titled_figure(result)$marks
    limits <- if (inherits(result, "metric_certificate")) result$bound else c(confint(result))
    # Differences of percentages are in percentage points.
    factor <- if (inherits(result, "metric_comparison")) {
      ifelse(result$metric %in% c("f_meas", "roc_auc", "brier_class"), 1, 100)
    } else {
      1
    }
    expect_setequal(marks$x[marks$shape == "point"], factor * c(result$estimate, limits))
    expect_identical(plot(result), result)
  }
  skip_if_not_installed("ggplot2")
  plot <- ggplot2::autoplot(results$certificate)
  expect_identical(levels(plot$data$panel), c("sens >= 0.75", "slow"))
})

test_that("a knitted report escapes labels, and gives its provenance", {
  skip_if_not_installed("knitr")
  for (result in results) {
    text <- knitr::knit_print(result)
    expect_match(text, "&#42;bad&#42;", fixed = TRUE)
    expect_match(text, "Sources.*Reported by the R package riskbound")
    expect_identical(grepl("preprint", text), !inherits(result, "metric_certificate"))
  }
  expect_match(knitr::knit_print(results$certificate), "Clopper.*Holm.*Wilks")
})

test_that("a figure shows the opposite bound of each row that fails, and of no other", {
  rows <- data.frame(line = rep(c("a", "b", "c"), each = 200))
  rows$passed <- rep(1:200, 3) > rep(c(2, 12, 90), each = 200)
  certificates <- list(
    certify_metrics(rows, mean(passed) >= 0.95, by = line),
    certify(passed ~ 1 | line, expected_loss(), 0.95, data = rows, better = "higher")
  )
  for (certificate in certificates) {
    marks <- build_titled_figure(certificate)$marks
    expect_close(
      sort(marks$x[marks$shape == "point" & marks$role == "bound"]),
      sort(c(qbeta(0.05, c(198, 188, 110), c(3, 13, 91)), qbeta(1 - 0.05 / 3, 111, 90))), 1e-6
    )
    expect_identical(sum(marks$shape == "line"), 6L)
  }
})

test_that("a comparison counts cases, and claims neither clusters nor other metrics", {
  text <- capture_print(results$comparison)
  expect_match(text, "metric cases estimate", fixed = TRUE)
  wide_margin <- rlang::inject(
    metric_compare(!!!arguments, id = case, baseline = "old", margin = 0.5)
  )
  expect_match(format(wide_margin), "new is not worse than old .* on any compared metric[.]")
  expect_no_match(text, "extended by us to clusters")
  clustered <- rlang::inject(metric_compare(!!!arguments, metrics = "accuracy", id = case %/% 2))
  expect_match(capture_print(clustered), "metric clusters estimate.*extended by us to clusters")
})

test_that("a report says how the estimates take missing values", {
  rows <- data.frame(truth = TRUE, estimate = c(TRUE, TRUE, FALSE, NA))
  intervals <- metric_ci(rows, truth, estimate, c("accuracy", "sens"), missing = "worst")
  expect_identical(intervals$estimate, c(0.5, 0.5))
  expect_match(capture_print(intervals), "An estimate takes them at their worst.", fixed = TRUE)
  certificate <- certify_metrics(rows, sens <= 0.9, sens >= 0.1,
    truth = truth, estimate = estimate, missing = "worst"
  )
  expect_identical(certificate$estimate, c(0.75, 0.5))
  expect_match(capture_print(certificate), "and lower .for a minimum.*them as its bound does")
})
