# The forest plots of the metric verbs.

max_metric_figure_rows <- 60

# A figure with a panel for each of `panels` and a row for each of `labels`, both of which have an
# element for each row of `x$table`, as have `limits`, `chosen`, `failed` and `reference`. If there
# is one label, and `allows_one_panel`, the panels become the rows of a single one. A figure of
# differences also has `is_percentage` for each row; see build_difference_figure().
build_metric_figure <- function(x, labels, panels, limits, legend, title, x_label,
                                allows_one_panel = FALSE, chosen = FALSE, failed = FALSE,
                                reference = NULL, is_percentage = NULL) {
  if (has_class_rows(x)) {
    classes <- truncate_labels(replace(x$table$class, is.na(x$table$class), "all classes"), 16)
    labels <- ifelse(nzchar(labels), paste(labels, "|", classes), classes)
  }
  if (allows_one_panel && all(labels == labels[[1]])) {
    only_label <- labels[[1]]
    labels <- panels
    panels <- rep(only_label, length(labels))
  }
  rows <- which(
    match(panels, unique(panels)) <= max_panels &
      match(labels, unique(labels)) <= max_metric_figure_rows
  )
  slice_flags <- function(values) rep_len(values, length(labels))[rows]
  build_figure <- if (is.null(is_percentage)) {
    build_interval_figure
  } else {
    function(...) build_difference_figure(..., is_percentage = is_percentage[rows])
  }
  build_figure(
    match(labels[rows], unique(labels[rows])), unique(labels[rows]), panels[rows],
    x$table$estimate[rows], limits[rows, , drop = FALSE], legend = legend, title = title,
    x_label = paste0(x_label, if (length(rows) < length(labels)) {
      paste0("; the first ", length(rows), " of ", format_count(length(labels)), " rows")
    }),
    chosen = slice_flags(chosen), failed = slice_flags(failed), reference = reference[rows],
    is_vacuous = array(is.na(x$table$estimate[rows]), c(length(rows), ncol(limits))),
    force_linear = TRUE
  )
}

# The label of the sample of each row of `x$table`; empty if there is one unnamed sample.
get_figure_sample_labels <- function(x) {
  is_named <- has_predictor_names(x$samples) || is_grouped(x$samples)
  if (is_named) truncate_sample_labels(x$samples, 32)[x$rows$sample] else character(nrow(x$table))
}

# The name of the metric of each row of `x$table`, with any unit.
get_figure_metric_labels <- function(x) {
  format_by_quantity(x, seq_len(nrow(x$table)), function(view, quantity, indices) {
    unit <- quantity$scale$unit
    paste0(get_quantity_definition(quantity)$noun, if (!is.null(unit)) paste0(" (", unit, ")"))
  })
}

has_unit_ranges <- function(x) {
  all(vapply(x$quantities, function(quantity) identical(quantity$scale$support, c(0, 1)), NA))
}

describe_figure_event <- function(x) {
  if (!is.null(x$classes$event)) paste0("; the event is ", dQuote(x$classes$event, FALSE))
}
