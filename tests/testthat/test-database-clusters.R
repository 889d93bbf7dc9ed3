con <- local_database()
mean_risk <- expected_loss()
runs <- withr::with_seed(1, data.frame(u = 1:1000, loss = runif(1000), a = 1:25, b = 1:40, k = 0:1))
lazy <- copy_to_database(con, runs)

# An input specification with `id` unquoted and `counts` as a quosure.
make_input <- function(x, data, id, counts = NULL, support = NULL, better = "lower",
                       missing = "error", per_id = "mean") {
  terms <- list(id = rlang::enquo(id), counts = counts %||% rlang::quo(NULL))
  new_input_spec(x, terms, quote(list()), emptyenv(), NULL, data, support, better, missing, per_id)
}

test_that("ids are R's labels, even where distinct operands give one label", {
  expect_clusters <- function(formula, id, ...) {
    expect_collected_result(lazy, function(table) {
      risk_bound(formula, mean_risk, data = table, id = !!id, support = 0:1, per_id = "mean", ...)
    })
  }
  merged <- quote(factor(u, levels = 1:1000, labels = rep(1:10, each = 100)))
  result <- expect_clusters(loss ~ 1, merged)
  expected <- tabulate_bounds(
    runs$loss, mean_risk, id = rep(1:10, each = 100), support = 0:1, per_id = "mean"
  )
  expect_equal(result$bound, expected$bound)
  expect_clusters(loss ~ 1, merged, counts = k, better = "higher")
  expect_clusters(loss ~ 1, quote(paste0(a, b)))
  expect_clusters(loss ~ 1, quote(paste(a, b)))
  expect_clusters(loss ~ 1, quote(as.character(1 + a * 1e-15)))
  expect_clusters(loss ~ 1, quote(paste(ifelse(a > 5, a, NA), b)))
  expect_clusters(loss ~ 1 | factor(k, levels = 0:1, labels = c("all", "all")), quote(a))
  expect_input_error(
    risk_bound(loss ~ 1, mean_risk, data = lazy, id = factor(a, levels = 1:20)),
    "id label is missing"
  )
})

test_that("too many distinct rows for R's labels are rejected, and a column of them works", {
  get_bins <- function(table, id, max_rows) {
    summarise_test_table(table, list(loss = rlang::quo(loss), id = id), max_rows = max_rows)
  }
  # There are 200 pairs, in 1000 distinct rows.
  for (max_rows in c(199, 999)) {
    expect_input_error(
      get_bins(lazy, rlang::quo(paste0(a, b)), max_rows), "paste0(a, b)", "mutate"
    )
  }
  expect_identical(sum(get_bins(lazy, rlang::quo(paste0(a, b)), 1000)$count), 1000)
  bins <- get_bins(dplyr::mutate(lazy, pair = paste0(a, b)), rlang::quo(pair), 10)
  expect_equal(sum(bins$count), length(unique(paste0(runs$a, runs$b))))
})

test_that("equal numbers are one id and one group, however they are written", {
  skip_if_not(get_engine() %in% c("postgres", "sqlite"))
  table <- create_literal_table(con,
    u = c(1:10, paste0(1:10, ".0")), g = rep(c("1", "1.00"), each = 10), loss = 1:20 / 20
  )
  for (formula in c(loss ~ 1, loss ~ g)) {
    get_bound <- function(data) risk_bound(formula, mean_risk, data = data, id = u, support = 0:1)
    expected <- get_bound(data.frame(u = 1:10, g = 1, loss = 1:20 / 20))
    expect_equal(as.data.frame(get_bound(table)), as.data.frame(expected))
  }
})

test_that("a NaN id is missing", {
  table <- create_literal_table(con, u = format_doubles(c(1, 2, NaN)), loss = 1:3)
  expect_input_error(risk_bound(loss ~ 1, mean_risk, data = table, id = u), "id label is missing")
  skip_if_not(get_engine() == "postgres")
  table <- create_literal_table(con, u = sprintf("CAST('%s' AS NUMERIC)", c(1, "NaN")), loss = 1:2)
  expect_input_error(risk_bound(loss ~ 1, mean_risk, data = table, id = u), "id label is missing")
})

test_that("ids that differ only in surrounding white space are rejected", {
  get_bound <- function(data) risk_bound(loss ~ 1, mean_risk, data = data, id = u, support = 0:1)
  make_table <- function(u) copy_to_database(con, data.frame(u, loss = 1:3 / 4))
  for (variant in c("a ", "\ta", "a\u00a0")) {
    expect_input_error(get_bound(make_table(c("a", "b", variant))), "white space")
  }
  expect_collected_result(make_table(c("a ", "b", "A")), get_bound)
  characters <- intToUtf8(1:0x3000, multiple = TRUE)
  expect_equal(which(trim_labels(characters) == ""), white_space_codes)
})

test_that("an id's sum does not depend on the order of its rows", {
  set.seed(2)
  x <- c(rnorm(600) * 10^runif(600, -12, 12), 1e200, 1e190, 5e-324, 0)
  data <- data.frame(u = c(rep(1:20, 30), 21, 21, 22, 22), x)
  get_means <- function(data) {
    terms <- list(loss = rlang::quo(x), id = rlang::quo(u))
    sort(summarise_test_table(copy_to_database(con, data), terms)$high)
  }
  means <- get_means(data)
  expect_close(means, sort(as.vector(tapply(data$x, data$u, mean))), 1e-13)
  skip_if(get_engine() == "sqlite", "it reads the rows in the same order in every scan")
  expect_identical(get_means(data[sample(nrow(data)), ]), means)
})

test_that("pooled means are those of all rows, on the scale of losses", {
  data <- data.frame(
    g = rep(c("a", "b"), each = 6), u = c(1, 1, 1, 2, 2, 3), k = c(1, 2, 3, 0),
    x = c(0.1, 0.2, NA, 0.9, 0.5, NA, 1:6 / 8)
  )
  get_means <- function(...) {
    analysis <- new_analysis_spec(list(mean_risk), NULL, 0.05, NULL)
    read_samples(make_input(...), analysis, environment())$index$pooled_mean
  }
  table <- copy_to_database(con, data)
  for (better in c("lower", "higher")) {
    for (missing in c("drop", "worst")) {
      imputed <- if (missing == "drop") NA else as.double(better == "lower")
      losses <- replace(data$x, is.na(data$x), imputed) * if (better == "lower") 1 else -1
      expected <- tapply(rep(losses, data$k), rep(data$g, data$k), mean, na.rm = TRUE)
      actual <- get_means(x ~ g, table, u, rlang::quo(k), 0:1, better, missing)
      expect_equal(actual, as.vector(expected))
    }
  }
  table <- copy_to_database(con, data.frame(g = rep(1:4, each = 2), u = 1, x = c(
    Inf, 1, 1e308, 1.5e308, 1, 2, NA, NA
  )))
  actual <- get_means(x ~ g, table, u, missing = "drop", per_id = "worst")
  expect_close(actual[1:3], c(Inf, 1.25e308, 1.5))
  expect_identical(actual[[4]], NA_real_)
})

test_that("a pooled mean outside the limits requires per_id, as it does in memory", {
  data <- data.frame(u = 1:400, failed = rep(c(1, 0), c(12, 388)), k = 5)
  data$k[1:11] <- 600
  data$k[400] <- 6
  table <- copy_to_database(con, data)
  for (better in c("lower", "higher")) {
    get_bound <- function(data, ...) {
      risk_ci(
        failed ~ 1, mean_risk, data = data, id = u, counts = k, support = 0:1, better = better, ...
      )
    }
    expect_input_error(get_bound(data), "per_id")
    expect_input_error(get_bound(table), "per_id")
    expect_collected_result(table, function(data) get_bound(data, per_id = "rows"))
  }
})

test_that("distinct ids are counted in all and for each label", {
  count_ids <- function(formula, counts = NULL) {
    input <- make_input(formula, lazy, b, counts)
    analysis <- new_analysis_spec(list(mean_risk), NULL, 0.05, NULL)
    count_distinct_ids(parse_input(input, analysis, environment()))
  }
  count_by <- function(labels) c(tapply(runs$b, labels, function(ids) length(unique(ids))))
  expect_equal(count_ids(loss ~ 1), list(id_count = 40))
  expect_equal(count_ids(loss ~ k | paste(a, loss > 0.9)), list(
    id_count = 40, predictor = count_by(runs$k),
    group = count_by(as_label_factor(paste(runs$a, runs$loss > 0.9), "group", NULL))
  ))
  expect_equal(
    count_ids(loss ~ k, rlang::quo(k)), list(id_count = 20, predictor = c("0" = 0, "1" = 20))
  )
})

test_that("labels that can depend on the losses must be factor levels, as in memory", {
  table <- data.frame(
    request = c(1:100, 1:5), attempt = rep(c("first", "retry1"), c(100, 5)),
    loss = as.double(1:105 <= 5)
  )
  lazy <- copy_to_database(local_database(), table)
  get_bound <- function(formula, data) {
    tabulate_bounds(formula, expected_loss(), data = data, id = request, support = c(0, 1))
  }
  expect_input_error(get_bound(loss ~ 1 | attempt, lazy), "retry1", "levels of a factor")
  expect_input_error(get_bound(loss ~ attempt, lazy), "retry1", "levels of a factor")
  declared <- loss ~ 1 | factor(attempt, c("first", "retry1", "retry2"))
  expect_equal(get_bound(declared, lazy), get_bound(declared, table))
})

test_that("resampled predictions need an id, as in memory", {
  table <- data.frame(.row = rep(1:100, 10), loss = as.double(1:100 <= 10))
  lazy <- copy_to_database(local_database(), table)
  skip_if_not(".row" %in% colnames(lazy), "the engine renames the column")
  bound <- function(...) risk_bound(loss > 0 ~ 1, expected_loss(), data = lazy, ...)$bound
  expect_input_error(bound(), "id = .row")
  expect_close(bound(id = .row), qbeta(0.95, 11, 90), 1e-6)
})
