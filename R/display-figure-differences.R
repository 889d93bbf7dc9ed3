# Figures of the differences between pairs of predictors or groups.

# An axis label suffix such as " (below 0, the first is better)". NULL for differences between
# groups, or for scores with a dispersion measure, whose better sign is the opposite.
describe_better_sign <- function(x, meaning = "the first is better") {
  is_dispersion <- are_dispersion(x$analysis$risks)
  if (x$between == "predictor" && !(is_score(x$samples$scale) && any(is_dispersion))) {
    paste0(" (", choose_by_direction(x$samples$scale, "below", "above"), " 0, ", meaning, ")")
  }
}

build_gap_figure <- function(x) {
  risk_count <- length(x$analysis$risks)
  first_risk_rows <- vctrs::vec_slice(x$table, seq(1, nrow(x$table), by = risk_count))
  pairs <- select_difference_rows(first_risk_rows, max_single_column_rows)
  # The table is in the order of the groups' levels.
  rows <- slice_blocks(x$table, if (is_grouped(x$samples)) sort(pairs) else pairs, risk_count)
  truncate_names <- function(names) truncate_labels(names, 18, c(rows$first, rows$second))
  build_pair_figure(
    x, rows, paste(truncate_names(rows$first), "minus", truncate_names(rows$second)),
    sign_hint = describe_better_sign(x), chosen = rows$proved, reference = 0,
    legend = c(chosen = "significant", estimate = "not significant", bound = "confidence interval"),
    title = paste0(
      format_difference_title(x),
      if (nrow(rows) < nrow(x$table)) {
        paste0(
          ": the ", length(pairs), " of ", format_count(nrow(first_risk_rows)), " pairs ",
          "with the largest lower bound on the gap", if (risk_count > 1) " in the first panel"
        )
      }
    )
  )
}

format_difference_title <- function(x) {
  if (is_one_sided(x)) {
    return(format_one_sided_title(x))
  }
  title <- format_confidence_title(x$analysis$delta, "confidence interval", nrow(x$table))
  paste(title, if (nrow(x$table) > 1) "for differences" else "for the difference")
}

#' @export
build_result_figure.risk_gap <- build_gap_figure

# An interval figure of `rows` of a table of differences, which has consecutive rows for the risks
# of each pair. `labels` names the pair of each row, `sign_hint` ends the x axis label, and `...` is
# passed to build_difference_figure().
build_pair_figure <- function(x, rows, labels, sign_hint, ...) {
  labels <- paste0(labels, if (has_within_labels(x)) paste(" |", truncate_labels(rows$within, 16)))
  pair_index <- (seq_len(nrow(rows)) - 1) %/% length(x$analysis$risks) + 1
  build_difference_figure(
    pair_index, labels[!duplicated(pair_index)], get_risk_labels(x, is_table = FALSE)[rows$risk],
    rows$estimate, if (is_one_sided(x)) cbind(rows$bound) else cbind(rows$lower, rows$upper),
    x_label = paste0(" in ", get_axis_label(x), sign_hint),
    is_percentage = are_proportions(x, rows$risk), ...
  )
}

# As build_interval_figure(), with the differences flagged by `is_percentage` in percentage points,
# and with a line at 0 if the `reference` lines are margins. `x_label` follows "Difference".
build_difference_figure <- function(row_index, labels, panel, estimate, limits, x_label,
                                    is_percentage, reference, ...) {
  factors <- ifelse(is_percentage, 100, 1)
  if (any(is_percentage) && !all(is_percentage)) {
    panel <- paste0(panel, ifelse(is_percentage, " (pp)", ""))
    x_label <- paste0(x_label, "; pp: percentage points")
  }
  zero_panels <- unique(panel[reference != 0])
  noun <- if (all(is_percentage)) "Percentage-point difference" else "Difference"
  build_interval_figure(
    row_index, labels, panel, estimate * factors, limits * factors, ...,
    x_label = paste0(noun, x_label), reference = reference * factors,
    extra_marks = new_marks(
      "rule", "other", 0, rep(c(-Inf, Inf), length(zero_panels)), rep(zero_panels, each = 2)
    )
  )
}
