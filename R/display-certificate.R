# Formats a certificate as text, tables and a figure.

# The certificate `x` with the columns `decision` and `index`, the row number, in its `table`.
add_row_decisions <- function(x) {
  x$table$decision <- decide_certificate_rows(x)
  x$table$index <- seq_len(nrow(x$table))
  x$notes[x$table$decision == "pass"] <- NA
  x
}

# The rank of each of `rows`, 1 being the best: certified rows first and failing rows last, then by
# ascending p-value, then by the excess of the estimate over the target.
rank_certificate_rows <- function(rows, scale) {
  excess <- orient_values(scale, rows$estimate - rows$target)
  order(order(!rows$certified, rows$decision == "fail", rows$p_value, excess))
}

list_trivial_targets <- function(x) {
  x$table$target[are_trivial_targets(x$samples$scale, x$table$target)]
}

# The names of the predictors that an ordered procedure did not reach.
list_unreached_predictors <- function(x) {
  tested <- get_predictor_names(x$samples)[is_tested(x$samples, x$analysis)]
  intersect(x$table$predictor[test_certificate_rows(x)$alpha == 0], tested)
}

# A sentence that names those predictors, or NULL.
describe_untested_predictors <- function(x) {
  unreached <- list_unreached_predictors(x)
  if (length(unreached) == 0) {
    NULL
  } else if (x$analysis$procedure == "fixed_sequence") {
    tested <- get_predictor_names(x$samples)[is_tested(x$samples, x$analysis)]
    stop_name <- setdiff(tested, list_certified_predictors(x))[[1]]
    sprintf("Testing stopped at %s, and did not reach %s.", stop_name, format_list(unreached, 4))
  } else {
    sprintf("Testing did not reach %s.", format_list(unreached, 4))
  }
}

# A phrase such as "the mean of loss for a in group b" for each of the `rows` of the result `x`.
describe_row_subjects <- function(x, rows) {
  paste0("the ", describe_risks(x)[rows$risk], describe_sample(x$samples, rows))
}

# A sentence on the rows that fail, the worst first; NULL if there are none.
describe_failures <- function(x, digits) {
  scale <- x$samples$scale
  rows <- vctrs::vec_slice(x$table, x$table$decision == "fail")
  if (nrow(rows) == 0) {
    return(NULL)
  }
  count <- nrow(rows)
  ranked <- order(rank_certificate_rows(rows, scale), decreasing = TRUE)
  rows <- vctrs::vec_slice(rows, utils::head(ranked, max_listed_failures))
  claims <- paste0(
    describe_row_subjects(x, rows), " is ", choose_by_direction(scale, "above", "below"),
    " its target of ", format_values(x, rows$target, rows$risk, NULL, NULL, "text"),
    describe_estimates(x, rows, digits)
  )
  format_failures(format_claim_prefix(x), claims, count)
}

# A sentence on the tested predictors that are neither certified nor failing, or NULL.
describe_inconclusive <- function(x) {
  rows <- x$table
  decided <- rows$predictor[rows$certified | rows$decision == "fail"]
  names <- setdiff(rows$predictor, c(decided, list_unreached_predictors(x)))
  if (length(names) == 0) {
    return(NULL)
  }
  is_inconclusive <- rows$predictor %in% names & rows$decision == "inconclusive"
  groups <- if (is_grouped(x$samples)) unique(rows$group[is_inconclusive])
  paste0(
    "Inconclusive", if (has_predictor_names(x$samples)) paste(" for", format_list(names, 6)),
    if (length(groups) > 0) {
      paste0(" in group", if (length(groups) > 1) "s", " ", format_list(groups, 4))
    },
    inconclusive_meaning
  )
}

# The sentences that state the outcome. `x` is from add_row_decisions().
describe_certificate_outcome <- function(x, digits) {
  samples <- x$samples
  targets <- format_values(x, x$analysis$targets, names(x$analysis$risks), NULL, NULL, "text")
  claim <- paste0(
    format_list(paste("the", describe_risks(x), "is", get_bound_relation(samples$scale), targets)),
    describe_group_scope(get_group_names(samples))
  )
  certified <- list_certified_predictors(x)
  c(
    if (length(certified) > 0) {
      paste0(
        format_claim_prefix(x), claim,
        if (has_predictor_names(samples)) paste(" for", format_list(certified, 8)), "."
      )
    } else {
      describe_unmet_requirement(x, paste0(describe_population(samples), claim))
    },
    describe_trivial_targets(list_trivial_targets(x)),
    describe_failures(x, digits), describe_inconclusive(x), describe_empty_groups(samples),
    describe_untested_predictors(x)
  )
}

#' @export
get_result_overview.risk_certificate <- function(x) {
  cbind(
    NextMethod(), procedure = x$analysis$procedure, certified = length(list_certified_predictors(x))
  )
}

#' @export
format_result_sentence.risk_certificate <- function(x, digits) {
  paste(describe_certificate_outcome(add_row_decisions(x), digits), collapse = " ")
}

#' @export
build_result_report.risk_certificate <- function(x, digits, n) {
  x <- add_row_decisions(x)
  scale <- x$samples$scale
  alphas <- test_certificate_rows(x)$alpha
  format_columns <- function(rows) {
    bounds <- compute_certificate_bounds(x, rows$index)
    c(if (has_several_models(x)) format_model_columns(rows, alphas[rows$index]), list(
      bound = format_bounds(x, bounds, rows$risk, digits, targets = rows$target),
      target = format_values(x, rows$target, rows$risk, NULL, NULL), decision = rows$decision
    ))
  }
  report <- build_sample_report(
    x, format_certificate_title(x), rank_certificate_rows(x$table, scale), format_columns,
    digits, n, describe_incomplete_predictors(x$samples, "not certified"),
    explain_certificate_columns(x, choose_by_direction(scale, "upper", "lower"), alphas),
    lead = describe_certificate_outcome(x, digits)
  )
  if (has_several_models(x)) arrange_model_columns(report, x) else report
}

# Shows the columns of format_model_columns() once per model. If a model has several groups or
# measures, they form a table of their own. Otherwise the measure moves to the title, for width.
arrange_model_columns <- function(report, x) {
  table <- report$table
  model_columns <- c("certified", "p_adjusted", "alpha")
  if (is_grouped(x$samples) || length(x$analysis$risks) > 1) {
    report$table <- vctrs::vec_unique(table[c("predictor", model_columns)])
    report$detail <- list(
      title = "Tests of each model", table = table[setdiff(names(table), model_columns)]
    )
  } else {
    report$title <- paste0(report$title, ". Measure: ", get_risk_labels(x))
    report$table <- table[setdiff(union(c("predictor", model_columns), names(table)), "risk")]
  }
  report
}

#' @export
build_result_figure.risk_certificate <- function(x) {
  x <- add_row_decisions(x)
  rows <- x$table
  limits <- bind_certificate_limits(
    compute_certificate_bounds(x), compute_opposite_bounds(x, rows$decision), rows$decision
  )
  build_sample_figure(
    x, rank_certificate_rows(rows, x$samples$scale), limits,
    legend = certificate_legend, title = format_certificate_plot_title(x),
    chosen = rows$decision == "pass", failed = rows$decision == "fail", reference = rows$target
  )
}
