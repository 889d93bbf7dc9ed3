# Bins, as the queries return them: a data frame of the label columns, `size` (the number of
# losses), `low` and `high` (their minimum and maximum) and `loss_sum`. The bins of a sample do not
# overlap, and one may hold its missing losses. `labels` names the label columns.

# Clamped to [low, high], since `loss_sum` is rounded and may be missing.
compute_bin_means <- function(bins) {
  pmin(pmax(bins$loss_sum / bins$size, bins$low, na.rm = TRUE), bins$high)
}

has_missing_label <- function(bins, labels) {
  Reduce(`|`, lapply(bins[labels], is.na), logical(nrow(bins)))
}

# An integer code for each bin, equal for bins with equal labels.
encode_bin_samples <- function(bins, labels) {
  Reduce(function(codes, label) {
    pairs <- (codes - 1) * nrow(bins) + match(label, label)
    match(pairs, pairs)
  }, bins[labels], rep(1, nrow(bins)))
}

# A list with an element for each sample that has finite losses. It holds the `size`, `low`, `high`,
# `mean` and `max_rank` of the finite bins in ascending order, the number `n` of finite losses, and
# the number `nonfinite_count` of infinite or missing ones.
split_bins_by_sample <- function(bins, labels) {
  ascending <- order(bins$low)
  means <- compute_bin_means(bins)
  indices <- vctrs::vec_split(ascending, encode_bin_samples(bins, labels)[ascending])$val
  samples <- lapply(indices, function(rows) {
    finite <- rows[is.finite(bins$low[rows])]
    size <- bins$size[finite]
    list(
      size = size, low = bins$low[finite], high = bins$high[finite], mean = means[finite],
      max_rank = cumsum(size), n = sum(size), nonfinite_count = sum(bins$size[rows]) - sum(size)
    )
  })
  Filter(function(sample) sample$n > 0, samples)
}

# For each bin of `sample`, whether it holds a rank in the interval `ranks`.
overlaps_ranks <- function(sample, ranks) {
  sample$max_rank >= ranks[[1]] & sample$max_rank - sample$size <= ranks[[2]]
}

# Whether `fine` partitions each bin of `coarse`, preserving its labels, `size`, `low` and `high`.
is_refinement <- function(fine, coarse, labels) {
  bins <- rbind(coarse, fine)
  bins$sample <- encode_bin_samples(bins, labels)
  bins$is_fine <- seq_len(nrow(bins)) > nrow(coarse)
  # In this order, each coarse bin is followed by its children, from `first` to `last`.
  bins <- bins[order(bins$sample, bins$low, bins$is_fine), ]
  parents <- which(!bins$is_fine)
  first <- parents + 1
  last <- c(parents[-1] - 1, nrow(bins))
  if (parents[[1]] != 1 || any(last < first)) {
    return(FALSE)
  }
  parent <- parents[cumsum(!bins$is_fine)]
  identical(bins$sample[last], bins$sample[parents]) &&
    identical(bins$low[first], bins$low[parents]) &&
    identical(bins$high[last], bins$high[parents]) &&
    !any(bins$high > bins$high[parent], na.rm = TRUE) &&
    all(rowsum(bins$size[bins$is_fine], parent[bins$is_fine]) == bins$size[parents])
}

# Rows with a count of 0 form a bin of `size` 0. It is kept only if its sample has no other bin.
drop_empty_bins <- function(bins, labels) {
  if (all(bins$size > 0)) {
    return(bins)
  }
  codes <- encode_bin_samples(bins, labels)
  nonempty <- which(bins$size > 0)
  bins[c(nonempty, which(!codes %in% codes[nonempty])), , drop = FALSE]
}
