# Selects the predictor with the best bound.

# Returns, for each predictor and risk in order, the index of the row with the largest `sort_key`.
find_worst_group_rows <- function(rows, sort_key) {
  if (is.na(rows$group[1])) {
    return(seq_len(nrow(rows)))
  }
  risks <- unique(rows$risk)
  key <- match(rows$predictor, unique(rows$predictor)) * length(risks) + match(rows$risk, risks)
  ranked <- order(key, -sort_key)
  ranked[!duplicated(key[ranked])]
}

# The row of each predictor's worst group, for each risk of a table of bounds.
slice_worst_groups <- function(table, scale) {
  vctrs::vec_slice(table, find_worst_group_rows(table, orient_values(scale, table$bound)))
}

# Returns the name of the best of `candidates` on the risk `label`, or character(0). A predictor
# that lacks a group or has a vacuous bound is not eligible.
find_best_predictor <- function(table, samples, label, candidates = get_predictor_names(samples)) {
  rows <- slice_worst_groups(vctrs::vec_slice(table, table$risk == label), samples$scale)
  is_eligible <- has_every_group(samples) & rows$predictor %in% candidates & is.na(rows$note)
  rows$predictor[which.min(ifelse(is_eligible, orient_values(samples$scale, rows$bound), NA))]
}
