# Sums that do not depend on the order of the rows. A parallel engine adds doubles in a different
# order in each scan, and scans must agree to the last bit for is_refinement() to hold.
#
# Each term is split exactly into an integer, a multiple of 2^-62 and a remainder. The first two are
# summed as integers. The remainders of n terms with magnitudes between n * 2^-64 and 2^62 are
# multiples of one power of two that sum exactly as doubles. Other terms still sum accurately.

# `rows` is the SQL of a table, and `term` that of a finite double. Returns new `rows`, and the
# aggregate over them as `total`.
build_reproducible_sum <- function(rows, term, engine) {
  if (is.null(engine$wide_integer)) {
    return(list(rows = rows, total = sprintf("SUM(%s)", term)))
  }
  add_column <- function(rows, sql, name) {
    sprintf("SELECT r.*, %s AS %s FROM (%s) r", sql, name, rows)
  }
  unit <- build_number_sql(2^max_shift_bits, engine)
  to_integer <- "CASE WHEN ABS(%1$s) < %2$s THEN CAST(%3$s AS BIGINT) ELSE 0 END"
  rows <- add_column(rows, term, "term")
  rows <- add_column(rows, sprintf(to_integer, "term", unit, "term"), "integer_part")
  rows <- add_column(rows, paste("term -", cast_double("integer_part", engine)), "residual")
  scaled <- paste("residual *", unit)
  rows <- add_column(rows, sprintf(to_integer, "residual", 1, scaled), "fixed_part")
  sum_integers <- function(x) {
    cast_double(sprintf("SUM(%s)", fill_sql(engine$wide_integer, x = x)), engine)
  }
  list(rows = rows, total = fill_sql(
    "{integer_sum} + {fixed_sum} / {unit} + SUM(residual - {fixed_part} / {unit})",
    integer_sum = sum_integers("integer_part"), fixed_sum = sum_integers("fixed_part"),
    unit = unit, fixed_part = cast_double("fixed_part", engine)
  ))
}
