# Limits on a mean from labels and a proxy. With the proxy weight w, the mean loss is
# E(loss - w * proxy), from the labelled units, plus E(w * proxy), from the unlabelled ones. That is
# a sum of two independent means, whatever the proxy.

# The end of the label of a method that uses the proxy.
proxy_suffix <- " with a proxy"

# Returns the `parts` of `samples`, which are i.i.d. samples, and their `terms` for
# compute_sum_limits(), with one sum for each sample. Where the proxy is not used, w is 0.
split_proxy_samples <- function(samples, is_used = uses_proxy(samples)) {
  labelled <- average_units(samples)
  unlabelled <- slice_samples(samples$unlabelled, samples$index$unlabelled_sample[is_used])
  proxy_weight <- samples$design$proxy_weight
  weights <- proxy_weight * is_used
  support <- get_loss_support(samples$scale)
  # The mean of a cluster may be rounded to just outside the support.
  clamp <- function(values) if (has_ids(samples)) clamp_to_range(values, support) else values
  records <- labelled$records
  residuals <- clamp(records$upper_endpoint) -
    rep.int(weights, labelled$index$record_count) * clamp(records$proxy)
  parts <- new_counted_samples(
    c(residuals, proxy_weight * clamp(unlabelled$records$upper_endpoint)),
    c(records$count, unlabelled$records$count), new_scale(c(-Inf, Inf)),
    c(labelled$index$record_count, unlabelled$index$record_count)
  )
  list(parts = parts, terms = new_frame(
    sum = c(seq_along(is_used), which(is_used)), sample = seq_len(nrow(parts$index)),
    coefficient = 1,
    support_min = c(support[[1]] - weights * support[[2]], weights[is_used] * support[[1]]),
    support_max = c(support[[2]] - weights * support[[1]], weights[is_used] * support[[2]])
  ))
}

# As compute_sum_limits(), widened by the rounding error of the residuals and clamped to `support`,
# the range of each sum.
compute_proxy_sum_limits <- function(parts, terms, support, alpha, sides, call, target = NULL) {
  rounding_error <- 8 * .Machine$double.eps * max(abs(c(terms$support_min, terms$support_max)))
  targets <- if (!is.null(target)) rep(target - rounding_error, max(terms$sum))
  limits <- compute_sum_limits(parts, terms, alpha, sides, call, targets)
  limits$estimate <- clamp_to_range(limits$estimate, support)
  limits$lower <- clamp_to_range(limits$lower - rounding_error, support)
  limits$upper <- clamp_to_range(limits$upper + rounding_error, support)
  if (!is.null(target) && (target < support[[1]] || target >= support[[2]])) {
    limits$p_value <- as.double(target < support[[1]])
  }
  limits$method <- paste0(limits$method, proxy_suffix)
  limits
}

# Replaces the `limits` from the labels alone in the samples that use the proxy. `limits` has a row
# for each sample and element of `specs`. The column `margin_ratio` is the margin of error over that
# of the labels alone.
apply_proxy <- function(limits, samples, specs, targets, call) {
  if (!has_proxy(samples)) {
    return(limits)
  }
  is_used <- uses_proxy(samples)
  limits$margin_ratio <- NA_real_
  if (!any(is_used)) {
    return(limits)
  }
  split <- split_proxy_samples(slice_samples(samples, which(is_used)))
  support <- get_loss_support(samples$scale)
  for (index in seq_along(specs)) {
    sides <- if (is.null(specs[[index]]$lower)) 1L else 2L
    sums <- compute_proxy_sum_limits(
      split$parts, split$terms, support, specs[[index]]$upper$alpha, sides, call, targets[index]
    )
    rows <- limits$risk == index & is_used[limits$sample]
    origin <- if (sides == 1) "estimate" else "lower"
    sums$margin_ratio <- (sums$upper - sums[[origin]]) / (limits$upper - limits[[origin]])[rows]
    for (column in intersect(names(sums), names(limits))) limits[[column]][rows] <- sums[[column]]
  }
  limits
}
