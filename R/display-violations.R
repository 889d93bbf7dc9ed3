# The claims of a result that do not pass, for assert_certified(). Each find_*_violations() returns
# NULL if there are none, and otherwise a `title`, the `rows` that do not pass, `lines` that
# describe them, and optionally a `remark` of any number of sentences.

violation_digits <- 4
max_violation_notes <- 3

# One line for each of `rows`, with its estimate, bound and target. `signs` is 1 where the target is
# a maximum, and -1 where it is a minimum. `opposite_bounds` are stated where a row "Fails".
format_violations <- function(x, rows, outcomes, subjects, bounds, targets, signs,
                              opposite_bounds = NULL, is_difference = FALSE, scope = "") {
  format_text <- function(values, direction) {
    format_values(x, values, rows$risk, violation_digits, direction, "text", is_difference, targets)
  }
  lines <- sprintf(
    "%s: %s (%sestimate %s, %s bound %s, target %s %s).", outcomes, subjects, scope,
    ifelse(is.na(rows$estimate), "none", format_text(rows$estimate, 0)),
    ifelse(signs > 0, "upper", "lower"), format_text(bounds, signs),
    ifelse(signs > 0, "at most", "at least"), format_text(targets, NULL)
  )
  if (is.null(opposite_bounds)) {
    return(lines)
  }
  evidence <- sprintf(
    " Its %s bound, %s, shows that the target is missed.", ifelse(signs > 0, "lower", "upper"),
    format_text(opposite_bounds, -signs)
  )
  paste0(lines, ifelse(outcomes == "Fails", evidence, ""))
}

# An assertion on one of the trivial `targets` could not fail, whatever the data.
check_no_trivial_targets <- function(targets, call) {
  if (length(targets) > 0) {
    abort_input(c(
      "{describe_trivial_targets(targets)}",
      i = "Correct that target, or remove it. A target for a proportion is not a percentage."
    ), call)
  }
}

# The indices of the `decisions` that are not "pass", with the failures first.
order_violations <- function(decisions) {
  c(which(decisions == "fail"), which(decisions == "inconclusive"))
}

label_violations <- function(is_failure) {
  ifelse(is_failure, "Fails", "Inconclusive")
}

# The first distinct `notes` of the rows that do not pass, which say why a bound is uninformative.
select_violation_notes <- function(notes) {
  utils::head(setdiff(notes, NA), max_violation_notes)
}

# The violations of `x`, a certificate or the value of view_certificate().
new_certificate_violations <- function(x, rows, lines, remarks) {
  list(
    title = paste0(format_certified_count(x), " at ", format_confidence(x$analysis$delta), "."),
    rows = rows, lines = lines,
    remark = c(
      describe_empty_groups(x$samples), describe_incomplete_predictors(x$samples, "not certified"),
      remarks
    )
  )
}

find_certificate_violations <- function(x, call) {
  if (nrow(x$table) > 0 && all(x$table$certified)) {
    check_no_trivial_targets(list_trivial_targets(x), call)
    return(NULL)
  }
  decisions <- decide_certificate_rows(x)
  indices <- order_violations(decisions)
  rows <- vctrs::vec_slice(x$table, indices)
  rows$bound <- compute_certificate_bounds(x, indices)
  rows$decision <- decisions[indices]
  lines <- format_violations(
    x, rows, label_violations(rows$decision == "fail"), describe_row_subjects(x, rows), rows$bound,
    rows$target, orient_values(x$samples$scale, 1), compute_opposite_bounds(x, decisions)[indices]
  )
  remarks <- c(describe_untested_predictors(x), select_violation_notes(x$notes[indices]))
  new_certificate_violations(x, rows, lines, remarks)
}

# `verb` is the name of the function that returned the comparison `x`.
check_has_baseline <- function(x, verb, call) {
  if (is.null(x$baseline)) {
    abort_input(c(
      "{.arg x} is a comparison without a {.arg baseline}, so it has no claim to assert.",
      i = "Give {.fn {verb}} a {.arg baseline}, and optionally a {.arg margin}."
    ), call)
  }
}

format_inferiority_title <- function(x) {
  paste0(
    "Non-inferiority to ", x$baseline, " is not certified at ", format_confidence(x$analysis$delta),
    "."
  )
}

find_comparison_violations <- function(x, call) {
  check_has_baseline(x, "risk_compare", call)
  if (nrow(x$table) > 0 && all(x$table$no_worse)) {
    return(NULL)
  }
  # In a one-sided comparison, `no_worse` is FALSE for all of a candidate's rows if it is for one.
  is_listed <- compute_excess_over_margin(x) > 0 | x$table$first %in% x$without_rows
  rows <- vctrs::vec_slice(x$table, is_listed)
  signs <- get_risk_signs(x$analysis$risks, x$samples$scale)
  sign <- signs[match(rows$risk, names(x$analysis$risks))]
  excess <- get_excess_limits(x, rows)
  margins <- get_row_margins(x, rows)
  undecided_outcome <- if (is_one_sided(x)) "Not certified" else "Inconclusive"
  list(
    title = format_inferiority_title(x), rows = rows,
    remark = select_violation_notes(x$notes[is_listed]),
    lines = format_violations(
      x, rows, ifelse(excess$lower > margins, "Fails", undecided_outcome),
      paste0(
        "the ", describe_risks(x)[rows$risk], ", ", rows$first, " minus ", rows$second,
        ifelse(is.na(rows$within), "", paste(" in group", rows$within))
      ),
      sign * excess$upper, sign * margins + 0, sign, sign * excess$lower,
      is_difference = TRUE
    )
  )
}
