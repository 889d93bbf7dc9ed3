# Formats the result of metric_ci().

# A phrase such as "between 80% and 90% (estimate 85%)" for each of the `rows` of `x$table`.
describe_metric_intervals <- function(x, rows, digits, is_difference = FALSE) {
  format_by_quantity(x, rows, function(view, quantity, indices) {
    limits <- view_rows(x, rows[indices])
    paste0(
      ifelse(
        limits$lower == -Inf & limits$upper == Inf, "without a finite confidence limit",
        describe_intervals(view, limits, digits, is_difference)
      ),
      describe_estimates(view, limits, digits, is_difference)
    )
  })
}

format_metric_intervals <- function(x, rows, digits, ...) {
  format_side <- function(side) {
    format_by_quantity(x, rows, function(view, quantity, indices) {
      format_intervals(view, view_rows(x, rows[indices]), digits, ...)[[side]]
    })
  }
  list(
    estimate = format_metric_values(x, rows, x$table$estimate[rows], digits, ...),
    lower = format_side("lower"), upper = format_side("upper")
  )
}

#' @export
format_result_sentence.metric_ci <- function(x, digits) {
  rows <- seq_len(min(nrow(x$table), max_stated_rows))
  claims <- paste(
    describe_metric_subjects(x, rows), "is", describe_metric_intervals(x, rows, digits)
  )
  omitted <- describe_omitted_intervals(nrow(x$table) - length(rows))
  paste0(format_metric_prefix(x), format_list(claims), omitted, ".")
}

#' @export
build_result_report.metric_ci <- function(x, digits, n) {
  row_count <- nrow(x$table)
  format_columns <- function(rows) {
    c(
      format_metric_labels(x, rows, list(metric = x$table$metric[rows])),
      format_metric_intervals(x, rows, digits)
    )
  }
  lead <- if (row_count <= max_stated_rows) {
    format_result_sentence(x, digits)
  } else {
    format_joint_claim(x, "true value is within its interval", format_metric_prefix(x))
  }
  title <- if (row_count > 1) "Simultaneous confidence intervals" else "Confidence interval"
  build_metric_report(x, title, format_columns, n, lead)
}

#' @export
build_result_figure.metric_ci <- function(x) {
  build_metric_figure(
    x, get_figure_sample_labels(x), get_figure_metric_labels(x),
    cbind(x$table$lower, x$table$upper),
    legend = c(bound = "confidence interval"),
    title = format_confidence_title(x$analysis$delta, "confidence interval", nrow(x$table)),
    x_label = paste0("Value of the metric", describe_figure_event(x)),
    allows_one_panel = has_unit_ranges(x)
  )
}
