# Arithmetic that overflows to an infinity and underflows to zero, as R's does. PostgreSQL raises an
# error in both cases, so there each operation first tests the range of its result. The other
# engines take the plain operation.

# Evaluates the SQL operands in `...` once, as columns that `template` refers to by name. Repeating
# their SQL would make a term's size exponential in its depth.
bind_operands <- function(template, engine, ...) {
  operands <- c(...)
  powers <- c(
    inf = Inf, zero = 0, small = 2^-128, large = 2^128,
    # The overflow and underflow thresholds, 2^1024 and 2^-1075, times `small` and `large`.
    overflow = 2^896, underflow = 2^-947, half_overflow = 2^1023
  )
  constants <- as.list(cast_double(sprintf("'%.17g'", powers), engine))
  sprintf(
    "(SELECT %s FROM (SELECT %s OFFSET 0) operands)",
    do.call(fill_sql, c(template, rlang::set_names(constants, names(powers)))),
    join_sql(paste(operands, "AS", names(operands)))
  )
}

# `x` and `y` are the SQL of doubles, and `y` is not zero if `operator` is "/".
build_arithmetic_sql <- function(x, operator, y, engine) {
  if (!engine$raises_range_errors) {
    return(paste(x, operator, y))
  }
  template <- if (operator %in% c("+", "-")) {
    # A sum cannot underflow, and overflows only if both operands are large.
    "CASE WHEN ABS(a) < 1e290 OR ABS(b) < 1e290 THEN a <op> b
      WHEN ABS(a / 2 <op> b / 2) >= {half_overflow} THEN (a / 2 <op> b / 2) * {inf}
      ELSE a <op> b END"
  } else {
    # <log> approximates the logarithm of the result. Near the overflow or underflow threshold, the
    # rescaled result gives an exact test.
    "CASE WHEN ABS(a) BETWEEN 1e-150 AND 1e150 AND ABS(b) BETWEEN 1e-150 AND 1e150 THEN a <op> b
      WHEN a = 0 OR b = 0 OR ABS(a) = {inf} OR ABS(b) = {inf} THEN a <op> b
      WHEN <log> > 720 THEN SIGN(a) * SIGN(b) * {inf}
      WHEN <log> < -760 THEN SIGN(a) * SIGN(b) * {zero}
      WHEN CASE WHEN <log> > 700 THEN ABS(a * {small} <op> b) >= {overflow} END
        THEN SIGN(a) * SIGN(b) * {inf}
      WHEN CASE WHEN <log> < -700 THEN ABS(a * {large} <op> b) <= {underflow} END
        THEN SIGN(a) * SIGN(b) * {zero}
      ELSE a <op> b END"
  }
  magnitude <- paste("LN(ABS(a))", if (operator == "/") "-" else "+", "LN(ABS(b))")
  template <- gsub("<log>", magnitude, gsub("<op>", operator, template, fixed = TRUE), fixed = TRUE)
  bind_operands(template, engine, a = x, b = y)
}

# The SQL of `x` to the power `y`. `x` is not zero, and is negative only if `y` is an integer.
build_power_sql <- function(x, y, engine) {
  if (!engine$raises_power_errors) {
    return(sprintf("POWER(%s, %s)", x, y))
  }
  build_magnitude <- function(base, exponent) {
    build_arithmetic_sql(sprintf("%s(ABS(%s))", engine$log, base), "*", exponent, engine)
  }
  build_cases <- function(base, exponent, magnitude) {
    # Near the overflow or underflow threshold, the square root of the result is still in range.
    root <- sprintf("POWER(ABS(%s), %s / 2)", base, exponent)
    fill_sql(
      "CASE WHEN {magnitude} BETWEEN -744.9 AND 709.78 THEN POWER({base}, {exponent})
        ELSE POWER(SIGN({base}), {exponent}) * CASE WHEN {magnitude} > 760 THEN {inf}
          WHEN {magnitude} < -760 THEN 0 WHEN {magnitude} IS NOT NULL THEN {square} END END",
      base = base, exponent = exponent, magnitude = magnitude, inf = build_number_sql(Inf, engine),
      square = build_arithmetic_sql(root, "*", root, engine)
    )
  }
  if (!engine$raises_range_errors) {
    return(build_cases(x, y, build_magnitude(x, y)))
  }
  template <- sprintf(
    "(SELECT %s FROM (SELECT %s AS magnitude OFFSET 0) logarithm)",
    build_cases("base", "exponent", "magnitude"), build_magnitude("base", "exponent")
  )
  bind_operands(template, engine, base = x, exponent = y)
}

has_range_checks <- function(sql) any(grepl("OFFSET 0) operands", sql, fixed = TRUE))
