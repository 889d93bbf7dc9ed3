# Formats the result of certify_metrics().

list_certified_models <- function(x) {
  unique(x$table$model[x$table$certified])
}

# `x` as the functions of display-common-certificate.R take it.
view_certificate <- function(x) {
  table <- new_frame(predictor = x$table$model, x$table[c("certified", "p_adjusted", "decision")])
  list(table = table, samples = x$samples, analysis = x$analysis)
}

# 1 for each of the `rows` of `x$table` whose target is a maximum, and -1 for a minimum.
get_criterion_signs <- function(x, rows = seq_len(nrow(x$table))) {
  ifelse(get_quantity_field(x$quantities, "side") == "upper", 1, -1)[x$rows$quantity[rows]]
}

# The targets of `x` that are at or beyond the worst end of their support.
list_trivial_criterion_targets <- function(x) {
  unlist(lapply(x$quantities, function(quantity) {
    scale <- orient_scale(quantity$scale, quantity$side)
    if (are_trivial_targets(scale, quantity$target)) quantity$target
  }))
}

format_criterion_target <- function(x, quantity) {
  format_values(view_quantity_values(x, quantity), quantity$target, 1, NULL, NULL, "text")
}

# A phrase that states every criterion. One that is repeated for each class is stated once.
describe_criteria <- function(x) {
  labels <- get_quantity_field(x$quantities, "criterion")
  describe_criterion <- function(quantity, class_count) {
    if (class_count > 1) quantity$class <- NULL
    paste0(
      "the ", describe_quantity(quantity, x),
      if (class_count > 1) paste(" of each of the", class_count, "classes"),
      if (quantity$side == "upper") " is at most " else " is at least ",
      format_criterion_target(x, quantity)
    )
  }
  claims <- Map(
    describe_criterion, x$quantities[!duplicated(labels)],
    vctrs::vec_count(labels, "location")$count
  )
  scope <- describe_group_scope(get_group_names(x$samples))
  paste0(format_list(unlist(claims)), if (nzchar(scope) && length(claims) > 1) ", all", scope)
}

# A sentence on the rows that fail; NULL if there are none.
describe_failed_criteria <- function(x, digits) {
  failed <- which(x$table$decision == "fail")
  if (length(failed) == 0) {
    return(NULL)
  }
  rows <- utils::head(failed, max_listed_failures)
  claims <- format_by_quantity(x, rows, function(view, quantity, indices) {
    paste0(
      if (quantity$side == "upper") "above" else "below", " its target of ",
      format_criterion_target(x, quantity),
      describe_estimates(view, view_rows(x, rows[indices]), digits)
    )
  })
  claims <- paste(describe_metric_subjects(x, rows), "is", claims)
  format_failures(format_metric_prefix(x), claims, length(failed))
}

# A sentence on the inconclusive rows of the models that fail no criterion; NULL if there are none.
describe_inconclusive_criteria <- function(x) {
  table <- x$table
  failing <- table$model[table$decision == "fail"]
  rows <- which(table$decision == "inconclusive" & !table$model %in% failing)
  if (length(rows) > 0) {
    paste0(
      "Inconclusive for ", format_list(describe_metric_subjects(x, rows), 4), inconclusive_meaning
    )
  }
}

describe_metric_outcome <- function(x, digits) {
  samples <- x$samples
  certified <- list_certified_models(x)
  c(
    if (length(certified) > 0) {
      models <- if (has_predictor_names(samples)) paste0("for ", format_list(certified, 8), ", ")
      paste0(format_metric_prefix(x), models, describe_criteria(x), ".")
    } else {
      describe_unmet_requirement(x, paste0(describe_metric_population(x), describe_criteria(x)))
    },
    describe_trivial_targets(list_trivial_criterion_targets(x)),
    describe_failed_criteria(x, digits), describe_inconclusive_criteria(x),
    describe_empty_groups(samples), describe_incomplete_predictors(samples, "not certified")
  )
}

#' @export
format_result_sentence.metric_certificate <- function(x, digits) {
  paste(describe_metric_outcome(x, digits), collapse = " ")
}

#' @export
build_result_report.metric_certificate <- function(x, digits, n) {
  format_columns <- function(rows) {
    table <- vctrs::vec_slice(x$table, rows)
    bounds <- format_by_quantity(x, rows, function(view, quantity, indices) {
      view$samples$scale <- orient_scale(view$samples$scale, quantity$side)
      format_bounds(view, table$bound[indices], 1, digits, targets = quantity$target)
    })
    c(format_metric_labels(x, rows, list(criterion = table$criterion)), list(
      estimate = format_metric_values(x, rows, table$estimate, digits), bound = bounds,
      target = format_metric_values(x, rows, table$target, NULL, NULL), decision = table$decision
    ))
  }
  title <- format_certificate_title(view_certificate(x))
  sides <- unique(get_quantity_field(x$quantities, "side"))
  side <- if (length(sides) == 1) sides else "upper (for a maximum) and lower (for a minimum)"
  report <- build_metric_report(
    x, if (has_several_models(x)) "Tests of each model" else title, format_columns, n,
    describe_metric_outcome(x, digits),
    explain_certificate_columns(view_certificate(x), side, x$levels),
    priority = match(x$table$decision, c("fail", "inconclusive", "pass"))
  )
  if (!has_several_models(x)) {
    return(report)
  }
  first_rows <- which(!duplicated(x$table$model))
  models <- vctrs::vec_slice(x$table, first_rows)
  report$detail <- report[c("title", "table")]
  report$title <- title
  report$table <- new_frame(
    predictor = models$model, format_model_columns(models, x$levels[first_rows])
  )
  report
}

#' @export
build_result_figure.metric_certificate <- function(x) {
  table <- x$table
  build_metric_figure(
    x, get_figure_sample_labels(x), table$criterion,
    bind_certificate_limits(table$bound, x$rows$opposite_bound, table$decision),
    legend = certificate_legend, title = format_certificate_plot_title(view_certificate(x)),
    x_label = paste0("Value of the measure", describe_figure_event(x)),
    chosen = table$decision == "pass", failed = table$decision == "fail", reference = table$target
  )
}

# nolint start: object_name_linter, object_length_linter. The generics fix these names.
#' @export
summarise_result.metric_certificate <- function(x) {
  count_decisions(x$table[c("model", "certified", "p_adjusted")], x$table$decision)
}

#' @export
get_row_intervals.metric_certificate <- function(x, rows) {
  support <- vapply(x$quantities, function(quantity) quantity$scale$support, c(0, 0))
  is_upper <- get_criterion_signs(x) > 0
  list(
    lower = ifelse(is_upper, support[1, x$rows$quantity], rows$bound),
    upper = ifelse(is_upper, rows$bound, support[2, x$rows$quantity])
  )
}
# nolint end

# The lines of format_violations() for the `rows` of `x$table`. The other arguments have an element
# for each of `rows`.
format_metric_violations <- function(x, rows, outcomes, subjects, bounds, targets, signs,
                                     opposite_bounds, is_difference = FALSE) {
  format_by_quantity(x, rows, function(view, quantity, indices) {
    format_violations(
      view, view_rows(x, rows[indices]), outcomes[indices], subjects[indices], bounds[indices],
      targets[indices], signs[indices], opposite_bounds[indices], is_difference
    )
  })
}

# See display-violations.R.
find_criterion_violations <- function(x, call) {
  if (all(x$table$certified)) {
    check_no_trivial_targets(list_trivial_criterion_targets(x), call)
    return(NULL)
  }
  indices <- order_violations(x$table$decision)
  rows <- vctrs::vec_slice(x$table, indices)
  lines <- format_metric_violations(
    x, indices, label_violations(rows$decision == "fail"), describe_metric_subjects(x, indices),
    rows$bound, rows$target, get_criterion_signs(x, indices), x$rows$opposite_bound[indices]
  )
  notes <- select_violation_notes(x$notes[indices])
  new_certificate_violations(view_certificate(x), rows, lines, notes)
}
