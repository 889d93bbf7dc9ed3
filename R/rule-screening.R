# Decides most candidates without a bound. vignette("decisions") has the proofs, under "Screening
# thresholds".

# Whether `analysis` uses Gaffke's test of the mean of the losses, or of their indicators of
# exceeding the target.
is_gaffke_test <- function(analysis) {
  (analysis$method$kind %||% "direct") == "direct" && is_mean_or_quantile(analysis)
}

is_mean_or_quantile <- function(analysis) {
  analysis$risks[[1]]$kind %in% c("mean", "quantile")
}

# A band that is given as `method` is the only test of a threshold.
is_screened <- function(analysis, loss) {
  loss$procedure != "holm" && !is_band_method(analysis$method)
}

# The bound method of `analysis` that rejects whenever screening does at the same error rate:
# "reduction", "grid" or "none".
get_implied_method <- function(analysis, sampling, call) {
  if (is_gaffke_test(analysis)) {
    return("reduction")
  }
  if (uses_order_statistics(sampling$design, analysis$method)) {
    return("none")
  }
  bound_method <- specify_bounds(analysis, sampling, NULL, call)[[1]]$upper
  if (identical(bound_method$test, "gaffke")) bound_method$kind else "none"
}

# What is known about some samples: an upper bound on each `p_value`, and the `failed_multiple` of a
# start's alpha up to which each fails. That is Inf if the p-value is final. `min_bound` is a lower
# bound on the simultaneous confidence bound. Each is NA if it is unknown.
new_test_results <- function(p_value, failed_multiple = NA_real_, min_bound = NA_real_) {
  new_frame(p_value = p_value, failed_multiple = failed_multiple, min_bound = min_bound)
}

# Returns p-values that pass at `multiples` of a start's alpha and above. They lie between
# consecutive levels, so that rounding cannot change a comparison.
as_p_values <- function(test, multiples) {
  (multiples > 1) * (multiples - 0.5) * test$delta / length(test$starts)
}

# Returns the test results of the distinct samples of `test`. A p-value is 1 only if the sample is
# empty or its estimate misses the target.
screen_candidates <- function(test, call) {
  layout <- test$candidates$layout
  unknown <- new_test_results(rep(NA_real_, length(test$runs$group)))
  is_user_summary <- identical(test$sampling$design$per_id, "function")
  if (is.null(test$screening_alpha) || layout == "generated" || is_user_summary) {
    return(unknown)
  }
  if (layout == "tabulated" && is_mean_or_quantile(test$analysis)) {
    return(if (is_binomial_test(test)) run_binomial_tests(test) else unknown)
  }
  screening_test <- list(
    risk = split_risk_sets(test$analysis)[[1]][[1]], target = test$target,
    support_max = get_support_max(test$sampling), alpha = test$screening_alpha,
    max_multiple = length(test$starts), bound_alpha = test$analysis$alpha,
    implied_method = get_implied_method(test$analysis, test$sampling, call)
  )
  scale <- test$sampling$scale
  if (layout == "swept" && are_trivial_targets(scale, orient_values(scale, test$target))) {
    return(screen_trivial_target(test))
  }
  screened <- run_core("Thresholding", function(progress) {
    if (layout == "swept") {
      return(core_screen_sweep(as_core_sweep(test), screening_test, progress))
    }
    samples <- build_candidate_samples(test, seq_along(test$runs$group))
    core_screen_samples(as_core_samples(samples), screening_test, progress)
  }, call)
  p_values <- as_p_values(test, screened$passed_multiple)
  new_test_results(
    ifelse(screened$failed_multiple %in% Inf, 1, replace(p_values, is.na(p_values), NA)),
    screened$failed_multiple, screened$min_bound
  )
}

# Any losses meet the target of the swept `test`. A sample that may be empty is left to the bound.
screen_trivial_target <- function(test) {
  sweep <- as_core_sweep(test)
  p_values <- rep(NA_real_, length(sweep$event_counts))
  if (is.null(sweep$initial_losses)) {
    observed_counts <- cumsum(c(0, !is.na(sweep$event_losses) & (sweep$weights %||% 1) > 0))
    first <- sweep$event_offsets[test$runs$group] + 1
    p_values[observed_counts[first + sweep$event_counts] > observed_counts[first]] <- 0
  }
  new_test_results(p_values)
}

# Refines the screened `results` for a weighted risk of tabulated samples, whose bound methods
# calibrate a band for each sample size.
screen_weighted_risk <- function(test, results, call) {
  is_applicable <- test$candidates$layout == "tabulated" && !is.null(test$screening_alpha) &&
    test$analysis$risks[[1]]$kind == "weighted"
  undecided <- if (is_applicable) which(!results$p_value %in% 0:1)
  if (length(undecided) == 0) {
    return(results)
  }
  samples <- build_candidate_samples(test, undecided)
  analysis <- get_start_analysis(test, call)
  multiples <- ceiling(compute_min_p_values(samples, analysis, test$target) / analysis$alpha) - 1
  results$failed_multiple[undecided] <- replace(multiples, multiples < 1, NA)
  rows <- which(multiples < length(test$starts))
  for (rows in split(rows, group_by_bound_specs(analysis, samples)[rows])) {
    spec <- specify_bounds(analysis, samples, samples$index$units[[rows[[1]]]], call)[[1]]
    if (spec$upper$kind != "tangent") next
    subset <- as_core_samples(slice_samples(samples, rows))
    p_values <- run_core("Thresholding", function(progress) {
      core_bound_tangent_p_values(subset, spec, test$target, get_thread_count(call), progress)
    }, call)
    results$p_value[undecided[rows]] <-
      pmin(results$p_value[undecided[rows]], replace(p_values, p_values >= 1, NA), na.rm = TRUE)
  }
  results
}

# Returns lower bounds on the p-values of a band or the tangent bound for the i.i.d. `samples`: the
# binomial p-values if every loss below the support's maximum were the smallest of all.
compute_min_p_values <- function(samples, analysis, target) {
  losses <- samples$records$upper_endpoint
  support_max <- get_support_max(samples)
  min_loss <- min(losses, target)
  max_weight <- (target - min_loss) / (support_max - min_loss)
  risk <- split_risk_sets(analysis)[[1]][[1]]
  # Bisects for the largest `level` that has more than `max_weight` above it.
  level <- 0
  for (step in 2^-(1:50)) {
    if (isTRUE(core_weight_above(risk, level + step) > max_weight)) level <- level + step
  }
  ranks <- sum_losses(samples, losses < support_max)
  p_values <- stats::pbinom(ranks - 1, samples$index$units, level, lower.tail = FALSE)
  ifelse(samples$index$units == 0, 1, p_values * (1 - binomial_tolerance) * (target < support_max))
}

# Exceeds the relative error of pbinom().
binomial_tolerance <- 1e-10

# Gaffke's test of a mean is the binomial test for losses at the ends of the support [0, 1].
is_binomial_test <- function(test) {
  losses <- test$candidates$table$value
  scale <- test$sampling$scale
  isTRUE(all(
    test$candidates$layout == "tabulated",
    is_gaffke_test(test$analysis), test$analysis$risks[[1]]$kind == "mean", !is_score(scale),
    scale$support == 0:1, test$target > 0, test$target < 1, losses == 0 | losses == 1
  ))
}

# Returns the test results of the tabulated candidates of `test`.
run_binomial_tests <- function(test) {
  table <- test$candidates$table
  n <- sum_by_run(table$count, test$candidates$record_count)
  failures <- sum_by_run(table$value * table$count, test$candidates$record_count)
  feasible <- which(failures / n <= test$target)
  p_values <- stats::pbinom(failures[feasible], n[feasible], test$target) * (1 + binomial_tolerance)
  # A p-value of 1 would mark a feasible sample as infeasible.
  p_values <- replace(rep(1, length(n)), feasible, replace(p_values, p_values >= 1, NA))
  new_test_results(p_values, Inf)
}
