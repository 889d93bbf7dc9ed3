# The columns of a lazy table, as typed values.

# An SQL expression with the `type` that R would give it: "double", "integer", "logical", "text", or
# the class of a column that can only be a label. Numbers are doubles in SQL, and never NaN.
# `checks` are SQL conditions that identify invalid rows, named by their error messages.
new_sql_value <- function(sql, type, checks = NULL, ...) {
  list(sql = sql, type = type, checks = checks, ...)
}

collect_checks <- function(values) unlist(unname(lapply(values, `[[`, "checks")))

# Patterns for the names of numeric types that a double may not represent exactly, and of decimals.
wide_type_pattern <- "^(u?bigint|u?hugeint|bignum|varint|decimal|numeric)"
decimal_type_pattern <- "^(decimal|numeric)"

# Returns the table's SQL as `from`, and the SQL value of each of `columns` as `values`. The columns
# get aliases, so that no other SQL contains a user-defined name.
select_columns <- function(data, columns, engine) {
  aliases <- paste0("column_", seq_along(columns))
  from <- build_table_sql(data, columns, aliases, engine)
  query_types <- if (engine$has_column_types) query_column_types else query_value_types
  types <- query_types(from, aliases, engine)
  values <- Map(new_column_value, columns, aliases, types$prototypes, types$names, list(engine))
  list(from = from, values = values)
}

# Returns the columns' R `prototypes` and SQL type `names`. The outer join yields one row of NULLs
# without reading the table.
query_column_types <- function(from, aliases, engine) {
  types <- vapply(aliases, function(alias) fill_sql(engine$type_of, x = alias), "")
  row <- run_query(sprintf(
    "SELECT %s FROM (SELECT 1 AS one) o LEFT JOIN (SELECT * FROM %s WHERE 0 = 1) e ON 1 = 1",
    join_sql(aliases, sprintf("%s AS type_%s", types, aliases)), from
  ), engine)
  list(prototypes = as.list(row)[aliases], names = tolower(unlist(row[paste0("type_", aliases)])))
}

# The same for an engine whose columns are untyped: a column takes the type of its first non-NULL
# value.
query_value_types <- function(from, aliases, engine) {
  first <- sprintf("(SELECT TYPEOF(%1$s) FROM %2$s WHERE %1$s IS NOT NULL LIMIT 1)", aliases, from)
  names <- as.character(unlist(run_query(paste("SELECT", join_sql(first)), engine)))
  declared <- run_query(paste("SELECT * FROM", from, "WHERE 0 = 1"), engine)
  prototypes <- Map(function(prototype, name) {
    if (is.object(prototype) && !is.numeric(prototype)) {
      return(prototype)
    }
    if (is.na(name)) {
      return(if (is.character(prototype)) character() else double())
    }
    switch(name, text = character(), blob = raw(), integer = integer(), double())
  }, declared, names)
  list(prototypes = prototypes, names = ifelse(names %in% "integer", "bigint", ""))
}

# For an engine whose columns are untyped, a row check that rejects values of `other_types`.
build_type_check <- function(name, alias, other_types, engine) {
  if (!engine$has_column_types) {
    message <- sprintf("Column `%s` has mixed types: it holds both text and numbers.", name)
    rlang::set_names(sprintf("TYPEOF(%s) IN (%s, 'blob')", alias, other_types), message)
  }
}

# The SQL value of a column. `label` is the SQL to group by when it is a label, with the row checks
# `label_checks`, and `is_digits` says that `label` is a number's exact text.
new_column_value <- function(name, alias, prototype, type_name, engine) {
  # sparklyr does not know Spark's strings with a collation.
  if (is.character(prototype) || is.factor(prototype) || startsWith(type_name, "string")) {
    sql <- fill_sql(engine$exact_text, x = alias)
    checks <- build_type_check(name, alias, "'integer', 'real'", engine)
    label <- if (is.factor(prototype)) alias else sql
    type <- if (is.factor(prototype)) "factor" else "text"
    return(new_sql_value(sql, type, checks, label = label, label_checks = checks))
  }
  if (type_name == "boolean") {
    return(new_sql_value(alias, "logical", label = alias))
  }
  if (!is.numeric(prototype)) {
    type <- if (is.logical(prototype)) type_name else class(prototype)[[1]]
    label <- if (is.atomic(prototype) && !is.raw(prototype)) alias
    return(new_sql_value(alias, type, label = label))
  }
  new_numeric_column(name, alias, prototype, type_name, engine)
}

new_numeric_column <- function(name, alias, prototype, type_name, engine) {
  type_check <- build_type_check(name, alias, "'text'", engine)
  sql <- build_double_sql(alias, type_name, engine)
  is_wide <- grepl(wide_type_pattern, type_name)
  is_integer <- is.integer(prototype) || inherits(prototype, "integer64")
  sql <- if (is_integer) sql else nan_to_null(sql, engine)
  infinity <- build_number_sql(Inf, engine)
  # Drivers send a decimal as a double, so rounding one is what collect() does.
  range_check <- if (is_wide && !grepl(decimal_type_pattern, type_name)) {
    rlang::set_names(
      sprintf("ABS(%1$s) >= %2$.0f AND ABS(%1$s) < %3$s", sql, exact_integer_limit, infinity),
      sprintf("Column `%s` holds integers from 2^53 on, which a double cannot hold exactly.", name)
    )
  }
  # Drivers may round long integers.
  label <- if (is_wide) build_digits_sql(alias, type_name, engine) else alias
  new_sql_value(
    sql, if (is_integer) "integer" else "double", c(type_check, range_check),
    label = label, label_checks = type_check, is_digits = is_wide
  )
}

# The double that the driver would send to R.
build_double_sql <- function(alias, type_name, engine) {
  if (type_name == "real") {
    # For a single-precision value, PostgreSQL sends its shortest decimal, which is a different
    # number.
    cast_double(cast_text(alias, engine), engine)
  } else if (engine$raises_range_errors && type_name == "numeric") {
    # The cast is an error for a value that rounds to an infinity or to zero.
    fill_sql(
      "CASE WHEN ABS({x}) >= 1.797693134862315807e308 THEN {sign} * {inf}
        WHEN ABS({x}) < 2.470328229206232721e-324 THEN {sign} * 0 ELSE {double} END",
      x = alias, sign = cast_double(sprintf("SIGN(%s)", alias), engine),
      inf = build_number_sql(Inf, engine), double = cast_double(alias, engine)
    )
  } else if (isTRUE(engine$has_inexact_decimal_cast) && grepl(decimal_type_pattern, type_name)) {
    build_wide_decimal_sql(alias, type_name, engine)
  } else {
    cast_double(alias, engine)
  }
}

# DuckDB's driver divides a decimal's unscaled integer by a power of ten. Its cast does so only up
# to 15 digits; above that it adds the integer and fractional parts, so that `x >= 1.36` is false
# for 1.36.
build_wide_decimal_sql <- function(alias, type_name, engine) {
  digits <- as.integer(regmatches(type_name, gregexpr("[0-9]+", type_name))[[1]])
  precision <- digits[[1]]
  scale <- digits[[2]]
  if (precision <= 15 || scale == 0) {
    return(cast_double(alias, engine))
  }
  unscaled <- sprintf(
    "CAST(REPLACE(%s, '.', '') AS %s)", cast_text(alias, engine),
    if (precision <= 18) "BIGINT" else "HUGEINT"
  )
  sprintf("(%s / POWER(10, %d))", cast_double(unscaled, engine), scale)
}

# A number's exact text, which is the same for equal numbers such as 1 and 1.0.
build_digits_sql <- function(alias, type_name, engine) {
  if (!engine$has_column_types) {
    # A cast to text would round a fraction among the integers.
    fill_sql(
      "CASE WHEN TYPEOF({x}) = 'real' AND {x} <> CAST({x} AS INTEGER) THEN PRINTF('%!.17g', {x})
        ELSE CAST(CAST({x} AS INTEGER) AS TEXT) END",
      x = alias
    )
  } else if (isTRUE(engine$has_variable_scale) && type_name == "numeric") {
    cast_text(sprintf("TRIM_SCALE(%s)", alias), engine)
  } else {
    cast_text(alias, engine)
  }
}
