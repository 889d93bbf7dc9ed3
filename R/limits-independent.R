# Limits on the differences between independent samples. vignette("decisions") has the proofs.

# The most predictors for which all pairs get limits of their own. With more, the Bonferroni
# correction for the pairs cancels the gain over subtracting simultaneous intervals.
max_pairwise_counts <- c(mean_sum = 100, alpha_grid = 12)

# For each risk of `analysis`, the construction of its limits. It does not depend on the losses.
#   mean_sum     the test of a weighted sum of independent means
#   alpha_grid   each sample's limits at several error rates
#   subtraction  simultaneous intervals for all samples, under any dependence between them
#   one_sided    its one-sided form, with half of the error rate for each limit
select_independent_constructions <- function(samples, analysis, without_rows, baseline, sides) {
  # Concurrent series share their serial dependence, so they are not independent of each other.
  if (is_serial_design(samples$design)) {
    return(rep(if (sides == 2) "subtraction" else "one_sided", length(analysis$risks)))
  }
  is_mean <- vapply(analysis$risks, is_unshifted_mean, NA, USE.NAMES = FALSE)
  constructions <- ifelse(is_mean & uses_mean_sum(samples, analysis), "mean_sum", "alpha_grid")
  # Under anytime(), this count and so the construction are the same in every interim analysis.
  predictor_count <- count_compared_predictors(analysis, samples, without_rows)
  is_subtracted <- is.null(baseline) & predictor_count > max_pairwise_counts[constructions]
  replace(constructions, is_subtracted, "subtraction")
}

# Below this many units in every sample, the alpha grid is narrower than the test of a sum, by up
# to a quarter at 10 units.
min_mean_sum_size <- 40

# The test of a sum needs a fixed number of unweighted i.i.d. units in each sample.
uses_mean_sum <- function(samples, analysis) {
  is_valid_test(samples$design, "gaffke") && !has_weights(samples) &&
    !is_band_method(analysis$method) && !is_anytime(analysis$method) &&
    max(samples$index$units) >= min_mean_sum_size
}

# As compute_differences(), for independent samples.
compute_independent_differences <- function(samples, pairs, analysis, without_rows, baseline, call,
                                            sides = 2L) {
  risks <- analysis$risks
  constructions <- select_independent_constructions(
    samples, analysis, without_rows, baseline, sides
  )
  shares_band <- vapply(risks, function(risk) {
    shares_two_sided_band(list(risk), analysis$method)
  }, NA)
  risk_sets <- split_shared_risks(constructions == "subtraction" | (shares_band & sides == 2))
  results <- lapply(risk_sets, function(risk_set) {
    allocation <- allocate_independent_alpha(
      analysis, risks[risk_set], samples, pairs, without_rows, baseline, sides, call
    )
    alpha <- allocation$pair_alpha
    subtract_at_alphas <- function(alphas) {
      compute_grid_differences(samples, pairs, allocation$marginal, alphas, sides, call)
    }
    result <- switch(constructions[[risk_set[[1]]]],
      mean_sum = compute_mean_differences(samples, pairs, risks[risk_set], alpha, sides, call),
      # Two-sided bands cover both limits on a difference at once, so the limits pool their alphas.
      alpha_grid = subtract_at_alphas(allocate_alpha_grid(
        if (shares_band[[risk_set[[1]]]]) sides * alpha else alpha,
        select_alpha_grid_size(samples, allocation$marginal), call
      )),
      subtraction = subtract_intervals(samples, pairs, allocation$marginal, call),
      one_sided = subtract_at_alphas(check_alpha(alpha / 2, call))
    )
    result$limits <- clear_empty_pairs(result$limits, samples, pairs, length(risk_set))
    result
  })
  bind_differences(results, risk_sets, samples, pairs, risks, sides)
}

# `risks` holds one mean, and `alpha` is the error rate of each one-sided limit.
compute_mean_differences <- function(samples, pairs, risks, alpha, sides, call) {
  terms <- new_frame(
    sum = rep(seq_len(nrow(pairs)), 2), sample = c(pairs$first, pairs$second),
    coefficient = rep(c(1, -1), each = nrow(pairs))
  )
  sums <- compute_sum_limits(samples, terms, alpha, sides, call)
  notes <- rep(NA_character_, nrow(pairs))
  is_unbounded <- sums$upper == Inf | (sides == 2 & sums$lower == -Inf)
  if (any(is_unbounded)) {
    notes[is_unbounded] <- explain_unbounded_mean_difference(samples)
  }
  notes[pmin(samples$index$n[pairs$first], samples$index$n[pairs$second]) == 0] <- all_missing_note
  estimate <- compute_estimates(samples, risks[[1]], call)
  estimates <- new_frame(sample = seq_along(estimate), risk = 1L, estimate = estimate)
  limits <- orient_limits(samples$scale, sums$lower, sums$upper)
  # Adding 0 converts a negative zero to a positive one.
  list(estimates = tabulate_limits(estimates, samples, risks), limits = new_frame(
    risk = names(risks), lower = limits$lower + 0, upper = limits$upper + 0,
    method = paste("independent", sums$method), note = notes
  ))
}

# A pair with a sample without observations may have no part of `delta`, so its `limits` must not
# depend on the other sample. `limits` has `risk_count` rows for each of `pairs`.
clear_empty_pairs <- function(limits, samples, pairs, risk_count) {
  is_observed <- has_observations(samples)
  empty_sample <- ifelse(is_observed[pairs$first], pairs$second, pairs$first)
  empty_pairs <- which(!is_observed[empty_sample])
  rows <- get_block_indices(empty_pairs, risk_count)
  index <- vctrs::vec_slice(samples$index, empty_sample[empty_pairs])
  notes <- paste0("There are no observations", describe_sample(samples, index), ".")
  limits$lower[rows] <- -Inf
  limits$upper[rows] <- Inf
  limits$note[rows] <- rep(notes, each = risk_count)
  limits
}
