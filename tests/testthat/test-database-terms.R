con <- local_database()

test_that("unusable terms are rejected", {
  data <- data.frame(x = 1:2, text = c("1", "b"), part = c(1, 0.5), less = c(1, -1), gap = c(1, NA))
  lazy <- copy_to_database(con, data)
  expect_rejected <- function(pattern, ...) {
    expect_error(query_bins(lazy, ...), pattern, class = "riskbound_error")
  }
  expect_rejected("importance weights", loss = x, counts = part)
  expect_rejected("whole numbers", loss = x, counts = less)
  expect_rejected("whole numbers", loss = x, counts = gap)
  expect_rejected("whole numbers", loss = x, counts = text)
  expect_rejected("whole numbers", loss = x, counts = ifelse(x > 1, "1", "2"))
  expect_rejected("numeric or logical", loss = text)
  expect_rejected("numeric or logical", loss = ifelse(x > 1, "slow", "fast"))
  expect_rejected("no column", loss = absent)
  expect_rejected("no column", loss = log(t))
  expect_rejected("no column", loss = x, group = `{absent}`)
  expect_rejected("could not find function", loss = no_such_function(x))

  skip_if(get_engine() == "sqlite", "SQLite stores dates as numbers")
  lazy <- copy_to_database(con, data.frame(day = as.Date("2020-01-01")))
  expect_rejected("numeric or logical", loss = day)
})

test_that("terms mean what they do in R", {
  data <- data.frame(t = c(1L, 2L, 4L), code = c(200L, 429L, 200L), size = c(10L, 9L, 10L))
  data$failed <- data$code != 200
  lazy <- copy_to_database(con, data)
  limit <- 1

  expect_equal(query_bins(lazy, loss = log(t))$low, log(data$t))
  expect_identical(query_bins(lazy, loss = t / size)$low, sort(data$t / data$size))
  expect_identical(query_bins(lazy, loss = ifelse(code == 429, Inf, t))$low, c(1, 4, Inf))
  expect_identical(query_bins(lazy, loss = ifelse(code == 429, -Inf, t))$low, c(-Inf, 1, 4))

  slow <- query_bins(lazy, loss = I(t > limit), predictor = factor(size), group = code == 200)
  expect_true(attr(slow, "logical"))
  expect_identical(slow$low, c(1, 0, 1))
  expect_identical(slow$predictor, factor(c(9, 10, 10)))
  expect_identical(slow$group, c(FALSE, TRUE, TRUE))

  failed <- query_bins(lazy, loss = failed, predictor = factor(size, levels = c(10, 9)))
  expect_identical(failed$low, c(0, 1))
  expect_identical(attr(failed, "logical"), get_engine() != "sqlite")
})

test_that("columns may have any name, and the table may be any lazy query", {
  data <- data.frame(c(3, 1, 2), c("a", "b", "b"), 7:9, 1:3)
  names(data) <- c("the loss; 100%s --", "term_loss", "select", "x")
  lazy <- dplyr::arrange(copy_to_database(con, data), x)
  expect_silent(
    bins <- query_bins(lazy, loss = `the loss; 100%s --`, predictor = term_loss, counts = select)
  )
  expect_identical(bins$predictor, c("a", "b", "b"))
  expect_identical(bins$count, c(7, 8, 9))
  expect_identical(query_bins(head(dplyr::arrange(lazy, desc(x)), 2), loss = x)$low, c(2, 3))
})

test_that("terms keep their meaning in R at zeros and missing values", {
  data <- data.frame(a = c(1:97, 5, 0, NA) / 100, b = c(rep(2L, 97), 0L, 0L, 1L))
  lazy <- copy_to_database(con, data)
  for (formula in c(a / b ~ 1, 1 / b / 2 ~ 1, -log(a) ~ 1, pmax(a, 0.5) ~ 1, pmin(a + 1, b) ~ 1)) {
    get_cdf <- function(d) as.data.frame(cdf_bound(formula, data = d, missing = "drop"))
    expect_equal(get_cdf(lazy), get_cdf(data))
  }
  expect_error(cdf_bound(a %% 2 ~ 1, data = lazy), "mutate", class = "riskbound_error")
})

test_that("SQLite's collations and mixed types do not merge labels", {
  skip_if_not(get_engine() == "sqlite")
  DBI::dbExecute(con, "CREATE TABLE odd (x REAL, cased TEXT COLLATE NOCASE, mixed)")
  DBI::dbExecute(con, "INSERT INTO odd VALUES (1, 'a', 1), (1, 'A', 'u'), (2, 'a', 'v')")
  odd <- dplyr::tbl(con, "odd")
  expect_identical(sort(tabulate_bounds(x ~ factor(cased), cvar(0.5), data = odd)$n), c(1, 2))
  expect_error(risk_bound(x ~ mixed, cvar(0.5), data = odd), "mixed", class = "riskbound_error")
})

test_that("every engine reads a constant back exactly", {
  set.seed(1)
  x <- c(2 / 3, 0.1, 5e-324, .Machine$double.xmax, 2^53, -Inf, 0)
  x <- c(x, rnorm(80) * 10^runif(80, -300, 300))
  engine <- get_table_engine(copy_to_database(con, data.frame(x = 1)), NULL)
  fields <- paste(vapply(x, build_number_sql, "", engine), "AS", paste0("v", seq_along(x)))
  expect_identical(unname(unlist(run_query(paste("SELECT", join_sql(fields)), engine))), x)
})

test_that("constants and arguments are resolved as in R", {
  data <- data.frame(id = 1:4, s = 0:3 / 3, ok = c(TRUE, FALSE, TRUE, NA), k = c(1, 8, 1000, 1e15))
  data$text <- c("it's", "back\\slash", "${x} {y} %s ?", "<previous>")
  lazy <- copy_to_database(con, data)
  threshold <- 2 / 3
  w <- c(0.1, 0.7)
  config <- list(s = 1 / 3)
  terms <- rlang::exprs(
    s >= threshold, s > 1 / 3, s * w[2], s == config$s, 1 - ok, base::abs(-s),
    ifelse(no = 1, s > 0, 2),
    floor(log10(k)), floor(log(base = 2, x = k)), pmin(ok, 0.5, na.rm = TRUE), s %in% (1:2 / 3),
    text %in% data$text[2:4], text == "it's", xor(ok, s), as.integer(-s * 5), as.logical(s)
  )
  for (term in terms) {
    expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = deparse1(term))
  }
  s <- 2
  expect_identical(evaluate_sql(lazy, str2lang(".data$s * .env$s")), data$s * 2)
})

test_that("terms with no exact translation are rejected", {
  lazy <- copy_to_database(con, data.frame(x = c(0.5, 2), text = c("a", "b")))
  w <- c(1, 2)
  sqrt <- function(x) x
  terms <- rlang::exprs(
    min(x, 0.5), dplyr::lag(x), cut(x, c(-Inf, 0, Inf)), round(x), x - mean(x), x * w, sqrt(x),
    text < "b", text == 1, as.numeric(text), x %in% c(1, NA), 2 %in% x, ifelse(TRUE, x, 0),
    log(x, x), abs(x, 2), x > as.Date("2020-01-01"), get("x"), x[1], x > 0 && x < 1, factor(x)
  )
  for (term in terms) {
    expect_error(query_bins(lazy, loss = !!term), "mutate", class = "riskbound_error")
    expect_error(query_bins(lazy, loss = x, counts = !!term), "mutate", class = "riskbound_error")
  }
  for (term in rlang::exprs(paste(text, w), paste(text, collapse = ""), factor(x, labels = text))) {
    expect_error(query_bins(lazy, loss = x, group = !!term), "mutate", class = "riskbound_error")
  }
})

test_that("text among SQLite's numbers is rejected wherever it is used", {
  skip_if_not(get_engine() == "sqlite")
  lazy <- create_literal_table(
    con, id = 1:3, ms = c("250", "'timeout'", "''"), day = "'2020-01-01'"
  )
  for (term in rlang::exprs(ms, ms / 1000, as.numeric(ms), ms > 100, is.na(ms), day - day)) {
    expect_error(evaluate_sql(lazy, term), "text", class = "riskbound_error")
  }
})

test_that("long integers stay distinct as labels, and are rejected as numbers", {
  ids <- c("-9007199254740993", "7", "1234567890123456789", "1234567890123456790")
  lazy <- create_literal_table(
    con, id = 1:4, long = ids, short = sprintf("CAST(%d AS BIGINT)", 11:8)
  )
  expect_identical(query_bins(lazy, loss = id, group = long)$group, factor(ids, ids))
  expect_identical(query_bins(lazy, loss = id, group = short)$group, 8:11)
  expect_identical(evaluate_sql(lazy, quote(short / 2)), 11:8 / 2)
  for (term in rlang::exprs(long, long - long, long == 7)) {
    expect_error(evaluate_sql(lazy, term), "2\\^53", class = "riskbound_error")
  }
})

test_that("singles and decimals have the values that R receives", {
  lazy <- create_literal_table(con,
    id = 1:2, single = sprintf("CAST(%s AS REAL)", c(0.1, 0.7)),
    fixed = sprintf("CAST(%s AS DECIMAL(10, 3))", c(0.1, 0.7))
  )
  data <- as.data.frame(dplyr::collect(lazy))
  for (term in rlang::exprs(single, single > 0.1, fixed, fixed >= 0.7)) {
    expect_identical(evaluate_sql(lazy, term), evaluate_r(data, term), label = deparse1(term))
  }
  expect_identical(query_bins(lazy, loss = id, group = fixed)$group, data$fixed)
})

test_that("a collation merges neither labels nor comparisons", {
  if (get_engine() == "postgres") DBI::dbExecute(con, "CREATE EXTENSION IF NOT EXISTS citext")
  caseless <- switch(get_engine(),
    postgres = "CAST('%s' AS citext)", spark = "'%s' COLLATE UTF8_LCASE", "'%s' COLLATE NOCASE"
  )
  lazy <- create_literal_table(con, id = 1:3, x = 1, plain = c("'a'", "'A'", "'a'"))
  lazy <- dplyr::mutate(lazy, name = !!dbplyr::sql(sub("'%s'", "plain", caseless, fixed = TRUE)))
  bins <- query_bins(lazy, loss = x, group = name)
  expect_identical(bins$group, c("A", "a"))
  expect_identical(bins$count, c(1, 2))
  expect_identical(evaluate_sql(lazy, quote(name == "a")), c(TRUE, FALSE, TRUE))
  expect_identical(evaluate_sql(lazy, quote(name %in% "A")), c(FALSE, TRUE, FALSE))
})

test_that("bytes are not labels", {
  bytes <- switch(get_engine(), postgres = "CAST('a' AS BYTEA)", duckdb = "ENCODE('a')", "X'61'")
  lazy <- create_literal_table(con, x = 1, g = bytes)
  expect_error(query_bins(lazy, loss = x, group = g), "must hold labels", class = "riskbound_error")
})

test_that("R evaluates label terms on their operands", {
  data <- data.frame(x = 1:6 / 7, a = c("u", "v", NA), b = c(1e5, 1 / 3), k = c(100000L, 2L))
  lazy <- copy_to_database(con, data)
  formulas <- c(
    x ~ paste(a, b), x ~ paste0(k + 0L, "-", x > 0.5), x ~ factor(k, labels = c("few", "many")),
    x ~ interaction(b, k, drop = TRUE), x ~ ifelse(x > 0.5, "high", "low") | as.character(k)
  )
  for (formula in formulas) {
    get_bound <- function(d) as.data.frame(risk_bound(formula, cvar(0.5), data = d, support = 0:1))
    expect_equal(get_bound(lazy), get_bound(data), label = deparse1(formula))
  }

  lazy <- copy_to_database(
    con, data.frame(x = c(1 + 1:100 / 1e4, 2, 5 + 1e-9, 2, 5), a = c("u", NA))
  )
  expect_error(query_bins(lazy, loss = x, group = paste(a), max_distinct = 5), "missing values")
})
