# The properties that differ between the tested engines, with their defaults. fill_sql() replaces
# {x} in a template.
default_engine <- list(
  # Type names.
  double = "DOUBLE", text = "TEXT",
  # The name of the type of {x}, and whether a zero {x} is negative.
  type_of = "TYPEOF({x})", is_negative_zero = "ATAN2({x}, -1) < 0",
  # The natural logarithm, and the function that removes given characters from both ends of text.
  log = "LN", trim = "TRIM",
  # Whether columns, not only values, have types, and whether doubles include NaN.
  has_column_types = TRUE, has_nan = TRUE,
  # Whether overflow and underflow are errors in arithmetic and casts, and in POWER().
  raises_range_errors = FALSE, raises_power_errors = FALSE,
  # The R function that materialises a lazy table.
  persist_function = "dplyr::compute"
)

# Each engine also has its connection's `class`, and `exact_text`, which makes {x} compare bytewise
# under any collation. The other properties are optional:
#   infinity                 the literal, if 'Infinity' cannot be cast to a double
#   wide_integer             a BIGINT {x} whose sum cannot overflow; absent if sums are sequential
#   has_session_settings     see read_session_settings()
#   has_inexact_decimal_cast see build_wide_decimal_sql()
#   has_variable_scale       whether equal values of a `numeric` column can differ in trailing zeros
#   interpolates_strings     whether backslashes and ${...} are special within quotes
#   inlines_subqueries       see evaluate_once()
#   underestimates_ctes      see build_split_ctes()
#   merges_on_sorted_keys    see build_join_condition()
engines <- list(
  sqlite = list(
    class = "SQLiteConnection", double = "REAL", exact_text = "({x} COLLATE BINARY)", log = "LOG",
    infinity = "9e999", has_column_types = FALSE, has_nan = FALSE, raises_power_errors = TRUE,
    inlines_subqueries = TRUE, underestimates_ctes = TRUE
  ),
  duckdb = list(
    class = "duckdb_connection", text = "VARCHAR", exact_text = "(CAST({x} AS VARCHAR) COLLATE C)",
    is_negative_zero = "SIGNBIT({x})", wide_integer = "{x}", has_inexact_decimal_cast = TRUE
  ),
  postgres = list(
    class = "PqConnection", double = "DOUBLE PRECISION", trim = "BTRIM", wide_integer = "{x}",
    # COALESCE() resolves a domain to its base type, which is the type that R receives.
    type_of = "CAST(PG_TYPEOF(COALESCE({x}, NULL)) AS TEXT)",
    # Unlike a cast, CONCAT() keeps the padding that R receives.
    exact_text = "(CASE WHEN {x} IS NOT NULL THEN CONCAT({x}) END COLLATE \"C\")",
    raises_range_errors = TRUE, raises_power_errors = TRUE, has_session_settings = TRUE,
    has_variable_scale = TRUE, merges_on_sorted_keys = TRUE
  ),
  spark = list(
    class = "spark_connection", text = "STRING", exact_text = "CAST(CAST({x} AS BINARY) AS STRING)",
    is_negative_zero = "CAST({x} AS STRING) LIKE '-%'", trim = "BTRIM", interpolates_strings = TRUE,
    # compute() creates a view, whose random numbers each query draws again.
    wide_integer = "CAST({x} AS DECIMAL(20, 0))", persist_function = "sparklyr::sdf_persist"
  )
)

# The engine properties of the lazy table `data`, with its connection `con`, its session settings
# and the error context `call`.
get_table_engine <- function(data, call) {
  con <- dbplyr::remote_con(data)
  # RPostgres reaches Redshift through a subclass.
  engine <- Find(function(engine) inherits(con, engine$class), engines)
  if (is.null(engine) || inherits(con, "RedshiftConnection")) {
    abort_input(c(
      "{.arg data} is on an untested back end, {.cls {class(con)[[1]]}}.",
      i = "Tables are read through RSQLite, duckdb, RPostgres and sparklyr.",
      i = "Elsewhere, pass {.code dplyr::collect(data)}. For a large table, collect
           {.code dplyr::ungroup(dplyr::count(data, ..., name = \"row_count\"))} and add
           {.code counts = row_count}, where {.code ...} is every column that the formula and
           {.arg id} use. If the table has counts already, give them to {.fn dplyr::count} as
           {.arg wt}."
    ), call)
  }
  engine <- c(utils::modifyList(default_engine, engine), list(con = con, call = call))
  c(engine, read_session_settings(engine))
}

# PostgreSQL's settings. `is_unicode` says whether text can hold any character. `rounding_digits` is
# `extra_float_digits` if that setting rounds the doubles that R receives, and otherwise NULL.
read_session_settings <- function(engine) {
  if (!isTRUE(engine$has_session_settings)) {
    return(list(is_unicode = TRUE))
  }
  settings <- run_query(
    "SELECT CURRENT_SETTING('server_encoding') AS encoding,
      CAST(CURRENT_SETTING('extra_float_digits') AS INTEGER) AS digits", engine
  )
  list(
    is_unicode = settings$encoding == "UTF8",
    rounding_digits = if (settings$digits < 1) settings$digits
  )
}

# Evaluates `request`, and rethrows any error as an input error.
rethrow_database_error <- function(request, call) {
  withCallingHandlers(request, error = function(error) {
    abort_input(
      c("The database could not summarise {.arg data}.", x = "{conditionMessage(error)}"), call
    )
  })
}

run_query <- function(sql, engine) {
  if (!is.null(engine$rounding_digits)) {
    set_float_digits <- function(digits) {
      DBI::dbExecute(engine$con, sprintf("SET extra_float_digits = %d", digits))
    }
    rethrow_database_error(set_float_digits(3L), engine$call)
    # This fails only in an aborted transaction, whose rollback restores the setting.
    on.exit(try(set_float_digits(engine$rounding_digits), silent = TRUE))
  }
  rethrow_database_error(DBI::dbGetQuery(engine$con, sql), engine$call)
}

join_sql <- function(...) paste(c(...), collapse = ", ")

# Replaces each {name} in `template` with the argument of that name. It makes one pass, so braces in
# the arguments are not expanded.
fill_sql <- function(template, ...) {
  placeholders <- gregexpr("[{][a-z_]+[}]", template)
  names <- gsub("[{}]", "", regmatches(template, placeholders)[[1]])
  regmatches(template, placeholders) <- list(vapply(names, function(name) list(...)[[name]], ""))
  template
}

cast_double <- function(sql, engine) sprintf("CAST(%s AS %s)", sql, engine$double)

cast_text <- function(sql, engine) sprintf("CAST(%s AS %s)", sql, engine$text)

# An engine without NaN already returns NULL for it. In the others, NaN equals itself.
nan_to_null <- function(sql, engine) {
  if (engine$has_nan) sprintf("NULLIF(%s, %s)", sql, cast_double("'NaN'", engine)) else sql
}

# Adds an optimisation fence to the subquery `select`, so that the engine does not recompute its
# columns at each use. In PostgreSQL a fence prevents a parallel scan, so it is added only where
# range checks already prevent one.
evaluate_once <- function(select, engine) {
  if (isTRUE(engine$inlines_subqueries)) {
    paste(select, "LIMIT -1 OFFSET 0")
  } else if (engine$raises_range_errors && has_range_checks(select)) {
    paste(select, "OFFSET 0")
  } else {
    select
  }
}

# Doubles represent every integer below this exactly.
exact_integer_limit <- 2^53

# The exponent of the largest power of two that a signed 64-bit integer holds.
max_shift_bits <- 62

# The exact SQL of the double `x`. SQLite can misparse the last bit of a decimal literal, so `x` is
# written as an integer times or over powers of two, which every engine evaluates exactly.
build_number_sql <- function(x, engine) {
  if (is.na(x)) {
    return(cast_double("NULL", engine))
  }
  if (x < 0 || 1 / x < 0) {
    return(sprintf("(-1 * %s)", build_number_sql(-x, engine)))
  }
  if (x == Inf) {
    return(engine$infinity %||% cast_double("'Infinity'", engine))
  }
  operator <- if (x < exact_integer_limit) " / " else " * "
  shift <- 0
  while (x != floor(x) || x >= exact_integer_limit) {
    x <- if (x < exact_integer_limit) x * 2 else x / 2
    shift <- shift + 1
  }
  shifts <- c(rep(max_shift_bits, shift %/% max_shift_bits), shift %% max_shift_bits)
  factors <- cast_double(sprintf("%.0f", c(x, 2^shifts[shifts > 0])), engine)
  sprintf("(%s)", paste(factors, collapse = operator))
}

build_text_sql <- function(x, engine) {
  if (is.na(x)) {
    return(cast_text("NULL", engine))
  }
  # A hexadecimal literal has no special characters.
  if (isTRUE(engine$interpolates_strings)) {
    return(sprintf("CAST(X'%s' AS STRING)", paste(charToRaw(enc2utf8(x)), collapse = "")))
  }
  as.character(DBI::dbQuoteString(engine$con, enc2utf8(x)))
}
