# Selects the threshold of each group from the threshold tests of its losses.

# Returns a row for each group: a grid `index`, and `is_chosen`, which is FALSE if that threshold is
# only the closest; `is_unreachable`; and the fields of choose_untied_index().
choose_thresholds <- function(tests, subsets, grid, call) {
  first <- tests[[1]]
  indices <- first$sample_indices
  groups <- seq_len(ncol(indices))
  if (is.null(first$target)) {
    preference <- seq_along(grid$thresholds)
    bounds <- array(first$limits$upper[indices], dim(indices))
    min_bounds <- apply(bounds, 2, min)
    is_eligible <- bounds == rep(min_bounds, each = nrow(bounds))
  } else {
    preference <- rev(get_testing_order(grid, first$loss$least_conservative))
    is_eligible <- certify_thresholds(tests, grid)
  }
  index <- preference[vapply(groups, function(group) which.max(is_eligible[preference, group]), 0L)]
  is_chosen <- if (is.null(first$target)) {
    min_bounds < get_support_max(first$sampling)
  } else {
    is_eligible[cbind(index, groups)]
  }
  choices <- list(
    index = index, is_chosen = is_chosen, is_unreachable = logical(length(groups)),
    tie_count = numeric(length(groups)), skipped = rep(NA_real_, length(groups))
  )
  for (group in which(is_chosen & may_have_ties(subsets, grid$thresholds[index]))) {
    choice <- choose_untied_index(
      preference[is_eligible[preference, group]], get_subset(subsets, group)$scores,
      first$runs$above[indices[, group]], grid$thresholds, call
    )
    for (name in names(choice)) choices[[name]][[group]] <- choice[[name]]
  }
  if (!is.null(first$target) && !all(is_chosen)) {
    closest <- find_closest_thresholds(tests, which(!is_chosen), grid, call)
    for (name in names(closest)) choices[[name]][!is_chosen] <- closest[[name]]
  }
  choices
}

# Returns, for the loss of `test` at the grid `indices` of its groups: the `samples`, their
# `limits`, a `note` on each bound that is not chosen and is vacuous, and the `methods` that tested
# them.
summarise_choices <- function(test, indices, is_chosen, call) {
  sample_indices <- test$sample_indices[cbind(indices, seq_along(indices))]
  samples <- build_candidate_samples(test, sample_indices)
  limits <- if (is.null(test$limits)) {
    compute_sample_limits(samples, test$analysis, call)
  } else {
    vctrs::vec_slice(test$limits, sample_indices)
  }
  notes <- rep(NA_character_, length(indices))
  explained <- which(!is_chosen & limits$units > 0)
  if (length(explained) > 0 && (is.null(test$target) || needs_finite_support(test))) {
    vacuous <- new_frame(limits[explained, c("estimate", "upper")], sample = explained, risk = 1)
    notes[explained] <- explain_limits(vacuous, samples, test$analysis, "upper", call)
  }
  methods <- c(test$limits$method, limits$method)
  if (!is.null(test$target) && !is_gaffke_test(test$analysis)) {
    # The default method depends on alpha and on the sample size.
    analysis <- get_start_analysis(test, call)
    for (n in unique(range(samples$index$units))) {
      methods <- c(methods, specify_bounds(analysis, samples, n, call)[[1]]$label)
    }
  }
  list(samples = samples, limits = limits, note = notes, methods = methods)
}

needs_finite_support <- function(test) {
  get_support_max(test$sampling) == Inf && test$analysis$risks[[1]]$to == 1
}
