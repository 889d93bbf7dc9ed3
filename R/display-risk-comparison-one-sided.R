# Formats a one-sided comparison: a non-inferiority test, whose confidence bounds are pointwise.

# The rows of `x$table` with the open side of each interval infinite, the other side as `bound`, and
# `sign` 1 where that is an upper bound and -1 where it is a lower bound.
get_one_sided_rows <- function(x) {
  rows <- x$table
  rows$sign <- get_row_signs(x, rows)
  rows$bound <- ifelse(rows$sign > 0, rows$upper, rows$lower)
  rows[c("lower", "upper")] <- orient_intervals(
    new_frame(lower = -Inf, upper = rows$sign * rows$bound), rows$sign
  )
  rows
}

# The noun for the bounds of `rows` from get_one_sided_rows().
get_one_sided_bound_name <- function(rows) {
  side <- if (all(rows$sign > 0)) "upper " else if (all(rows$sign < 0)) "lower "
  paste0(side, "confidence bound")
}

# `x` at the confidence level of one of its bounds, for the sentences and titles about a bound. The
# level is rounded down, after the rounding error of the division of `delta` is removed.
as_pointwise_result <- function(x) {
  alpha <- as.double(format_number(signif(x$analysis$alpha, 12), 3, 1))
  x$analysis$delta <- min(alpha, x$analysis$delta)
  x
}

# A sentence each on the non-inferior predictors and the others, listing at most `max_names`. With
# one row, also a sentence on the size of the difference.
describe_one_sided_result <- function(x, digits, max_names) {
  rows <- get_one_sided_rows(x)
  passed <- unique(rows$first[rows$no_worse])
  others <- setdiff(rows$first, passed)
  c(
    format_predictor_claim(
      format_comparison_prefix(x), passed, describe_non_inferiority(x), max_names
    ),
    if (length(others) > 0) {
      paste0(
        "Non-inferiority to ", x$baseline, " is not certified at ",
        format_confidence(x$analysis$delta), " for ", format_list(others, max_names),
        ". That does not show inferiority, which only sides = 2 tests."
      )
    },
    if (nrow(rows) == 1 && is.finite(rows$bound)) {
      paste0(format_comparison_prefix(x), describe_signed_differences(x, rows, digits), ".")
    }
  )
}

build_one_sided_report <- function(x, digits, n) {
  excess <- compute_excess_over_margin(x)
  indices <- select_smallest_indices(-excess, n)
  all_rows <- get_one_sided_rows(x)
  rows <- vctrs::vec_slice(all_rows, indices)
  has_several_rows <- anyDuplicated(all_rows$first) > 0
  new_report(
    format_baseline_title(x),
    new_frame(
      format_candidate_columns(x, rows, digits),
      bound = format_values(
        x, rows$bound, rows$risk, digits, rows$sign,
        is_difference = TRUE, targets = get_row_margins(x, rows)
      ),
      margin = format_margin_column(x, rows),
      passes = if (has_several_rows) ifelse(excess[indices] <= 0, "yes", "no"),
      `non-inferior` = ifelse(rows$no_worse, "yes", "not certified")
    ),
    describe_shown_rows(x, rows, "least"),
    paste(collapse = " ", c(describe_one_sided_bounds(x, all_rows), explain_difference_sign(x))),
    if (has_several_rows) {
      paste0(
        "A ", get_compared_noun(x), " is non-inferior only if all its rows pass (an ",
        "intersection-union test). The probability that any is wrongly declared non-inferior is ",
        "at most ", format_exactly(x$analysis$delta), "."
      )
    },
    lead = describe_one_sided_result(x, digits, max(2, n))
  )
}

describe_one_sided_bounds <- function(x, rows) {
  relations <- unique(ifelse(rows$sign > 0, "at most", "at least"))
  paste0(
    if (nrow(rows) > 1) "The bounds are pointwise. ",
    format_comparison_prefix(as_pointwise_result(x)),
    if (nrow(rows) > 1) "each true difference, taken by itself, is " else "the true difference is ",
    if (length(relations) == 1) relations else "no worse than", " its bound."
  )
}

format_one_sided_title <- function(x) {
  noun <- get_one_sided_bound_name(get_one_sided_rows(x))
  title <- format_confidence_title(as_pointwise_result(x)$analysis$delta, noun, 1)
  if (nrow(x$table) == 1) {
    paste(title, "for the difference")
  } else {
    paste0("Pointwise ", title, "s for differences")
  }
}

# A row for each candidate, with its overall result and the numbers of its rows and passing rows.
summarise_candidates <- function(x) {
  candidate <- factor(x$table$first, unique(x$table$first))
  passes <- compute_excess_over_margin(x) <= 0
  new_frame(
    predictor = levels(candidate), no_worse = x$table$no_worse[!duplicated(candidate)],
    n_rows = tabulate(candidate), n_pass = tabulate(candidate[passes], nlevels(candidate))
  )
}
