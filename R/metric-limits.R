# Confidence limits and p-values for one quantity. vignette("decisions") has the proofs.
#
# An evaluator is a function of `samples` (row indices of `table$samples$index`), the error rate
# `alpha` of each limit and an optional `target`. It returns a row for each sample, on the user's
# scale: `n`, `units`, `effective_size`, `estimate`, `lower`, `upper`, `p_value`, `method` and
# `note`. It computes the limit at one `side`, "lower" or "upper", or "both". The other limit is the
# end of the range. The p-value is small if the limit meets `target`.

new_evaluator <- function(quantity, data, table, side, analysis, call) {
  metric <- get_quantity_definition(quantity)
  if (side == "both" && metric$kind != "mean" && imputes_values(data, table)) {
    sides <- lapply(c("lower", "upper"), function(side) {
      new_evaluator(quantity, data, table, side, analysis, call)
    })
    return(function(samples, alpha) {
      replace(sides[[1]](samples, alpha), "upper", sides[[2]](samples, alpha)["upper"])
    })
  }
  evaluate <- switch(metric$kind,
    mean = ,
    ratio = new_sample_evaluator(quantity, metric, data, table, side, analysis, call),
    average = if (has_independent_classes(table, analysis)) {
      new_class_sum_evaluator(data, table, side, call)
    } else {
      new_average_evaluator(quantity, data, table, side, analysis, call)
    },
    auc = new_auc_evaluator(data, side, call),
    abort_unknown("kind of metric", metric$kind)
  )
  range <- data$scale$support
  function(samples, alpha, target = NULL) {
    limits <- evaluate(samples, check_alpha(alpha, call), target)
    is_empty <- is.na(limits$estimate)
    limits$estimate[is_empty] <- NA
    limits$p_value[is_empty] <- 1
    limits$lower <- replace(pmax(limits$lower, range[[1]]), is_empty | side == "upper", range[[1]])
    limits$upper <- replace(pmin(limits$upper, range[[2]]), is_empty | side == "lower", range[[2]])
    notes <- limits$note %||% rep(NA_character_, nrow(limits))
    limits$note <- replace(notes, is_empty, explain_empty_denominator(metric, table))
    limits
  }
}

explain_empty_denominator <- function(metric, table, prefix = "There") {
  denominator <- switch(metric$kind,
    mean = "observed values",
    ratio = metric$denominator,
    "events, or no non-events"
  )
  paste0(
    prefix, " are no ", denominator, if (has_weights(table$samples)) " with a positive weight",
    ", so this measure cannot be estimated."
  )
}

# The risk whose upper limit, on losses oriented for `side`, is that limit of `quantity`.
get_side_risk <- function(quantity, side) {
  if (is.null(quantity$level)) {
    return(quantity$risk)
  }
  new_quantile_risk(if (side == "lower") snap_level(1 - quantity$level) else quantity$level)
}

# The evaluator of a mean, a ratio or a risk of a column, which compute_limits() bounds.
new_sample_evaluator <- function(quantity, metric, data, table, side, analysis, call) {
  # The opposite limit of a CVaR is of the same tail, so it comes from a two-sided analysis.
  is_opposite_tail <- quantity$risk$kind == "cvar" && side != quantity$side
  sample_side <- if (is_opposite_tail) "both" else side
  all_samples <- build_unpaired_samples(data, metric, table, sample_side, analysis, call)
  risks <- list(get_side_risk(quantity, side))
  sides <- 1L + (sample_side == "both")
  direction <- if (side == "lower") 1 else -1
  function(indices, alpha, target) {
    samples <- slice_samples(all_samples, indices)
    analysis <- modify_spec(analysis,
      risks = risks, sides = sides, procedure = NULL, alpha = alpha * (1 + (side == "both")),
      targets = if (!is.null(target)) transform_outward(metric$inverse, target, direction)
    )
    limits <- compute_limits(samples, analysis, call)
    interval <- orient_limits(samples$scale, if (sides == 2) limits$lower else NA, limits$upper)
    new_frame(
      n = samples$index$n, units = samples$index$units,
      effective_size = if (has_weights(table$samples)) samples$index$effective_size,
      estimate = convert_estimates(limits$estimate, samples, metric),
      lower = transform_outward(metric$transform, interval$lower, -1) + 0,
      upper = transform_outward(metric$transform, interval$upper, 1) + 0,
      p_value = limits$p_value, method = limits$method,
      note = if (!isTRUE(samples$scale$is_binary) && !is_opposite_tail) {
        explain_quantity_limits(quantity, limits, samples, analysis, call)
      }
    )
  }
}

# Converts the `estimates` of `samples` from the loss scale to that of `metric`.
convert_estimates <- function(estimates, samples, metric) {
  estimates <- replace(orient_values(samples$scale, estimates), samples$index$n == 0, NA)
  (metric$transform %||% identity)(estimates) + 0
}

# The estimate that the evaluator for `side` gives for each sample, without the cost of its limits.
# It depends only on the kind of metric, whereas the evaluator also depends on the design.
estimate_quantity <- function(quantity, data, table, side, analysis, call) {
  metric <- get_quantity_definition(quantity)
  if (side == "both" && metric$kind != "mean") side <- "lower"
  estimates <- switch(metric$kind,
    mean = ,
    ratio = {
      samples <- build_unpaired_samples(data, metric, table, side, analysis, call)
      risk <- get_side_risk(quantity, side)
      convert_estimates(compute_estimates(samples, risk, call), samples, metric)
    },
    average = Reduce(
      `+`, lapply(list_components(quantity), estimate_quantity, data, table, side, analysis, call)
    ) / 2,
    auc = get_auc_estimates(data$auc_samples[[side]]),
    abort_unknown("kind of metric", metric$kind)
  )
  replace(estimates, is.na(estimates), NA)
}

explain_quantity_limits <- function(quantity, limits, samples, analysis, call) {
  if (quantity$risk$kind != "quantile" && is.infinite(get_support_max(samples))) {
    return(explain_missing_support(quantity, samples$scale))
  }
  if (is.null(quantity$column)) {
    return(NULL)
  }
  explain_limits(limits, samples, analysis, "upper", call)
}

explain_missing_support <- function(quantity, scale) {
  paste0(
    "No finite support: this measure depends on the ",
    choose_by_direction(scale, "maximum", "minimum"), " possible ",
    get_quantity_definition(quantity)$value_name %||% "value", ", and more data ",
    "cannot replace it. Declare it, as in support = list(",
    deparse1(as.name(quantity$column %||% quantity$metric), backtick = TRUE), " = c(min, max)).",
    if (identical(quantity$metric, "mn_log_loss")) {
      " Probabilities are clamped, so c(0, 36.05) is always valid."
    }
  )
}

# Whether the events and the non-events are two independent samples of fixed sizes. An observation
# with no known class would be imputed into both.
has_independent_classes <- function(table, analysis) {
  has_iid_rows(table) && uses_direct_method(analysis) && table$input$spec$missing != "worst"
}

# Limits on the mean of the means of two independent samples, for each pair of them. `counts` has a
# row for each of `values`, and two consecutive columns for each pair.
compute_class_sum_limits <- function(values, counts, scale, alpha, sides, target, call) {
  losses <- rep.int(orient_values(scale, as.double(values)), ncol(counts))
  sizes <- rep.int(length(values), ncol(counts))
  samples <- new_counted_samples(losses, as.double(counts), scale, sizes)
  columns <- seq_len(ncol(counts))
  terms <- list(sum = (columns + 1) %/% 2, sample = columns, coefficient = rep(0.5, ncol(counts)))
  limits <- compute_sum_limits(
    samples, terms, alpha, sides, call, if (!is.null(target)) orient_values(scale, target)
  )
  n <- colSums(matrix(samples$index$n, 2))
  new_frame(
    n = n, units = n, estimate = orient_values(scale, limits$estimate) + 0,
    lapply(orient_limits(scale, limits$lower, limits$upper), `+`, 0),
    p_value = limits$p_value, method = limits$method
  )
}

# The codes of core_encode_outcomes() for false negatives, true positives, false positives and true
# negatives: the failures and successes of each class.
class_outcome_codes <- c(2L, 5L, 4L, 1L)

new_class_sum_evaluator <- function(data, table, side, call) {
  counts <- count_outcomes(data, table)
  scale <- orient_scale(data$scale, side)
  function(samples, alpha, target) {
    class_counts <- matrix(counts[class_outcome_codes, samples], 2)
    compute_class_sum_limits(0:1, class_counts, scale, alpha, 1L + (side == "both"), target, call)
  }
}

# The mean of two limits in [-1, 1], rounded in `direction`.
average_limits <- function(first, second, direction) {
  direction * subtract_rounding_up(direction * first, -direction * second) / 2
}

average_method_prefix <- "each class by "

# Averages the limits of the components of `quantity`, each at half the error rate.
new_average_evaluator <- function(quantity, data, table, side, analysis, call) {
  evaluators <- lapply(list_components(quantity), new_evaluator, data, table, side, analysis, call)
  n <- table$samples$index$n - count_by_sample(table, are_dropped(data, table))
  units <- count_retained_units(data, table)
  # H0 implies that one component misses its target, for any allocation of `target`. Allocating in
  # proportion to the margins of error makes the p-value agree with the limit.
  compute_p_value <- function(sample, estimates, limits, alpha, target) {
    if (anyNA(estimates)) {
      return(1)
    }
    direction <- if (side == "lower") 1 else -1
    margins <- pmax(abs(estimates - limits), 1e-9)
    first <- estimates[[1]] + (2 * target - sum(estimates)) * margins[[1]] / sum(margins)
    first <- min(max(first, 2 * target - 1, 0), 2 * target, 1)
    targets <- c(first, direction * subtract_rounding_up(direction * 2 * target, direction * first))
    test_component <- function(evaluate, target) evaluate(sample, alpha / 2, target)$p_value
    min(1, 2 * max(mapply(test_component, evaluators, targets)))
  }
  function(samples, alpha, target) {
    limits <- lapply(evaluators, function(evaluate) evaluate(samples, alpha / 2))
    bind_components <- function(column) cbind(limits[[1]][[column]], limits[[2]][[column]])
    estimates <- bind_components("estimate")
    p_values <- if (!is.null(target)) {
      bounds <- bind_components(side)
      unlist(map_with_progress(length(samples), "Testing", function(row) {
        compute_p_value(samples[[row]], estimates[row, ], bounds[row, ], alpha, target)
      }))
    }
    new_frame(
      n = n[samples], units = units[samples],
      estimate = rowMeans(estimates),
      lower = average_limits(limits[[1]]$lower, limits[[2]]$lower, -1),
      upper = average_limits(limits[[1]]$upper, limits[[2]]$upper, 1),
      p_value = p_values %||% 1, method = paste0(average_method_prefix, limits[[1]]$method)
    )
  }
}

new_auc_evaluator <- function(data, side, call) {
  auc_samples <- data$auc_samples[[if (side == "upper") "upper" else "lower"]]
  function(samples, alpha, target) {
    samples <- auc_samples[samples]
    limits <- compute_auc_limits(samples, alpha, if (side == "both") 2 else side, call, target)
    n <- vapply(samples, function(sample) sum(sample$class_sizes), 0)
    new_frame(
      n = n, units = n, limits[c("estimate", "lower", "upper")],
      p_value = if (side == "lower") limits$p_greater else limits$p_less, method = limits$method
    )
  }
}

# With equally weighted clusters by default, aborts if an estimate from the pooled rows is outside
# the `limits` of `quantity`; see limits-pooled.R. `combine` maps the estimates of all samples to
# those of the rows of `limits`.
check_pooled_quantity <- function(limits, quantity, data, table, side, analysis, call,
                                  combine = identity) {
  if (!table$has_repeated_ids || !isTRUE(table$samples$design$is_default_weighting)) {
    return(invisible())
  }
  pooled <- estimate_quantity(quantity, data, pool_metric_table(table), side, analysis, call)
  limits$pooled <- combine(pooled)
  check_pooled_estimates(limits, table$samples$design, call, function(row) {
    subject <- paste0(if (!identical(combine, identity)) "difference in ", quantity$name)
    list(subject = subject, values = c(row$estimate, row$pooled))
  })
}
