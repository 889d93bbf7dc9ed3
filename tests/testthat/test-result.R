results <- make_example_results()

test_that("results are plain lists that survive saveRDS()", {
  is_plain_data <- function(x) {
    if (is.list(x)) all(vapply(x, is_plain_data, NA)) else is.null(x) || is.atomic(x)
  }
  weighted <- risk_bound(x ~ 1, weighted_risk(function(p) 2 * p), data = list(x = c(TRUE, FALSE)))
  path <- withr::local_tempfile()
  saveRDS(c(results, list(weighted)), path)
  expected <- lapply(results, capture_print)
  core_clear_cache()
  restored <- readRDS(path)
  expect_true(is_plain_data(restored))
  expect_identical(restored, c(results, list(weighted)))
  expect_identical(lapply(restored[names(results)], capture_print), expected)
  expect_identical(quantile(restored$cdf_bound), quantile(results$cdf_bound))
  for (class in names(results)) {
    expect_s3_class(restored[[class]], class)
    expect_identical(restored[[class]]$format_version, 3L)
  }
})

test_that("tidy() gives the rows, and glance() the settings", {
  skip_if_not_installed("generics")
  for (result in c(results, make_edge_case_results())) {
    rows <- as.data.frame(result)
    expect_identical(generics::tidy(result)[seq_along(rows)], rows)
    expect_identical(generics::glance(result)$delta, 0.05)
  }
  bounds <- risk_bound(list(a = c(NA, 2:9), b = 1:9), list(cvar(0.5), cvar(0.7)),
    group = rep(1:2, c(3, 6)), missing = "drop", better = "higher", delta = 0.1
  )
  expect_equal(generics::glance(bounds), data.frame(
    predictors = 2, groups = 2, samples = 4, risks = 2, n_min = 2, n_max = 6, n_missing = 1,
    delta = 0.1, better = "higher", method = "berk_jones(0.5, 1)"
  ))
  expect_equal(generics::glance(results$risk_certificate)$certified, 2)
  gaps <- results$risk_gap
  expect_equal(generics::glance(gaps)$proved, sum(as.data.frame(gaps)$proved))
  expect_identical(generics::glance(results$threshold_rule)$bound, results$threshold_rule$bound)
})

test_that("every result prints, and formats as one string", {
  all_results <- c(results, make_edge_case_results())
  for (name in names(all_results)) {
    expect_output(shown <- withVisible(print(all_results[[name]])))
    expect_identical(shown, list(value = all_results[[name]], visible = FALSE))
    expect_match(format(all_results[[name]]), "95% confidence|informative", info = name)
    expect_length(format(all_results[[name]]), 1)
    expect_false(
      grepl("NaN|character\\(0\\)|NULL", capture_print(all_results[[name]])), info = name
    )
  }
})

test_that("invalid display arguments are rejected", {
  expect_input_error(print(results$risk_bound, digits = 0), "`digits`")
  expect_input_error(print(results$risk_bound, n = -1), "`n`")
  expect_input_error(format(results$risk_bound, digits = 16), "`digits`")
})

test_that("every column can be read by name, and no other name gives NULL", {
  for (result in results) {
    rows <- as.data.frame(result)
    shadowed_columns <- if (inherits(result, "threshold_rule")) c("threshold", "bound")
    for (name in setdiff(names(rows), shadowed_columns)) {
      expect_identical(do.call(`$`, list(result, name)), rows[[name]])
      expect_identical(result[[name]], rows[[name]])
      expect_identical(result[name], as.list(rows[name]))
    }
    expect_input_error(result$passed, "no column passed")
    expect_input_error(result[["passed"]], names(rows)[[1]])
  }
  expect_false(all(certify(1:200 / 200, expected_loss(), 0.01, support = 0:1)$certified))
  expect_input_error(results$risk_ci$bound, "lower")
  expect_input_error(results$risk_certificate$proved, "certified")
  expect_input_error(results$risk_certificate$cert, "certified")
})
