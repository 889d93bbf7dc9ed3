# The result of certify(). Its `table` lacks the columns `bound` and `decision`, which are computed
# on demand. It has the field `censors_missing` if its `samples` store both cases of each missing
# value; see needs_censored_missing().

new_certificate <- function(samples, analysis, censors_missing, call) {
  limits <- compute_limits(samples, analysis, call)
  predictor <- samples$index$predictor[limits$sample]
  adjusted <- adjust_predictor_p_values(limits, samples, analysis)[predictor]
  table <- tabulate_limits(
    limits, samples, analysis$risks,
    target = analysis$targets[limits$risk], p_value = limits$p_value, p_adjusted = adjusted,
    certified = adjusted <= analysis$delta
  )
  upper <- cap_certified_bounds(limits$upper, table, samples$scale)
  certified_limits <- new_frame(limits[c("sample", "risk", "estimate")], upper = upper)
  check_pooled_limits(certified_limits, samples, analysis$risks, call)
  notes <- explain_limits(limits, samples, analysis, "upper", call)
  certificate <- new_result("risk_certificate",
    table = table, analysis = analysis, samples = samples,
    notes = replace(notes, table$certified, NA), methods = limits$method,
    remark = explain_margins(limits, samples, analysis, call)
  )
  if (censors_missing && samples$missing == "worst") {
    certificate$censors_missing <- TRUE
  }
  # The environment of a user-defined statistic may change or be lost, so it is not called later.
  if (is_custom_statistic(analysis$method)) {
    certificate$table$bound <- compute_certificate_bounds(certificate, can_evaluate = TRUE)
  }
  certificate
}

#' @export
get_result_table.risk_certificate <- function(x) {
  table <- x$table
  table$bound <- compute_certificate_bounds(x)
  table$decision <- decide_certificate_rows(x)
  add_population_counts(table, x$samples, x$analysis$risks)
}

# The `bound` of each of the `rows` of `x$table`, on the user's scale. Unless `can_evaluate`, a
# bound that is not stored is the target if the row passes, and otherwise the end of the support.
compute_certificate_bounds <- function(x, rows = seq_len(nrow(x$table)),
                                       can_evaluate = !is_custom_statistic(x$analysis$method)) {
  if ("bound" %in% names(x$table)) {
    return(x$table$bound[rows])
  }
  samples <- x$samples
  tests <- vctrs::vec_slice(test_certificate_rows(x), rows)
  bounds <- invert_row_tests(samples, x$analysis, rows, tests$alpha * can_evaluate)
  targets <- orient_values(samples$scale, x$table$target[rows])
  bounds <- reconcile_bounds(bounds, targets, tests$passes, get_support_max(samples))
  orient_values(samples$scale, bounds)
}

# The `alpha` at which each row of `x$table` was tested, and whether it `passes`. A trivial target
# is met without a test.
test_certificate_rows <- function(x) {
  tests <- get_row_tests(x$table, x$samples, x$analysis)
  is_trivial <- are_trivial_targets(x$samples$scale, x$table$target)
  new_frame(alpha = tests$alpha, passes = tests$is_rejected | is_trivial)
}

# The lower limit of the opposite one-sided test for the `rows` of `x$table`, on the loss scale.
compute_opposite_limits <- function(x, rows) {
  compute_failure_limits(x$samples, x$analysis, rows, "censors_missing" %in% names(x))
}

# That limit on the user's scale for each row whose element of `decisions` is "fail"; otherwise NA.
compute_opposite_bounds <- function(x, decisions) {
  rows <- which(decisions == "fail")
  bounds <- orient_values(x$samples$scale, compute_opposite_limits(x, rows))
  replace(rep(NA_real_, length(decisions)), rows, bounds)
}

# The `decision` of each row of `x$table`. Only a row whose estimate misses the target can fail.
decide_certificate_rows <- function(x) {
  samples <- x$samples
  targets <- orient_values(samples$scale, x$table$target)
  passes <- test_certificate_rows(x)$passes
  rows <- which(!passes & orient_values(samples$scale, x$table$estimate) > targets)
  lower <- compute_opposite_limits(x, rows)
  replace(ifelse(passes, "pass", "inconclusive"), rows[which(lower > targets[rows])], "fail")
}

# The upper `bounds` on the loss scale, lowered to the target in each certified row of `table`.
cap_certified_bounds <- function(bounds, table, scale) {
  ifelse(table$certified, pmin(bounds, orient_values(scale, table$target)), bounds)
}

list_certified_predictors <- function(certificate) {
  unique(certificate$table$predictor[certificate$table$certified])
}
