con <- local_database()

# A table whose rows are `get_losses(i)` at the time of the i-th query that aggregates them.
local_changing_table <- function(get_losses, env = parent.frame()) {
  name <- basename(tempfile("changing_"))
  query_count <- 0
  write_table <- function(i) {
    DBI::dbWriteTable(con, name, data.frame(x = get_losses(i)), overwrite = TRUE)
  }
  write_table(0)
  before_query <- function(statement) {
    if (grepl("COUNT(", statement, fixed = TRUE)) {
      query_count <<- query_count + 1
      write_table(query_count)
    }
  }
  dbi <- asNamespace("DBI")
  tracer <- bquote(.(before_query)(statement))
  suppressMessages(trace("dbGetQuery", tracer, where = dbi, print = FALSE))
  withr::defer(suppressMessages(untrace("dbGetQuery", where = dbi)), env)
  dplyr::tbl(con, name)
}

test_that("a table that is sampled afresh by each query shows its failures at their true rate", {
  skip_if_not(get_engine() %in% c("sqlite", "duckdb"), "it takes thousands of queries")
  skip_on_cran()
  # The two nonzero losses share a cell, so only samples with failures could need a second scan.
  losses <- rep(c(0, 1, 1.001), c(1960, 20, 20))
  lazy <- dplyr::slice_sample(copy_to_database(con, data.frame(x = losses)), n = 100)
  failures <- replicate(500, {
    bins <- query_bins(lazy, loss = x)
    sum(bins$count[bins$high > 0])
  })
  # The engine's draws cannot be seeded, so allow 5.5 standard errors.
  expect_lt(abs(mean(failures) - 2), 5.5 * sqrt(100 * 0.02 * 0.98 / 500))
})

test_that("the number of rows read from a growing table does not depend on the losses", {
  skip_if(get_engine() == "spark", "its tables cannot be rewritten")
  count_rows_read <- function(losses, ...) {
    lazy <- local_changing_table(function(i) losses[seq_len(2000 + 100 * i)])
    sum(suppressWarnings(query_bins(lazy, loss = x, ...))$count)
  }
  set.seed(1)
  streams <- list(rep(0:1, 2000), rep(c(1, 1.001), 2000), runif(4000), 1e9 + rcauchy(4000))
  for (max_distinct in c(1e5, 50)) {
    for (risks in list(NULL, list(expected_loss()))) {
      expect_length(
        unique(vapply(streams, count_rows_read, 0, risks = risks, max_distinct = max_distinct)), 1
      )
    }
  }
})

test_that("a later scan that reads different rows is discarded", {
  skip_if(get_engine() == "spark", "its tables cannot be rewritten")
  set.seed(2)
  draws <- replicate(8, runif(3000), simplify = FALSE)
  # The pilot's rows are unrepresentative, so the grid fitted to them needs a later scan.
  draws[[3]] <- draws[[3]] + 100
  lazy <- local_changing_table(function(i) draws[[i + 1]])
  scan_bins <- function() {
    query_bins(lazy, loss = x, risks = list(value_at_risk(0.5)), max_distinct = 50)
  }
  expect_warning(bins <- scan_bins(), "changed between queries")
  # The first query counts the rows, the second is the pilot, and the third defines the sample.
  expect_identical(bins$high, sort(draws[[4]])[cumsum(bins$count)])
})

test_that("rows that differ from one scan to the next are each counted once", {
  random <- switch(get_engine(), spark = "RAND()", sqlite = "RANDOM() / 1e19", "RANDOM()")
  lazy <- copy_to_database(con, data.frame(id = seq_len(5000)))
  lazy <- dplyr::mutate(lazy, x = !!dbplyr::sql(random))
  expect_identical(
    sum(suppressWarnings(query_bins(lazy, loss = x, max_distinct = 100))$count), 5000
  )
  expect_identical(query_bins(lazy, loss = x - x)$high, 0)
})

test_that("a refinement must preserve labels, counts and endpoints", {
  coarse <- data.frame(
    g = c("a", "a", "b"), size = c(4, 1, 2), low = c(1, NA, 1), high = c(4, NA, 2)
  )
  fine <- data.frame(
    g = c("b", "a", "a", "a"), size = c(2, 1, 3, 1), low = c(1, 1, 2, NA), high = c(2, 1, 4, NA)
  )
  expect_true(is_refinement(fine, coarse, "g"))
  refines_after_change <- function(row, field, value) {
    fine[row, field] <- value
    is_refinement(fine, coarse, "g")
  }
  expect_false(refines_after_change(3, "size", 2))
  expect_false(refines_after_change(4, "size", 2))
  expect_false(refines_after_change(3, "high", 3))
  expect_false(refines_after_change(2, "high", 5))
  expect_false(refines_after_change(1, "low", 1.5))
  expect_false(refines_after_change(1, "low", 0))
  expect_false(refines_after_change(1, "g", "c"))
  expect_false(is_refinement(fine[-4, ], coarse, "g"))
  expect_false(is_refinement(fine[0, ], coarse, "g"))
})

test_that("common shapes need one scan after the pilot, even for every quantile", {
  set.seed(3)
  scan_count <- 0
  count_scan <- function() scan_count <<- scan_count + 1
  package <- asNamespace("riskbound")
  suppressMessages(trace("fetch_bins", bquote(.(count_scan)()), where = package, print = FALSE))
  withr::defer(suppressMessages(untrace("fetch_bins", where = package)))
  for (shape in list(runif, rexp, rnorm)) {
    x <- shape(1e5)
    lazy <- copy_to_database(con, data.frame(x))
    scan_count <- 0
    bins <- query_bins(lazy, loss = x, max_distinct = 2000)
    expect_identical(scan_count, 2)
    expect_identical(bins$high, sort(x)[cumsum(bins$count)])
  }
})

test_that("losses near overflow or underflow get separate bins", {
  set.seed(4)
  special <- c(-Inf, -1.7e308, -1e300, -1e-300, 0, 5e-324, 1e-290, 1e290, 1.7e308, Inf)
  lazy <- copy_to_database(con, data.frame(x = c(1 + runif(2e4), special)))
  bins <- query_bins(lazy, loss = x, risks = list(value_at_risk(0.5)), max_distinct = 500)
  expect_identical(bins$low[bins$low < 1 | bins$low > 2], special)
})
