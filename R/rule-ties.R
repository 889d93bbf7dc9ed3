# Scores that equal a threshold. There `>` and `>=` select different rows, and so can `>` in single
# and in double precision.

# A threshold without ties is used only if it reclassifies at most this many scores for each tied
# score that it avoids. Scores rounded to 3 decimals tie with all but the extremes of the default
# grid, where a rule is useless.
max_reclassified_per_tie <- 10

get_tie_tolerance <- function(thresholds) {
  2^-23 * abs(thresholds) + 2^-149
}

# For each of the `thresholds`, the number of `scores` within one single-precision ulp of it, which
# includes every score that rounds to the same single-precision number.
count_tied_scores <- function(scores, thresholds, call) {
  is_finite <- is.finite(thresholds)
  finite <- thresholds[is_finite]
  tolerance <- get_tie_tolerance(finite)
  endpoints <- sort(unique(c(finite - tolerance, finite + tolerance)))
  above <- if (any(is_finite)) count_above(scores, endpoints, call)
  counts <- numeric(length(thresholds))
  counts[is_finite] <-
    above[match(finite - tolerance, endpoints)] - above[match(finite + tolerance, endpoints)]
  counts[!is_finite] <- vapply(thresholds[!is_finite], function(end) sum(scores == end), 0)
  counts
}

# For each group of `subsets`, FALSE only if no score ties with its element of `thresholds`.
may_have_ties <- function(subsets, thresholds) {
  row_thresholds <- thresholds[subsets$group %||% 1]
  near <- which(abs(subsets$data$scores - row_thresholds) <= 2 * get_tie_tolerance(row_thresholds))
  is_near <- if (is.null(subsets$group)) {
    length(near) > 0
  } else {
    seq_along(thresholds) %in% subsets$group[(near - 1) %% length(subsets$group) + 1]
  }
  is_near | is.infinite(thresholds)
}

# `indices` are grid indices in order of preference. The guarantee holds for all of them
# simultaneously, so the choice among them may depend on `scores`. `above` counts the scores above
# each threshold. Returns the chosen `index` and its `tie_count`, and the most preferred
# threshold as `skipped` if it is not the chosen one.
choose_untied_index <- function(indices, scores, above, thresholds, call) {
  preferred <- indices[[1]]
  tie_count <- count_tied_scores(scores, thresholds[[preferred]], call)
  if (tie_count > 0) {
    reclassified <- abs(above[indices] - above[[preferred]])
    becomes_constant <- reclassified > 0 & above[indices] %in% c(0, length(scores))
    nearby <- indices[reclassified <= max_reclassified_per_tie * tie_count & !becomes_constant]
    untied <- nearby[count_tied_scores(scores, thresholds[nearby], call) == 0]
    if (length(untied) > 0) {
      return(list(index = untied[[1]], tie_count = 0, skipped = thresholds[[preferred]]))
    }
  }
  list(index = preferred, tie_count = tie_count)
}
