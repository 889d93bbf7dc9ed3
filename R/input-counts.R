# Reads and checks `counts`, the frequency of each row.

# A computed count may differ from a whole number by rounding error, within both of these
# tolerances.
count_tolerance <- c(relative = 1e-9, absolute = 1e-3)

as_counts <- function(counts, arg, call) {
  if (!is_numeric_input(counts) || is.logical(counts) || is_duration(counts)) {
    abort_argument(arg, "whole numbers", counts, call, suggest_conversion(counts))
  }
  as_numbers(counts, arg, call)
}

# Returns a count for each value of `losses`, a result of concatenate_columns(), or NULL.
read_counts <- function(counts, losses, call) {
  if (!is.list(counts) && !is.matrix(counts)) {
    return(recycle_over_columns(counts, "counts", losses$lengths, as_counts, call))
  }
  columns <- concatenate_columns(counts, "counts", call)
  check_same_shape(columns, losses, "counts", "a count", call)
  columns$values
}

binomial_counts_hint <- "For numbers of events and trials, give two rows for each sample:
  {.code TRUE} with the number of events as its {.arg counts}, and {.code FALSE} with the rest."

# Aborts if the expression `loss` divides by `input$counts`, as in `errors / total` with
# `counts = total`. The equal losses would have no variance, so the limits would be too narrow. With
# `id`, the rows of a cluster are one unit, and may be equal.
check_not_rate <- function(loss, input, call) {
  counts <- rlang::quo_squash(input$counts)
  divides_by_counts <- function(expr) {
    is.call(expr) && ((rlang::is_call(expr, "/", n = 2) && identical(expr[[3]], counts)) ||
      any(vapply(Filter(is.call, as.list(expr)[-1]), divides_by_counts, NA)))
  }
  if (is.null(input$id) && is.language(counts) && divides_by_counts(loss)) {
    abort_rate("is", input, call)
  }
}

# `evidence` and `hint` are cli templates without user text, or NULL.
abort_rate <- function(verb, input, call, evidence = NULL, hint = NULL) {
  counts <- rlang::quo_squash(input$counts)
  abort_input(c(
    "The loss {verb} an average over
     {.code {if (is.language(counts)) rlang::as_label(counts) else 'counts'}} cases, but
     {.arg counts} says that each case had exactly that loss, which would make the limits too
     narrow.",
    x = evidence, i = binomial_counts_hint, i = hint
  ), call)
}

# The approximate probability, at most, that values unrelated to their counts are rejected.
rate_test_alpha <- 1e-6

# The number of evenly spaced rows that are tested, so that the cost does not grow with the input.
rate_test_row_count <- 1000

# As check_not_rate(), for a rate that was computed earlier. Each value times its count is then a
# whole number, so the value's reduced denominator divides the count. Unrelated counts do that with
# probability about 1 / m, where m is the least common multiple of the denominators. For values that
# are multiples of 1 / k, m is at most k whatever the counts. Factors of 2 and 5 are ignored, since
# values are often decimal or binary fractions, and counts are often round.
check_not_precomputed_rate <- function(table, input, call) {
  size <- length(table$count)
  rows <- seq.int(1, size, length.out = min(size, rate_test_row_count))
  values <- table$value[rows]
  counts <- table$count[rows]
  totals <- round(values * counts)
  # A value may have been written to a file with 15 significant digits.
  tolerance <- 1e-14 * (abs(values) + 0.1) * counts
  if (any(abs(values * counts - totals) > tolerance, na.rm = TRUE)) {
    return(invisible())
  }
  # A product with a larger tolerance can be whole by chance.
  exact_rows <- which(values != round(values) & counts > 0 & tolerance < rate_test_alpha)
  if (length(exact_rows) == 0) {
    return(invisible())
  }
  denominators <- counts[exact_rows] / compute_gcd(abs(totals[exact_rows]), counts[exact_rows])
  for (power in c(2^30, 5^13)) denominators <- denominators / compute_gcd(denominators, power)
  common_multiple <- 1
  for (denominator in unique(denominators)) {
    common_multiple <- common_multiple / compute_gcd(common_multiple, denominator) * denominator
    if (common_multiple * rate_test_alpha >= 1) {
      row <- exact_rows[[which.max(denominators)]]
      evidence <- sprintf(
        "The values times their counts are whole numbers: %.6g is %.0f / %.0f.",
        values[[row]], totals[[row]], counts[[row]]
      )
      hint <- "If each case did have exactly that loss, round it with {.code signif(loss, 10)}."
      abort_rate("looks like", input, call, evidence, hint)
    }
  }
}

counter_reset_hint <- "A difference of two scrapes is invalid across a counter reset. For a server
  that was reset, use its later scrape without subtracting."

# Returns `observations` with their counts checked and rounded. `allow_zero_total` is TRUE for a
# monitor update, which extends an existing sample.
check_counts <- function(observations, call, allow_zero_total) {
  unrounded <- as.vector(observations$table$count)
  counts <- observations$table$count <- round(unrounded)
  extent <- core_extent(counts)
  is_exact <- !extent$missing && extent$min >= 0 && extent$max < Inf && identical(unrounded, counts)
  invalid <- if (!is_exact) {
    tolerance <- count_tolerance[["relative"]] * pmax(1, counts)
    tolerance <- pmin(tolerance, count_tolerance[["absolute"]])
    which(!is.finite(counts) | counts < 0 | abs(unrounded - counts) > tolerance)
  }
  if (length(invalid) > 0) {
    abort_input(c(
      "{.arg counts} must be whole numbers from 0, but is {format_exactly(unrounded[invalid[1]])}
       {describe_position(observations, invalid[1])}.",
      i = if (any(counts < 0, na.rm = TRUE)) {
        counter_reset_hint
      } else if (!is.null(observations$source$cumulative)) {
        "Give the counters themselves or their differences, not rates or extrapolated increases."
      } else {
        "Counts say how often each row occurred. Importance weights are not counts: give them as
         {.arg weights}. Rates are not counts either."
      }
    ), call)
  }
  if ((extent$max <= 0 && !allow_zero_total) || sum(counts) >= 2^53) {
    abort_input("{.arg counts} must total from 1 to 2^53 rows, not {sum(counts)}.", call)
  }
  observations
}

# Whether `counts` resemble a cumulative histogram: they are non-decreasing in `values`, and either
# the largest value is infinite or the last increment is under a quarter of the largest.
are_counts_cumulative <- function(values, counts) {
  if (length(values) < 3 || anyNA(values) || counts[[which.max(values)]] < max(counts)) {
    return(FALSE)
  }
  if (max(values) < Inf && min(counts) == max(counts)) {
    return(FALSE)
  }
  increments <- diff(counts[order(values, counts)])
  has_plateau <- length(increments) > 2 && utils::tail(increments, 1) < max(increments) / 4
  all(increments >= 0) && counts[[which.max(values)]] > 1 && (max(values) == Inf || has_plateau)
}

# Warns if plain `counts` look cumulative in every non-empty sample. `observations` are sorted by
# sample.
warn_if_cumulative <- function(observations, call) {
  if (!observations$source$has_counts) {
    return(invisible())
  }
  sizes <- observations$blocks$size
  ends <- cumsum(sizes)
  for (sample in which(sizes > 0)) {
    rows <- (ends[[sample]] - sizes[[sample]] + 1):ends[[sample]]
    if (!are_counts_cumulative(observations$table$value[rows], observations$table$count[rows])) {
      return(invisible())
    }
  }
  warn_input(c(
    "{.arg counts} never decrease as the values increase, like a histogram's cumulative counts.",
    i = "They were read as plain counts. For one histogram, use
         {.code counts = buckets(n, cumulative = TRUE)}, or {.code cumulative = FALSE} if each count
         is of its own bucket alone."
  ), call)
}

# The elementwise greatest common divisor of non-negative whole numbers, which may exceed 2^31.
compute_gcd <- function(x, y) {
  while (any(y > 0)) {
    remainders <- x %% (y + (y == 0))
    x <- y + x * (y == 0)
    y <- remainders
  }
  x
}
