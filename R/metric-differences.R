# Confidence limits on the differences in one metric between paired samples.
# vignette("decisions") has the proofs.

# Returns `lower`, `upper` and `method` for each of `pairs`, whose samples both have observations.
# `alpha` is the error rate of each limit.
compute_metric_differences <- function(quantity, data, table, pairs, alpha, analysis, call) {
  metric <- get_quantity_definition(quantity)
  compare_means <- function(metric, alpha) {
    compute_metric_mean_differences(metric, data, table, pairs, alpha, analysis, call)
  }
  if (metric$kind == "auc") {
    compute_auc_differences(data, table, pairs, alpha, call)
  } else if (metric$kind == "average" && has_independent_classes(table, analysis)) {
    compute_class_sum_differences(data, table, pairs, alpha, call)
  } else if (metric$kind == "average") {
    limits <- lapply(lapply(metric$components, get_metric_definition), compare_means, alpha / 2)
    new_frame(
      lower = average_limits(limits[[1]]$lower, limits[[2]]$lower, -1),
      upper = average_limits(limits[[1]]$upper, limits[[2]]$upper, 1),
      method = paste0(average_method_prefix, limits[[1]]$method)
    )
  } else if (metric$kind == "ratio" && !has_fixed_denominator(metric)) {
    compute_ratio_differences(metric, data, table, pairs, alpha, analysis, call)
  } else if (is.null(metric$transform)) {
    compare_means(metric, alpha)
  } else {
    squares <- compare_means(metric, alpha * (1 - root_alpha_fraction))
    evaluate <- new_evaluator(quantity, data, table, "both", analysis, call)
    roots <- evaluate(seq_len(nrow(table$samples$index)), alpha * root_alpha_fraction / 2)
    convert_square_differences(squares, roots, pairs)
  }
}

# The fraction of the error rate of a limit on a difference of RMSEs allocated to the RMSEs.
root_alpha_fraction <- 0.2

# Limits on r1 - r2 = (r1^2 - r2^2) / (r1 + r2), from those on the difference of `squares` and on
# the `roots` of each sample. The magnitude of r1 - r2 is at most the root of that of r1^2 - r2^2.
convert_square_differences <- function(squares, roots, pairs) {
  totals <- lapply(
    roots[c("lower", "upper")], function(root) root[pairs$first] + root[pairs$second]
  )
  convert_upper <- function(upper) {
    limit <- ifelse(upper > 0, pmin(upper / totals$lower, sqrt(abs(upper))), upper / totals$upper)
    limit <- ifelse(is.na(limit), ifelse(upper > 0, Inf, 0), limit)
    limit * (1 + sign(limit) * 4 * .Machine$double.eps)
  }
  new_frame(
    lower = -convert_upper(-squares$lower), upper = convert_upper(squares$upper),
    method = squares$method
  )
}

# A mean, or a ratio whose denominator is the same for all models.
compute_metric_mean_differences <- function(metric, data, table, pairs, alpha, analysis, call) {
  samples <- build_metric_samples(data, metric, table, "both", analysis, call)
  if (metric$kind == "ratio" && table$has_repeated_ids) {
    check_equal_denominators(samples, pairs, metric, call)
  }
  test <- select_mean_test(samples$design, analysis$method)
  first <- c(pairs$first, pairs$second)
  second <- c(pairs$second, pairs$first)
  is_observed <- samples$index$units[first] > 0
  upper <- replace(rep(Inf, length(first)), is_observed, compare_samples(
    samples, first[is_observed], second[is_observed], expected_loss(), NULL, test, alpha, call
  ))
  forward <- seq_len(nrow(pairs))
  new_frame(
    orient_limits(samples$scale, -upper[-forward], upper[forward]),
    method = paste("paired", get_mean_test_label(test, analysis$method))
  )
}

# Aborts unless each cluster has the same weight in the denominator for both samples of each pair.
check_equal_denominators <- function(samples, pairs, metric, call) {
  units <- samples$index$units
  weights <- sum_unit_weights(samples)
  ids <- replace(integer(sum(units)), get_global_unit_index(samples), samples$records$id)
  first <- list_run_elements(units, pairs$first)
  second <- list_run_elements(units, pairs$second)
  is_equal <- all(units[pairs$first] == units[pairs$second]) && all(ids[first] == ids[second]) &&
    all(abs(weights[first] - weights[second]) <= weight_tolerance * weights[first])
  if (!is_equal) {
    abort_input(c(
      "To compare the {metric$noun}, each id must have the same proportion of {metric$denominator}
       for every model.",
      i = "Give every model the same rows of each id, with the same {.arg truth}."
    ), call)
  }
}

# Aborts if an id that has one row for each model has different true values in them.
check_paired_truth <- function(table, call) {
  truth <- table$predictions$truth[table$source_rows %||% TRUE]
  if (table$has_repeated_ids) {
    sizes <- table$samples$index$record_count
    cells <- new_frame(sample = rep.int(seq_along(sizes), sizes), case = table$cases)
    truth[table$cases %in% table$cases[vctrs::vec_duplicate_detect(cells)]] <- NA
  }
  case_truth <- vector(typeof(truth), max(table$cases))
  if (anyNA(truth)) {
    case_truth[table$cases[!is.na(truth)]] <- truth[!is.na(truth)]
  } else {
    case_truth[table$cases] <- truth
  }
  conflicts <- which(truth != case_truth[table$cases])
  if (length(conflicts) > 0) {
    abort_input(c(
      "Row {table$source_rows[conflicts[[1]]]} has a different {.arg truth} from another
       model's row with the same {.arg id}.",
      i = "{.arg id} must identify the case, as {.field .row} does in tidymodels' predictions."
    ), call)
  }
}

# The classes are independent samples of the differences between two models' successes.
compute_class_sum_differences <- function(data, table, pairs, alpha, call) {
  # For each pair of outcome codes, the cell of its difference within its class.
  outcomes <- match(1:9, class_outcome_codes) - 1L
  cells <- outer(outcomes, outcomes, function(first, second) {
    first %% 2L - second %% 2L + 2L + 3L * (first %/% 2L)
  })
  counts <- matrix(count_outcome_pairs(data, table, pairs$first, pairs$second, cells), 3)
  limits <- compute_class_sum_limits(-1:1, counts, new_scale(c(-1, 1)), alpha, 2L, NULL, call)
  new_frame(limits[c("lower", "upper")], method = paste("paired", limits$method))
}

# Returns the limits from `compare(first_side, second_side)`. The sides are the directions in which
# the missing values of each pair's samples are imputed: the worst case for each limit in turn.
compare_imputed_samples <- function(data, table, compare) {
  limits <- compare("upper", "lower")
  lower <- if (imputes_values(data, table)) compare("lower", "upper")$lower else limits$lower
  new_frame(lower = lower, upper = limits$upper, method = paste("paired", limits$method))
}

compute_auc_differences <- function(data, table, pairs, alpha, call) {
  samples <- data$auc_samples
  compare_imputed_samples(data, table, function(first_side, second_side) {
    compute_auc_difference_limits(
      samples[[first_side]][pairs$first], samples[[second_side]][pairs$second], alpha, call
    )
  })
}

# A ratio whose denominator depends on the model.
compute_ratio_differences <- function(metric, data, table, pairs, alpha, analysis, call) {
  if (is_anytime(analysis$method)) {
    abort_input(c(
      "A difference in the {metric$noun} cannot be combined with {.fn anytime}: no proof covers the
       two together.",
      i = "Leave out {.arg method}, or compare {.val accuracy}, {.val sens} and {.val spec}."
    ), call)
  }
  # For each side, the numerator and denominator of each outcome code.
  code_terms <- lapply(c(lower = 0, upper = 1), function(endpoint) {
    outcomes <- impute_outcomes(metric, endpoint)
    terms <- list(as.double(outcomes %in% 1), as.double(!is.na(outcomes)))
    # 2 J / (1 + J) is the ratio of the same numerator to the mean of numerator and denominator.
    if (is.null(metric$transform)) terms else list(terms[[1]], (terms[[1]] + terms[[2]]) / 2)
  })
  compare_terms <- function(first, second, counts = NULL) {
    terms <- Map(cbind, first, second)
    compute_ratio_difference_limits(terms[[1]], terms[[2]], counts, alpha, call)
  }
  if (is_iid_design(table$observations$design)) {
    counts <- count_outcome_pairs(data, table, pairs$first, pairs$second)
    return(compare_imputed_samples(data, table, function(first_side, second_side) {
      first <- lapply(code_terms[[first_side]], rep, 9)
      compare_terms(first, lapply(code_terms[[second_side]], rep, each = 9), counts)
    }))
  }
  sum_units <- new_unit_sum_function(data, table, call)
  vctrs::vec_rbind(!!!map_with_progress(nrow(pairs), "Comparing", function(pair) {
    compare_imputed_samples(data, table, function(first_side, second_side) {
      compare_terms(
        sum_units(pairs$first[[pair]], code_terms[[first_side]]),
        sum_units(pairs$second[[pair]], code_terms[[second_side]])
      )
    })
  }))
}

# Returns a function of a `sample` and of `terms`, each with a value for every outcome code. It
# gives the weighted sum of each term in each unit of that sample, in the order of the cases.
new_unit_sum_function <- function(data, table, call) {
  is_dropped <- are_dropped(data, table)
  observations <- weight_cluster_rows(table$observations, table, is_dropped)
  columns <- c(observations$table[c("id", "weight")], list(code = data$values))
  columns <- lapply(columns, split_observations, table, is_dropped)
  function(sample, terms) {
    weights <- columns$weight[[sample]]
    units <- core_number_units(columns$id[[sample]], length(weights))
    sum_rows <- function(x) core_totals(x, units$units, units$counts)
    check_id_weights(sum_rows(weights), observations$design, call)
    lapply(terms, function(term) pmin(1, sum_rows(weights * term[columns$code[[sample]]])))
  }
}
