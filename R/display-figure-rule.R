# A threshold rule's figure: a panel for each group and loss, against the threshold. A rule without
# groups also has a panel for its set size.

# About the width of a figure in pixels.
max_curve_points <- 2000

# A y axis is truncated at this multiple of the selected set size, or of the distance from the best
# estimate to the target. The full range would compress the region near the target.
rule_range_factor <- 4

# The threshold axis is logit if a marked threshold is within this distance of 0 or 1. It then
# extends `logit_padding` beyond the marked thresholds: a factor of about 150 in the odds.
logit_cutoff <- 0.05
logit_padding <- 5

#' @export
build_result_figure.threshold_rule <- function(x) {
  # The losses of a group are side by side, in a grid of at most 3 rows.
  groups_per_row <- max(1, max_panels %/% 3 %/% length(x$loss))
  groups <- select_displayed_groups(x, 3 * groups_per_row)
  table <- get_result_table(x)
  grid_size <- get_grid_size(x)
  outcome_rows <- get_outcome_rows(x, groups)
  axis <- new_threshold_axis(
    table$threshold[seq_len(grid_size)], x$outcome$threshold[outcome_rows],
    max_ticks = if (length(outcome_rows) > 1) 3 else 5
  )
  layers <- lapply(outcome_rows, function(row) {
    build_loss_marks(x, slice_blocks(table, row, grid_size), x$outcome[row, ], axis)
  })
  has_groups <- length(x$threshold) > 1
  if (!has_groups) {
    size_marks <- build_size_marks(x, slice_blocks(table, 1, grid_size), x$outcome[1, ], axis)
    layers <- c(layers, list(size_marks))
  }
  new_figure(
    layers,
    legend = c(
      estimate = "estimate", bound = paste("simultaneous", get_bound_name(x$samples$scale)),
      reference = "target", weight = "certified", chosen = "selected",
      unbounded = if (is.null(x$target)) "not selected" else "closest, not certified"
    ),
    title = paste0(
      get_rule_figure_title(x),
      if (length(groups) < length(x$threshold)) {
        paste0(" (", length(groups), " ", get_group_noun(x, 2), " shown)")
      }
    ),
    x = axis$label,
    y = if (has_groups && length(x$loss) == 1) get_loss_axis_label(x, x$loss) else "",
    free_y = TRUE, expand_y = FALSE, ticks = axis$ticks,
    columns = if (has_groups && length(x$loss) > 1) length(x$loss) * ceiling(length(groups) / 3)
  )
}

# The x axis for the grid `thresholds`, of which `marked` are selected or closest. `transform()`
# gives the position of a threshold, and `range` the positions that are shown.
new_threshold_axis <- function(thresholds, marked, max_ticks) {
  marked <- marked[is_in_range(marked, 0:1) & !marked %in% 0:1]
  if (all(is_in_range(thresholds, 0:1)) && any(pmin(marked, 1 - marked) < logit_cutoff)) {
    x_range <- clamp_to_range(
      range(stats::qlogis(marked)) + c(-1, 1) * logit_padding,
      get_finite_range(stats::qlogis(thresholds))
    )
    ticks <- get_logit_ticks(x_range, max_ticks)
    if (length(ticks) > 1) {
      return(list(
        label = "Threshold, logit scale", transform = stats::qlogis, range = x_range, ticks = ticks
      ))
    }
  }
  list(label = "Threshold", transform = identity, range = get_finite_range(thresholds))
}

get_rule_figure_title <- function(x) {
  confidence <- format_confidence(x$analysis$delta)
  if (is.null(x$target)) {
    paste0(
      format_confidence_title(x$analysis$delta, get_bound_name(x$samples$scale), get_grid_size(x)),
      if (length(x$threshold) == 1 && !is.na(x$threshold)) {
        paste("; threshold", format_exactly(x$threshold), "selected")
      }
    )
  } else if (all(is.na(x$threshold))) {
    paste("No threshold certified with", confidence)
  } else if (length(x$threshold) == 1) {
    paste("Threshold", format_exactly(x$threshold), "certified with", confidence)
  } else {
    paste0(
      "Threshold certified for ", sum(!is.na(x$threshold)), " of ", length(x$threshold), " ",
      get_group_noun(x, 2), " with ", confidence
    )
  }
}

get_size_axis_label <- function(x) {
  name <- switch(x$kind,
    sets = if (x$by_class) "proportion of sets with the class" else "mean set size",
    flags = "proportion flagged",
    answers = "proportion answered"
  )
  paste0(name, if (has_weights(x$samples)) ", by weight")
}

get_loss_axis_label <- function(x, loss) {
  if (x$kind == "flags" && is_mean_rule(x)) {
    measure <- paste("1 -", binary_loss_terms[loss, "measure"])
    # A panel title that also names a group has no space for both names.
    is_brief <- length(x$threshold) > 1 && length(x$loss) > 1
    return(if (is_brief) measure else paste0(loss, " rate (", measure, ")"))
  }
  name <- if (x$kind == "answers") get_value_name(x$samples$scale) else loss
  # The full description of a distribution shift is too long for a panel title.
  risk <- if (is_shifted(x)) paste(names(x$analysis$risks), "of", name) else describe_risks(x, name)
  paste0(
    risk, if (loss == "balanced error") " per prediction set",
    if (!x$by_class) describe_denominator(x, loss)
  )
}

get_rule_panel_title <- function(x, outcome) {
  loss <- get_loss_axis_label(x, x$loss[[outcome$loss]])
  if (is.na(outcome$group) || length(x$threshold) == 1) {
    return(loss)
  }
  threshold <- if (outcome$chosen) {
    paste("above", format_exactly(outcome$threshold))
  } else if (outcome$input_size == 0) {
    "no observations"
  } else {
    "no threshold"
  }
  group <- truncate_labels(outcome$group, 22, names(x$threshold))
  paste0(group, ": ", threshold, if (length(x$loss) > 1) paste0("; ", loss))
}

# The panel of one loss in one group. `curve` holds the rows of the rule's table for the one row
# `outcome`. With a target the simultaneous bound is omitted: it is weaker than the certificate, and
# would appear to contradict it.
build_loss_marks <- function(x, curve, outcome, axis) {
  panel <- get_rule_panel_title(x, outcome)
  target <- x$target[[outcome$loss]]
  shown <- slice_shown_thresholds(curve, axis)
  values <- c(shown$estimate, outcome$estimate, target %||% shown$bound)
  # If no threshold is selected, the whole curve shows its distance from the target.
  if (!is.null(target) && outcome$chosen) {
    values <- truncate_near_target(x$samples$scale, values, c(target, outcome$estimate))
  }
  y_range <- pad_range(get_finite_range(values))
  vctrs::vec_rbind(
    build_threshold_marks(curve, "estimate", outcome, outcome$estimate, axis, y_range, panel),
    if (is.null(target)) {
      build_clipped_line("bound", axis$transform(shown$threshold), shown$bound, y_range, panel)
    } else {
      new_marks("rule", "reference", c(-Inf, Inf), target, panel)
    }
  )
}

# The panel of the set size, or of the proportion flagged or answered.
build_size_marks <- function(x, curve, outcome, axis) {
  column <- get_size_column(x$kind)
  sizes <- c(0, outcome$size, slice_shown_thresholds(curve, axis)[[column]])
  if (outcome$chosen && outcome$size > 0) {
    sizes <- pmin(sizes, rule_range_factor * outcome$size)
  }
  y_range <- pad_range(get_finite_range(sizes))
  build_threshold_marks(curve, column, outcome, outcome$size, axis, y_range, get_size_axis_label(x))
}

# The marks that every panel has: the certified thresholds, the `column` of `curve`, and a point at
# `value` for the threshold of `outcome`.
build_threshold_marks <- function(curve, column, outcome, value, axis, y_range, panel) {
  shown <- slice_shown_thresholds(curve, axis)
  runs <- rle(curve[["certified"]] %||% FALSE)
  last <- cumsum(runs$lengths)[runs$values]
  first <- last - runs$lengths[runs$values] + 1
  positions <- axis$transform(curve$threshold)
  positions[positions < axis$range[[1]]] <- -Inf
  positions[positions > axis$range[[2]]] <- Inf
  vctrs::vec_rbind(
    new_range_marks(axis$range, y_range, panel),
    new_marks(
      "area", "weight", positions[rbind(first, last, last, first)], c(-Inf, -Inf, Inf, Inf), panel,
      rep(seq_along(first), each = 4)
    ),
    build_clipped_line(
      "estimate", axis$transform(shown$threshold), shown[[column]], y_range, panel
    ),
    new_marks(
      "point", if (outcome$chosen) "chosen" else "unbounded", axis$transform(outcome$threshold),
      value, panel
    )
  )
}

# At most about `max_curve_points` of the rows of `curve` whose threshold is on `axis`.
slice_shown_thresholds <- function(curve, axis) {
  indices <- which(is_in_range(axis$transform(curve$threshold), axis$range))
  vctrs::vec_slice(curve, indices[thin_indices(length(indices), max_curve_points)])
}

# `values`, capped on their unfavourable side; see `rule_range_factor`.
truncate_near_target <- function(scale, values, reference_values) {
  losses <- orient_values(scale, values)
  min_loss <- get_finite_range(losses)[[1]]
  span <- max(orient_values(scale, reference_values), na.rm = TRUE) - min_loss
  orient_values(scale, if (span > 0) pmin(losses, min_loss + rule_range_factor * span) else losses)
}
