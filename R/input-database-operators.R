# SQL translations of the R functions that a term may use, which reproduce R's results. Each takes
# `engine` and then the R function's arguments as SQL values (see new_sql_value()).

# translate_node() catches this condition, and reports `reason` with the term.
abort_operand <- function(reason) rlang::abort(reason, class = "riskbound_untranslatable")

is_sql_text <- function(x) x$type %in% c("text", "factor")

is_integral <- function(x) x$type %in% c("integer", "logical")

as_number_sql <- function(x, engine) {
  switch(x$type,
    double = ,
    integer = x$sql,
    logical = cast_double(sprintf("CAST(%s AS INTEGER)", x$sql), engine),
    abort_operand(sprintf("It needs numbers, not %s.", x$type))
  )
}

as_boolean_sql <- function(x, engine) {
  if (x$type == "logical") x$sql else sprintf("(%s <> 0)", as_number_sql(x, engine))
}

# The value of the argument `name`, which must be a constant that satisfies `is_valid`.
get_constant_option <- function(x, name, is_valid) {
  if (is.null(x$constant) || !is_valid(x$constant)) {
    abort_operand(sprintf("This value of `%s` is not supported.", name))
  }
  x$constant
}

# An SQL value from `template`, whose placeholders are the operands in `...`, converted to doubles,
# and the constants {zero}, {one} and {inf}.
fill_numeric <- function(template, engine, ..., type = "double") {
  constants <- lapply(c(zero = 0, one = 1, inf = Inf), build_number_sql, engine)
  operands <- lapply(list(...), as_number_sql, engine)
  new_sql_value(do.call(fill_sql, c(sprintf("(%s)", template), operands, constants)), type)
}

# A logical SQL value from the arguments of sprintf().
new_predicate <- function(...) new_sql_value(sprintf(...), "logical")

nullify_nan <- function(x, engine) new_sql_value(nan_to_null(x$sql, engine), x$type)

get_common_type <- function(x, y) if (is_integral(x) && is_integral(y)) "integer" else "double"

# The value of `x operator y`, with range checks unless the operands make them unnecessary.
apply_operator <- function(x, operator, y, engine) {
  # Whether `operand` cannot cause overflow or underflow, whatever the other operand is.
  is_range_safe <- function(operand) {
    constant <- abs(as.double(if (!is_sql_text(operand)) operand$constant))
    is_small <- operand$type == "logical" || isTRUE(constant < max_binned_magnitude)
    if (operator %in% c("+", "-")) is_small else operand$type == "logical" || isTRUE(constant == 1)
  }
  operands <- lapply(list(x, y), as_number_sql, engine)
  sql <- if (is_range_safe(y) || (is_range_safe(x) && operator != "/")) {
    paste(operands[[1]], operator, operands[[2]])
  } else {
    build_arithmetic_sql(operands[[1]], operator, operands[[2]], engine)
  }
  new_sql_value(sql, "double")
}

raise_to_power <- function(x, y, engine) {
  sql <- build_power_sql(as_number_sql(x, engine), as_number_sql(y, engine), engine)
  new_sql_value(sql, "double")
}

new_arithmetic_translator <- function(operator) {
  function(engine, e1, e2 = NULL) {
    if (is.null(e2)) {
      return(translate_multiply(engine, as_sql_value(if (operator == "-") -1L else 1L, engine), e1))
    }
    type <- get_common_type(e1, e2)
    # R's integers have no negative zero, and adding 0 removes it.
    template <- paste("{result}", if (type == "integer") "+ {zero}")
    result <- apply_operator(e1, operator, e2, engine)
    nullify_nan(fill_numeric(template, engine, result = result, type = type), engine)
  }
}

translate_multiply <- new_arithmetic_translator("*")

translate_divide <- function(engine, e1, e2) {
  if (isTRUE(e2$constant != 0)) {
    quotient <- apply_operator(e1, "/", e2, engine)
    return(nullify_nan(fill_numeric("{x}", engine, x = quotient), engine))
  }
  template <- paste(
    "CASE WHEN {y} = 0 THEN {x} * CASE WHEN", fill_sql(engine$is_negative_zero, x = "{y}"),
    "THEN -{inf} ELSE {inf} END ELSE {quotient} END"
  )
  quotient <- apply_operator(e1, "/", fill_numeric("NULLIF({y}, 0)", engine, y = e2), engine)
  nullify_nan(fill_numeric(template, engine, x = e1, y = e2, quotient = quotient), engine)
}

# R's special cases come first, since engines raise errors on them or differ.
translate_power <- function(engine, e1, e2) {
  if (isTRUE(e2$constant == 2)) {
    return(fill_numeric("{square}", engine, square = apply_operator(e1, "*", e1, engine)))
  }
  fill_numeric(
    "CASE WHEN {x} = 1 OR {y} = 0 THEN {one}
      WHEN {x} = 0 THEN CASE WHEN {y} > 0 THEN {zero} WHEN {y} < 0 THEN {inf} END
      WHEN {x} < 0 AND (ABS({y}) = {inf} OR {y} <> {floor}) THEN NULL
      WHEN ABS({x}) = {inf} AND {y} < 0 THEN {zero} ELSE {power} END", engine,
    x = e1, y = e2, floor = translate_floor(engine, e2), power = raise_to_power(e1, e2, engine)
  )
}

# FLOOR() returns a 64-bit integer in SQLite and Spark. Doubles from 2^52 on are already integers.
translate_floor <- function(engine, x) {
  floored <- cast_double("FLOOR({x})", engine)
  template <- sprintf("CASE WHEN {x} <> 0 AND ABS({x}) < %.0f THEN %s ELSE {x} END", 2^52, floored)
  fill_numeric(template, engine, x = x)
}

translate_ceiling <- function(engine, x) {
  negate <- function(value) fill_numeric("-1 * {x}", engine, x = value)
  rounded <- negate(translate_floor(engine, negate(x)))
  if (is_integral(x)) fill_numeric("{x}", engine, x = x) else rounded
}

# Outside [min, max], exp() underflows or overflows, which is an error in some engines.
translate_exp <- function(engine, x) {
  fill_numeric(
    "CASE WHEN {x} < {min} THEN {zero} WHEN {x} > {max} THEN {inf} ELSE EXP({x}) END", engine,
    x = x, min = as_sql_value(-745.1332191019411, engine),
    max = as_sql_value(709.782712893384, engine)
  )
}

translate_log <- function(engine, x, base = NULL) {
  natural <- fill_numeric(
    sprintf("CASE WHEN {x} > 0 THEN %s({x}) WHEN {x} = 0 THEN -{inf} END", engine$log),
    engine, x = x
  )
  if (is.null(base)) {
    return(natural)
  }
  radix <- get_constant_option(base, "base", function(base) is_number(base) && base > 0)
  ratio <- translate_divide(engine, natural, as_sql_value(log(radix), engine))
  if (!radix %in% c(2, 10)) {
    return(ratio)
  }
  # In bases 2 and 10, R's logarithm of an integer power is exact.
  exponent <- fill_numeric("ROUND({ratio})", engine, ratio = ratio)
  fill_numeric(
    "CASE WHEN ABS({ratio}) = {inf} THEN {ratio}
      WHEN {x} = {power} THEN {exponent} ELSE {ratio} END",
    engine, x = x, ratio = ratio, exponent = exponent,
    power = raise_to_power(base, exponent, engine)
  )
}

new_comparison_translator <- function(operator) {
  function(engine, e1, e2) {
    # The order of text depends on the locale, so it is only tested for equality.
    if (is_sql_text(e1) && is_sql_text(e2) && operator %in% c("=", "<>")) {
      return(new_predicate("(%s %s %s)", e1$sql, operator, e2$sql))
    }
    fill_numeric(paste("{x}", operator, "{y}"), engine, x = e1, y = e2, type = "logical")
  }
}

new_boolean_translator <- function(operator) {
  function(engine, x, y) {
    new_predicate("(%s %s %s)", as_boolean_sql(x, engine), operator, as_boolean_sql(y, engine))
  }
}

translate_in <- function(engine, x, table) {
  # %in% distinguishes NA from NaN, and SQL cannot.
  set <- get_constant_option(table, "table", function(set) length(set) > 0 && !anyNA(set))
  members <- lapply(set, as_sql_value, engine)
  to_sql <- function(value) {
    if (is_sql_text(x) && is.character(set)) value$sql else as_number_sql(value, engine)
  }
  new_predicate("COALESCE(%s IN (%s), 1 = 0)", to_sql(x), join_sql(vapply(members, to_sql, "")))
}

new_extremum_translator <- function(operator) {
  function(engine, ...) {
    values <- list(...)
    na_rm <- values[["na.rm"]]
    removes_na <- !is.null(na_rm) && get_constant_option(na_rm, "na.rm", rlang::is_bool)
    values[["na.rm"]] <- NULL
    fallback <- if (removes_na) "ELSE COALESCE({x}, {y})" else "WHEN {y} IS NOT NULL THEN {x}"
    template <- paste("CASE WHEN {y}", operator, "{x} THEN {y}", fallback, "END")
    Reduce(function(x, y) {
      fill_numeric(template, engine, x = x, y = y, type = get_common_type(x, y))
    }, values)
  }
}

translate_ifelse <- function(engine, test, yes, no) {
  if (!is.null(test$constant)) {
    abort_operand("Its test must use a column, or R returns a single value.")
  }
  branches <- list(yes, no)
  typed_branches <- Filter(function(branch) !identical(branch$constant, NA), branches)
  types <- vapply(typed_branches, `[[`, "", "type")
  type <- if (all(types == "logical")) {
    "logical"
  } else if (all(types == "text")) {
    "text"
  } else {
    get_common_type(yes, no)
  }
  sql <- vapply(branches, function(branch) {
    if (identical(branch$constant, NA) && type == "text") {
      return(build_text_sql(NA, engine))
    }
    if (type %in% c("logical", "text")) branch$sql else as_number_sql(branch, engine)
  }, "")
  new_sql_value(sprintf(
    "(CASE CAST(%s AS INTEGER) WHEN 1 THEN %s WHEN 0 THEN %s END)",
    as_boolean_sql(test, engine), sql[[1]], sql[[2]]
  ), type)
}

translate_as_integer <- function(engine, x) {
  fill_numeric(
    "CASE WHEN {size} <= {max} THEN SIGN({x}) * {size} + {zero} END", engine,
    x = x, size = translate_floor(engine, fill_numeric("ABS({x})", engine, x = x)),
    max = as_sql_value(.Machine$integer.max, engine), type = "integer"
  )
}

new_template_translator <- function(template, type = "double") {
  function(engine, x) fill_numeric(template, engine, x = x, type = type)
}

sql_operators <- list(
  `(` = function(engine, x) x,
  I = function(engine, x) x,
  `+` = new_arithmetic_translator("+"),
  `-` = new_arithmetic_translator("-"),
  `*` = translate_multiply,
  `/` = translate_divide,
  `^` = translate_power,
  `==` = new_comparison_translator("="),
  `!=` = new_comparison_translator("<>"),
  `<` = new_comparison_translator("<"),
  `<=` = new_comparison_translator("<="),
  `>` = new_comparison_translator(">"),
  `>=` = new_comparison_translator(">="),
  `&` = new_boolean_translator("AND"),
  `|` = new_boolean_translator("OR"),
  xor = new_boolean_translator("<>"),
  `!` = function(engine, x) new_predicate("(NOT %s)", as_boolean_sql(x, engine)),
  `%in%` = translate_in,
  abs = function(engine, x) {
    # SQLite's ABS() keeps a negative zero.
    fill_numeric("ABS({x}) + {zero}", engine, x = x, type = get_common_type(x, x))
  },
  sqrt = new_template_translator("CASE WHEN {x} >= 0 THEN SQRT({x}) END"),
  exp = translate_exp,
  log = translate_log,
  log2 = function(engine, x) translate_log(engine, x, as_sql_value(2, engine)),
  log10 = function(engine, x) translate_log(engine, x, as_sql_value(10, engine)),
  floor = translate_floor,
  ceiling = translate_ceiling,
  pmin = new_extremum_translator("<"),
  pmax = new_extremum_translator(">"),
  ifelse = translate_ifelse,
  is.na = function(engine, x) new_predicate("(%s IS NULL)", x$sql),
  is.finite = new_template_translator("COALESCE(ABS({x}) < {inf}, 1 = 0)", "logical"),
  as.numeric = new_template_translator("{x}"),
  as.double = new_template_translator("{x}"),
  as.integer = translate_as_integer,
  as.logical = function(engine, x) new_sql_value(as_boolean_sql(x, engine), "logical")
)
