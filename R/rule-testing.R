# Tests which thresholds of a grid meet a target. A threshold test covers one loss in every group:
#
#   candidates       see rule-candidates.R
#   loss             its `procedure` and `least_conservative` end; see rule-losses.R
#   analysis         with the `delta` of one group, and the `alpha` of each threshold
#   target           oriented as a loss, or NULL
#   starts           see get_start_indices()
#   delta            the part of that `delta` for the bound methods; see allocate_screening_delta()
#   screening_alpha  the error rate of screening one sample, or NULL if there is no screening
#   limits           of the distinct samples, whose bounds hold simultaneously over the grid; NULL
#                    unless the decision needs them all
#   p_values         upper bounds on those of the distinct samples; NA, which fails, where the
#                    procedure needs none
#   screened         the test results of screening the distinct samples; see new_test_results()
#
# It also has the `shared` fields of new_shared_test_fields().
new_threshold_test <- function(candidates, shared, loss, target, grid, analysis, call) {
  starts <- get_start_indices(grid, loss)
  test <- c(shared, list(
    candidates = candidates, loss = loss, starts = starts, delta = analysis$delta,
    analysis = divide_delta(analysis, length(grid$thresholds), call),
    target = if (!is.null(target)) orient_values(shared$sampling$scale, target)
  ))
  if (is_screened(analysis, loss)) {
    is_implied <- get_implied_method(test$analysis, shared$sampling, call) != "none"
    test[c("delta", "screening_alpha")] <-
      allocate_screening_delta(analysis$delta, length(starts), is_implied)
  }
  if (is.null(target) || loss$procedure == "holm" || candidates$layout == "generated") {
    test$limits <- get_grid_limits(test, call)
  }
  if (is.null(target)) test else add_p_values(test, grid, call)
}

new_shared_test_fields <- function(runs, sampling) {
  list(runs = runs, sampling = sampling, sample_indices = get_sample_indices(runs))
}

# Returns the limits of the distinct samples of `test` at the increasing `indices`.
get_grid_limits <- function(test, call, indices = seq_along(test$runs$group)) {
  if (is.null(test$limits)) {
    compute_candidate_limits(test, indices, test$analysis, call)
  } else {
    vctrs::vec_slice(test$limits, indices)
  }
}

# Each round of a search tests about this many records in each group, or two samples.
max_block_records <- 2^18

# Returns `test` with the p-values that its procedure needs. Every level is a multiple of a start's
# alpha, so a p-value is only an upper bound that is tight enough for the levels that can occur.
add_p_values <- function(test, grid, call) {
  if (test$loss$procedure == "holm") {
    groups <- split(seq_along(test$runs$group), test$runs$group)
    p_values <- map_with_progress(length(groups), "Testing thresholds", function(group) {
      compute_holm_p_values(groups[[group]], test, call)
    })
    test$p_values <- unlist(p_values)
    return(test)
  }
  counted <- count_cluster_losses(test, call)
  test$screened <- screen_weighted_risk(counted, screen_candidates(counted, call), call)
  test$p_values <- search_p_values(counted, test$screened, grid, call)
  test
}

# Completes the `screened` test results, and returns their p-values. After each start, it tests
# blocks of growing size until a threshold fails.
search_p_values <- function(test, screened, grid, call) {
  p_values <- screened$p_value
  if (all(screened$failed_multiple %in% Inf)) {
    return(p_values)
  }
  search <- list(
    failed_multiples = screened$failed_multiple,
    record_counts = as.double(test$candidates$record_count), max_record_count = max_block_records
  )
  originals <- find_original_samples(test)
  # Each round can be too short for a progress bar of its own. Their number is unknown.
  progress <- new_progress_callback("Testing thresholds")
  repeat {
    pending <- apply_fallback(test, p_values, grid, search)
    if (length(pending$samples) == 0) {
      return(p_values)
    }
    progress(0, 1)
    samples <- originals[pending$samples]
    indices <- sort(unique(samples))
    multiples <- pending$multiples[match(indices, samples)]
    is_retest <- !is.na(search$failed_multiples[indices])
    results <- test_at_multiples(test, indices, multiples, is_retest, call)
    rows <- match(originals, indices)
    updated <- which(!is.na(rows))
    p_values[updated] <- pmin(p_values[updated], results$p_value[rows[updated]], na.rm = TRUE)
    search$failed_multiples[updated] <-
      pmax(search$failed_multiples[updated], results$failed_multiple[rows[updated]], na.rm = TRUE)
  }
}

# For each distinct sample, the first with the same records. Runs can differ only in scores outside
# the loss's denominator.
find_original_samples <- function(test) {
  event_counts <- test$candidates$event_counts %||% seq_along(test$runs$group)
  keys <- new_frame(group = test$runs$group, event_count = event_counts)
  vctrs::vec_match(keys, keys)
}

# Returns `is_certified`, a matrix of thresholds by groups. A fixed sequence has one start. With the
# `search` of search_p_values(), it also returns the `samples` to test next, at `multiples` of a
# start's alpha.
apply_fallback <- function(test, p_values, grid, search = list()) {
  core_apply_fallback(
    p_values, test$sample_indices, replace(logical(length(grid$thresholds)), test$starts, TRUE),
    test$loss$least_conservative == "smallest", test$delta, search
  )
}

# A matrix of thresholds by groups: whether all `tests` certify each.
certify_thresholds <- function(tests, grid) {
  Reduce(`&`, lapply(tests, function(test) {
    if (test$loss$procedure != "holm") {
      return(apply_fallback(test, test$p_values, grid)$is_certified)
    }
    indices <- test$sample_indices
    adjusted <- apply(indices, 2, function(index) adjust_p_values(test$p_values[index], "holm"))
    array(adjusted <= test$delta, dim(indices))
  }))
}

# Tests the distinct samples at the increasing `indices` at `multiples` of a start's alpha. Returns
# their test results. Every rejection uses the bound specification for a start's alpha: the
# procedure's proof requires nested bounds, and specifications built for different alphas need not
# give them.
test_at_multiples <- function(test, indices, multiples, is_retest, call) {
  is_iid <- uses_order_statistics(test$sampling$design, test$analysis$method)
  if (is_gaffke_test(test$analysis) || (is_mean_or_quantile(test$analysis) && !is_iid)) {
    limits <- compute_candidate_limits(test, indices, get_p_value_analysis(test, call), call)
    return(new_test_results(ifelse(are_feasible(test, limits), limits$p_value, 1), Inf))
  }
  if (!is_iid) {
    return(as_test_results(test, compare_with_target(test, indices, multiples, call), multiples))
  }
  # An exact p-value can cost a hundred bounds, so the bound at a start's alpha comes first.
  limits <- compute_candidate_limits(
    test, indices[!is_retest], get_start_analysis(test, call), call, test$target
  )
  is_passed <- rep(NA, length(indices))
  is_passed[!is_retest] <- ifelse(are_feasible(test, limits), limits$upper <= test$target, NA)
  results <- as_test_results(test, is_passed, 1)
  results$p_value[is_retest] <- compute_exact_p_values(test, indices[is_retest], test$delta, call)
  results
}

# `is_passed` is NA for a sample that needs no further test.
as_test_results <- function(test, is_passed, multiples) {
  new_test_results(
    ifelse(is_passed %in% TRUE, as_p_values(test, multiples), NA_real_),
    ifelse(is.na(is_passed), Inf, multiples * !is_passed)
  )
}

# Whether the distinct samples at the increasing `indices` pass at `multiples` of a start's alpha,
# or NA if they are infeasible. Requires a quantile grid, or the reduction of a range of quantiles.
compare_with_target <- function(test, indices, multiples, call) {
  spec <- specify_bounds(get_start_analysis(test, call), test$sampling, NULL, call)[[1]]
  threads <- get_thread_count(call)
  map_candidate_samples(test, indices, function(samples, positions) {
    run_core("Bounding", function(progress) {
      core_compare_with_target(
        as_core_samples(samples), multiples[positions], spec, test$target, threads, progress
      )
    }, call)
  })
}

# Whether each sample of `limits` has units, and an estimate that meets the target of `test`.
are_feasible <- function(test, limits) {
  limits$units > 0 & limits$estimate <= test$target
}

get_p_value_analysis <- function(test, call) {
  target <- orient_values(test$sampling$scale, test$target)
  modify_spec(get_start_analysis(test, call), targets = target)
}

# Returns the p-values of the distinct samples at the increasing `indices`, or 1 for those whose
# bounds at `max_alpha` miss the target.
compute_exact_p_values <- function(test, indices, max_alpha, call) {
  is_needed <- meets_target_at(test, indices, max_alpha, call)
  limits <- compute_candidate_limits(
    test, indices[is_needed], get_p_value_analysis(test, call), call
  )
  replace(rep(1, length(indices)), is_needed, limits$p_value)
}

meets_target_at <- function(test, indices, alpha, call) {
  analysis <- set_alpha(get_start_analysis(test, call), alpha, call)
  compute_candidate_limits(test, indices, analysis, call, test$target)$upper <= test$target
}

# `indices` are the distinct samples of one group. Every threshold is a start, so `test$limits` are
# at a start's alpha.
compute_holm_p_values <- function(indices, test, call) {
  limits <- vctrs::vec_slice(test$limits, indices)
  is_feasible <- are_feasible(test, limits)
  is_passed <- is_feasible & limits$upper <= test$target
  is_undecided <- is_feasible & !is_passed
  is_undecided[is_undecided] <- meets_target_at(test, indices[is_undecided], test$delta, call)
  # While k hypotheses are unrejected, Holm's significance level is at most delta / k.
  unrejected_count <- sum(test$runs$threshold_count[indices[!(is_passed | is_undecided)]])
  max_alpha <- test$delta * min(1, holm_level_factor / unrejected_count)
  p_values <- compute_exact_p_values(test, indices[is_undecided], max_alpha, call)
  replace(as.double(!is_passed), is_undecided, p_values)
}

# A bound specification depends slightly on its alpha, so a bound at one alpha and a p-value from
# another can disagree by a small factor. A bound at this multiple of Holm's level allows for that.
holm_level_factor <- 4

# The analysis of `test` at the alpha of one start.
get_start_analysis <- function(test, call) {
  divide_delta(modify_spec(test$analysis, delta = test$delta), length(test$starts), call)
}
