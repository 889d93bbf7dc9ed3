# Limits on differences of means from labels and a proxy.

# As compute_differences(), with the `margin_ratios` of explain_proxy(). `label_differences` is its
# value for the labels alone, which the pairs with a sample without labels keep.
compute_proxy_differences <- function(label_differences, samples, pairs, analysis, without_rows,
                                      baseline, call, sides, paired) {
  risks <- analysis$risks
  count_members <- function(flags) flags[pairs$first] + flags[pairs$second]
  repeat_for_risks <- function(x) vctrs::vec_rep_each(x, length(risks))
  is_unlabelled <- count_members(are_unlabelled(samples)) > 0
  label_differences$notes[repeat_for_risks(is_unlabelled)] <- unlabelled_note
  is_compared <- count_members(samples$index$units > 0) == 2
  if (!any(uses_proxy(samples)) || !any(is_compared)) {
    return(label_differences)
  }
  allocation <- if (paired) {
    allocate_comparison_alpha(
      analysis, risks[1], TRUE, samples, without_rows, baseline, call, sides
    )
  } else {
    allocate_independent_alpha(
      analysis, risks[1], samples, pairs, without_rows, baseline, sides, call
    )
  }
  means <- estimate_proxy_means(samples, call)
  estimates <- label_differences$estimates
  estimates$estimate <- repeat_for_risks(orient_values(samples$scale, means))
  limits <- new_frame(
    label_differences$table[c("risk", "lower", "upper")],
    method = label_differences$methods, note = label_differences$notes
  )
  limits[repeat_for_risks(is_compared), -1] <- repeat_for_risks(compute_proxy_pair_limits(
    samples, vctrs::vec_slice(pairs, is_compared), means, allocation$pair_alpha, paired, call
  ))
  differences <- bind_differences(
    list(list(estimates = estimates, limits = limits)), list(seq_along(risks)), samples, pairs,
    risks, sides
  )
  ends <- choose_by_direction(samples$scale, c("lower", "upper"), c("upper", "lower"))
  origin <- if (sides == 2) ends[[1]] else "estimate"
  get_margins <- function(table) abs(table[[ends[[2]]]] - table[[origin]])
  ratios <- get_margins(differences$table) / get_margins(label_differences$table)
  is_used <- is_compared & count_members(uses_proxy(samples)) > 0
  c(differences, list(margin_ratios = ratios[repeat_for_risks(is_used)]))
}

# The `lower` and `upper` limit of each of `pairs` on the user's scale, its `method` and its `note`.
compute_proxy_pair_limits <- function(samples, pairs, means, alpha, paired, call) {
  compute <- if (paired) compute_paired_proxy_limits else compute_unpaired_proxy_limits
  limits <- compute(samples, pairs, alpha, call)
  # Each of `means` is clamped to the support, so their difference could lie outside the limits.
  limits <- widen_to_estimates(limits, means[pairs$first] - means[pairs$second])
  new_frame(
    orient_limits(samples$scale, limits$lower, limits$upper),
    method = paste(if (paired) "paired" else "independent", limits$method), note = NA_character_
  )
}

estimate_proxy_means <- function(samples, call) {
  split <- split_proxy_samples(samples)
  means <- compute_estimates(split$parts, expected_loss(), call)
  sums <- core_totals(means, split$terms$sum, nrow(samples$index))
  clamp_to_range(replace(sums, is.nan(sums), NA), get_loss_support(samples$scale))
}

# Limits on the mean of each sample at `pairs$first` minus that at `pairs$second`, on the loss
# scale. `alpha` is the error rate of each one-sided limit. The samples are independent.
compute_unpaired_proxy_limits <- function(samples, pairs, alpha, call) {
  split <- split_proxy_samples(samples)
  rows <- vctrs::vec_group_loc(split$terms$sum)$loc
  select_terms <- function(indices, coefficient) {
    terms <- vctrs::vec_slice(split$terms, unlist(rows[indices]))
    terms$sum <- rep.int(seq_along(indices), lengths(rows)[indices])
    replace(terms, "coefficient", coefficient)
  }
  terms <- vctrs::vec_rbind(select_terms(pairs$first, 1), select_terms(pairs$second, -1))
  compute_proxy_sum_limits(split$parts, terms, get_difference_support(samples), alpha, 2L, call)
}

get_difference_support <- function(samples) {
  support <- get_loss_support(samples$scale)
  c(-1, 1) * subtract_rounding_up(support[[2]], support[[1]])
}

# The differences between the units of the paired samples at the indices `first` and `second`, as
# one sample of i.i.d. units with a proxy.
subtract_proxy_samples <- function(samples, first, second) {
  scale <- new_scale(get_difference_support(samples))
  subtract_units <- function(samples, first, second) {
    difference <- average_units(slice_samples(samples, first))
    subtrahend <- average_units(slice_samples(samples, second))$records
    for (column in setdiff(names(subtrahend), "count")) {
      difference$records[[column]] <- difference$records[[column]] - subtrahend[[column]]
    }
    replace(difference, "scale", list(scale))
  }
  difference <- subtract_units(samples, first, second)
  unlabelled_sample <- samples$index$unlabelled_sample
  difference$unlabelled <- subtract_units(
    samples$unlabelled, unlabelled_sample[[first]], unlabelled_sample[[second]]
  )
  difference$index$unlabelled_sample <- 1L
  difference
}

# As compute_unpaired_proxy_limits(), for samples of the same units.
compute_paired_proxy_limits <- function(samples, pairs, alpha, call) {
  vctrs::vec_rbind(!!!Map(function(first, second) {
    difference <- subtract_proxy_samples(samples, first, second)
    split <- split_proxy_samples(difference)
    compute_proxy_sum_limits(split$parts, split$terms, difference$scale$support, alpha, 2L, call)
  }, pairs$first, pairs$second))
}
