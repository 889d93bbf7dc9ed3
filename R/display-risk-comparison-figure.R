# Figures of a risk_comparison.

# More ranking panels would need a second row, which would halve the height available for labels.
max_rank_panels <- 3

#' @export
build_result_figure.risk_comparison <- function(x) {
  if (!is.null(x$baseline)) {
    build_baseline_figure(x)
  } else if (is_leaderboard(x)) {
    build_leaderboard_figure(x)
  } else {
    build_gap_figure(x)
  }
}

# A forest plot of each predictor's rank interval, with a panel per ranking. A single ranking also
# gives the estimates: in a panel or, if its rows need two columns, in the row labels.
build_leaderboard_figure <- function(x) {
  rankings <- split_rankings(x)
  total <- length(rankings)
  # Keep the rankings with the narrowest rank intervals.
  mean_widths <- vapply(rankings, function(ranking) mean(ranking$worst_rank - ranking$best_rank), 0)
  rankings <- rankings[sort(utils::head(order(mean_widths), max_rank_panels))]
  rows <- vctrs::vec_rbind(!!!rankings)
  predictors <- rows$predictor[seq_len(nrow(rankings[[1]]))]
  mean_ranks <- tapply(rows$estimated_rank, factor(rows$predictor, predictors), mean)
  predictor_count <- length(predictors)
  predictors <- utils::head(predictors[order(mean_ranks)], max_labelled_rows)
  rows <- vctrs::vec_slice(rows, rows$predictor %in% predictors)
  row_index <- match(rows$predictor, predictors)
  has_estimate_panel <- total == 1 && predictor_count <= max_single_column_rows
  labels <- truncate_labels(predictors, 32)
  if (total == 1 && !has_estimate_panel) {
    estimates <- format(rows$estimate[order(row_index)], digits = 3, trim = TRUE)
    name_width <- max(16, 31 - max(nchar(estimates)))
    labels <- paste0(truncate_labels(predictors, name_width), " (", estimates, ")")
  }
  title <- get_risk_labels(x, is_table = FALSE)[rows$risk]
  panel <- if (total == 1) {
    "rank"
  } else if (!is_grouped(x$samples)) {
    title
  } else {
    groups <- get_group_names(x$samples)
    group <- truncate_labels(rows$group, 20, groups)
    if (length(x$analysis$risks) == 1) group else paste0(group, ": ", title)
  }
  build_interval_figure(
    row_index, labels, rep_len(panel, nrow(rows)), rows$estimated_rank,
    cbind(rows$best_rank, rows$worst_rank),
    legend = c(
      chosen = "could be the best", estimate = "significantly worse than another",
      bound = "confidence interval"
    ),
    title = paste0(
      format_confidence_title(x$analysis$delta, "confidence interval", predictor_count),
      " for ranks",
      if (length(predictors) < predictor_count) {
        noun <- get_compared_noun(x)
        paste(": first", length(predictors), "of", pluralise_count(predictor_count, noun))
      }
    ),
    x_label = get_rank_axis_label(x, length(rankings), total, has_estimate_panel),
    chosen = rows$best_rank == 1, force_linear = TRUE,
    extra_marks = if (has_estimate_panel) {
      roles <- ifelse(rows$best_rank == 1, "chosen", "estimate")
      new_marks("point", roles, rows$estimate, row_index, paste("estimated", title[[1]]))
    },
    ticks = if (!has_estimate_panel) get_rank_ticks(max(rows$worst_rank))
  )
}

# Integer ticks that start at rank 1.
get_rank_ticks <- function(max_rank) {
  ticks <- pretty(c(1, max_rank), 4)
  ticks <- unique(c(1, ticks[ticks == round(ticks) & is_in_range(ticks, c(1, max_rank))]))
  stats::setNames(ticks, ticks)
}

get_rank_axis_label <- function(x, n_shown, n_rankings, has_estimate_panel) {
  name <- get_axis_label(x)
  if (has_estimate_panel) {
    return(paste("Left:", paste0(name, "."), "Right: rank (1 is the best)"))
  }
  paste0(
    "Rank on ", if (length(x$analysis$risks) == 1) paste("the", describe_risks(x)) else name,
    " (1 is the best)", if (n_rankings == 1) "; estimates in parentheses",
    if (n_shown < n_rankings) paste0("; the ", n_shown, " narrowest of ", n_rankings, " rankings")
  )
}

# A forest plot of each predictor's difference from the baseline. Predictors run from best to
# worst, and the groups of each are adjacent and in the order of their levels.
build_baseline_figure <- function(x) {
  risk_count <- length(x$analysis$risks)
  excess <- apply(matrix(compute_excess_over_margin(x), risk_count), 2, max)
  total <- length(excess)
  # Even spacing keeps both the best pair and the worst.
  pairs <- order(excess)[select_spaced_indices(total, max_labelled_rows)]
  candidates <- vctrs::vec_group_id(x$table$first[seq_len(total) * risk_count])
  worst_excess <- stats::ave(excess, candidates, FUN = max)
  pairs <- pairs[order(worst_excess[pairs], candidates[pairs], pairs)]
  rows <- slice_blocks(if (is_one_sided(x)) get_one_sided_rows(x) else x$table, pairs, risk_count)
  margins <- get_row_margins(x, rows)
  has_margin <- any(x$margin > 0)
  truncate_names <- function(names) truncate_labels(names, 24, get_predictor_names(x$samples))
  build_pair_figure(
    x, rows, truncate_names(rows$first),
    chosen = rows$no_worse, failed = is_inferior(x, rows),
    reference = margins * get_row_signs(x, rows),
    legend = c(
      chosen = "non-inferior", estimate = if (is_one_sided(x)) "not certified" else "inconclusive",
      failed = "inferior",
      bound = if (is_one_sided(x)) get_one_sided_bound_name(rows) else "confidence interval",
      reference = if (has_margin) "margin" else "baseline", other = "baseline"
    ),
    title = paste0(
      format_difference_title(x), " from ", truncate_names(x$baseline),
      if (length(pairs) < total) paste0(" (", length(pairs), " of ", format_count(total), " shown)")
    ),
    sign_hint = describe_better_sign(x, "better than the baseline"),
    force_linear = TRUE
  )
}
