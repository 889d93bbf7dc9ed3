# Descriptive checks of a rule on its calibration rows. No bound or choice depends on them.

# The rank test scans a systematic sample of the scores, so that its cost does not grow with them.
max_scanned_scores <- 2^18

# Uninformative scores fall below this z-score with probability about 0.001.
reversal_z_score <- -3

# For each group of `subsets`, whether its scores are significantly lower for positives: true labels
# or, for abstention, losses no worse than the mean.
detect_reversed_scores <- function(subsets, scale) {
  data <- subsets$data
  size <- length(data$scores)
  scanned <- if (size <= max_scanned_scores) {
    seq_len(size)
  } else {
    as.integer(seq(1, size, length.out = max_scanned_scores))
  }
  outcomes <- data$labels[scanned] %||% -orient_values(scale, data$loss[scanned])
  groups <- if (!is.null(subsets$group)) subsets$group[(scanned - 1L) %% nrow(data$scores) + 1L]
  core_rank_sum_z_scores(data$scores[scanned], outcomes, groups, length(subsets$sizes)) <
    reversal_z_score
}

# Returns each group's weighted false negative and false positive rates at its element of
# `thresholds`, pooled over any ids, or NULL unless the labels have one column. It omits
# observations with a missing label.
estimate_error_rates <- function(subsets, thresholds) {
  data <- subsets$data
  if (!identical(ncol(data$labels), 1L)) {
    return(NULL)
  }
  is_flagged <- data$scores > thresholds[subsets$group %||% 1]
  cells <- combine_group_codes(subsets, data$labels + 2L * is_flagged) + 1L
  if (anyNA(cells)) {
    data$weight <- data$weight[!is.na(cells)]
    cells <- cells[!is.na(cells)]
  }
  cell_count <- 4 * length(thresholds)
  totals <- if (is.null(data$weight)) {
    tabulate(cells, cell_count)
  } else {
    core_totals(data$weight, cells, cell_count)
  }
  totals <- matrix(totals, ncol = 4, dimnames = list(NULL, colnames(outcome_losses)))
  get_rate <- function(error, correct) {
    unname(totals[, error] / (totals[, error] + totals[, correct]))
  }
  new_frame(false_negative_rate = get_rate("fn", "tp"), false_positive_rate = get_rate("fp", "tn"))
}
