con <- local_database()

test_that("a distinct() keeps the columns that the formula does not use", {
  data <- data.frame(request = 1:1000, loss = c(1:100 / 1000, rep(1, 900)))
  lazy <- dplyr::distinct(copy_to_database(con, rbind(data, data)))
  result <- expect_collected_result(lazy, function(table) {
    risk_bound(loss ~ 1, value_at_risk(0.5), data = table)
  })
  expect_identical(c(result$n, result$bound), c(1000, 1))

  scrape <- data.frame(series = 1:4, le = 1:2, k = c(40, 10))
  lazy <- dplyr::distinct(copy_to_database(con, scrape))
  result <- expect_collected_result(lazy, function(table) {
    risk_bound(le ~ 1, value_at_risk(0.5), data = table, counts = buckets(k, cumulative = FALSE))
  })
  expect_identical(result$n, 100)
})

test_that("the user's SQL is rendered unchanged, except for an ORDER BY that only sorts", {
  lazy <- dplyr::filter(copy_to_database(con, data.frame(x = c(3, 1, 2, 5), k = 1:4)), k > 0)
  sorted <- dplyr::arrange(lazy, desc(x))
  limited <- head(sorted, 2)
  get_sql <- function(table) as.character(dbplyr::remote_query(table))
  expect_identical(render_query(dplyr::distinct(lazy), NULL), get_sql(dplyr::distinct(lazy)))
  expect_identical(render_query(limited, NULL), get_sql(limited))
  expect_identical(expect_silent(render_query(sorted, NULL)), get_sql(lazy))
  expect_identical(query_bins(limited, loss = x)$high, c(3, 5))
  # sparklyr makes `sorted` a subquery, and dbplyr warns about its ORDER BY.
  totals <- suppressWarnings(query_bins(dplyr::mutate(sorted, y = cumsum(x)), loss = y))
  expect_identical(totals$high, c(5, 8, 10, 11))
})

test_that("the sort that DISTINCT ON selects rows by is kept", {
  skip_if_not(get_engine() %in% c("duckdb", "postgres"))
  lazy <- copy_to_database(con, data.frame(g = c(1, 1, 1, 2, 2, 2), x = c(1, 9, 2, 3, 8, 4)))
  lazy <- dplyr::transmute(lazy, key = !!dbplyr::sql("DISTINCT ON (g) g"), x)
  lazy <- dplyr::arrange(lazy, !!dbplyr::sql("g"), desc(x))
  expect_identical(query_bins(lazy, loss = x)$high, sort(dplyr::collect(lazy)$x))
})

test_that("columns whose names differ only in case stay distinct", {
  skip_if(get_engine() == "spark", "it rejects the query")
  lazy <- dplyr::mutate(copy_to_database(con, data.frame(x = c(1, 2))), X = x + 10)
  expect_identical(query_bins(lazy, loss = X)$high, c(11, 12))
  expect_identical(query_bins(lazy, loss = x)$high, c(1, 2))
})

test_that("wide decimals have the values that R receives", {
  skip_if(get_engine() == "sqlite", "it has no decimals")
  set.seed(1)
  for (type in list(c(38, 18), c(18, 6), c(18, 17), c(38, 37), c(20, 2), c(15, 4), c(38, 0))) {
    draw_digits <- function(count) paste(sample(0:9, sample(0:count, 1), TRUE), collapse = "")
    text <- replicate(58, paste0("0", draw_digits(type[1] - type[2]), ".", draw_digits(type[2])))
    text <- c("1.36", "1.14", paste0(c("", "-"), text, "0"))
    lazy <- create_literal_table(con,
      id = seq_along(text), x = sprintf("CAST('%s' AS DECIMAL(%d, %d))", text, type[1], type[2])
    )
    data <- as.data.frame(dplyr::collect(lazy))
    for (term in rlang::exprs(x, x >= 1.36)) {
      expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = toString(type))
    }
  }
})

test_that("PostgreSQL's domains have the values of their base types", {
  skip_if_not(get_engine() == "postgres")
  DBI::dbExecute(con, "CREATE DOMAIN pg_temp.score AS REAL")
  DBI::dbExecute(con, "CREATE DOMAIN pg_temp.nested_score AS pg_temp.score")
  DBI::dbExecute(con, "CREATE DOMAIN pg_temp.flag AS BOOLEAN")
  DBI::dbExecute(con, "CREATE DOMAIN pg_temp.serial_number AS BIGINT")
  lazy <- create_literal_table(con,
    id = 1:2, x = sprintf("CAST(%s AS pg_temp.nested_score)", c(0.1, 0.7)),
    failed = sprintf("CAST(%s AS pg_temp.flag)", c("TRUE", "FALSE")),
    long = "CAST(9007199254740993 AS pg_temp.serial_number)"
  )
  data <- as.data.frame(dplyr::collect(lazy))
  for (term in rlang::exprs(x, x > 0.1, x >= 0.7, failed, !failed)) {
    expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = deparse1(term))
  }
  expect_input_error(evaluate_sql(lazy, quote(long)), "2^53")
})

test_that("PostgreSQL's numeric may be infinite, NaN or beyond the range of a double", {
  skip_if_not(get_engine() == "postgres")
  text <- c("Infinity", "-Infinity", "NaN", "1e400", "-1e400", "1e-400", "1e20", "1.5", "5e-324")
  lazy <- create_literal_table(
    con, id = seq_along(text), x = sprintf("CAST('%s' AS NUMERIC)", text)
  )
  expected <- c(Inf, -Inf, NA, Inf, -Inf, 0, 1e20, 1.5, 5e-324)
  expect_identical(evaluate_r(as.data.frame(dplyr::collect(lazy)), quote(x)), expected)
  expect_identical(evaluate_sql(lazy, quote(x)), expected)
  labels <- query_bins(dplyr::filter(lazy, id %in% c(1, 8)), loss = id, group = x)$group
  expect_identical(labels, c(1.5, Inf))
})

test_that("arithmetic overflows and underflows as it does in R", {
  largest <- .Machine$double.xmax
  values <- c(
    NA, 0, Inf, 1e-170, -1e-170, 1e170, 2^-537, 2^-538, 1.5 * 2^-538, 2^512, -2^511, 5e-324, 0.5,
    2, -3, largest, -largest, 2^970, 2^969
  )
  grid <- expand.grid(a = values, b = values)
  lazy <- create_literal_table(con,
    id = seq_len(nrow(grid)), a = format_doubles(grid$a), b = format_doubles(grid$b)
  )
  data <- as.data.frame(dplyr::collect(lazy))
  terms <- rlang::exprs(a + b, a - b, a * b, a / b, (a - b)^2, a / 1000, a * 1e300, 1 / (a * b))
  for (term in terms) {
    expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = deparse1(term))
  }
  # Engines may round a power or a logarithm differently in the last bit.
  for (term in rlang::exprs(a^3, a^-2, abs(a)^b, 2^(b * 512), 2^(b * -537), log2(a))) {
    actual <- evaluate_sql(lazy, term)
    expected <- evaluate_r(data, term)
    expect_identical(is.na(actual), is.na(expected), label = deparse1(term))
    expect_close(actual[!is.na(expected)], expected[!is.na(expected)], 1e-13, deparse1(term))
  }
})

test_that("extra_float_digits rounds no value, and keeps its setting", {
  skip_if_not(get_engine() == "postgres")
  lazy <- create_literal_table(
    con, id = 1, x = format_doubles(1 / 3), y = "CAST(0.1234567 AS REAL)"
  )
  data <- as.data.frame(dplyr::collect(lazy))
  local_setting(con, "extra_float_digits", 0)
  for (term in rlang::exprs(x, x / 7, y)) {
    expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = deparse1(term))
  }
  expect_identical(DBI::dbGetQuery(con, "SHOW extra_float_digits")[[1]], "0")
})

test_that("DuckDB's default order changes no bin", {
  skip_if_not(get_engine() == "duckdb")
  set.seed(2)
  lazy <- copy_to_database(con, data.frame(x = c(NA, loss_shapes$clusters(1e4))))
  get_bins <- function() {
    bins <- query_bins(lazy, loss = x, risks = list(value_at_risk(0.9)), max_distinct = 200)
    bins[c("count", "high")]
  }
  expected <- get_bins()
  local_setting(con, "default_order", "'DESC'")
  local_setting(con, "default_null_order", "'NULLS FIRST'")
  expect_identical(get_bins(), expected)
})

test_that("DuckDB's default collation merges no text", {
  skip_if_not(get_engine() == "duckdb")
  data <- data.frame(id = 1:3, g = c("a", "A", "b"))
  lazy <- copy_to_database(con, data)
  local_setting(con, "default_collation", "'nocase'")
  terms <- rlang::exprs(
    g == "a", g %in% c("A", "B"), ifelse(id > 1, "a", "A") == "a", ifelse(id > 1, "a", NA) != "A",
    ifelse(id > 1, "a", "A") %in% c("a", "z")
  )
  for (term in terms) {
    expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = deparse1(term))
  }
  expect_identical(query_bins(lazy, loss = id > 0, group = ifelse(id > 1, "a", "A"))$count, c(1, 2))
})
