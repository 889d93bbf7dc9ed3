# Data frames, factors and specifications.

# Builds a data frame. NULL columns are omitted, unnamed lists are spliced, and only columns of
# length 1 are recycled.
new_frame <- function(...) {
  core_new_frame(list(...))
}

new_label_factor <- function(levels, codes = seq_along(levels)) {
  `attributes<-`(as.integer(codes), list(levels = levels, class = "factor"))
}

# Equals `as.character(factor)[indices]`, without the cost of dispatch.
get_labels <- function(factor, indices) {
  attr(factor, "levels")[.subset(factor, indices)]
}

# The number of elements before each of consecutive runs of `sizes` elements.
get_offsets <- function(sizes) {
  cumsum(sizes) - sizes
}

# The indices of the elements of the `runs`, among consecutive runs of `sizes` elements.
list_run_elements <- function(sizes, runs) {
  sequence(sizes[runs], from = get_offsets(sizes)[runs] + 1)
}

# The sum of each run of `sizes` consecutive elements of `x`.
sum_by_run <- function(x, sizes) {
  count <- length(sizes)
  if (count == 1) sum(x, 0) else core_totals(as.double(x), rep.int(seq_len(count), sizes), count)
}

# A copy of the specification `spec` with new values, which may be NULL, for some of its fields.
modify_spec <- function(spec, ...) {
  fields <- list(...)
  index <- match(names(fields), names(spec))
  if (anyNA(index)) {
    abort_unknown("field", toString(names(fields)[is.na(index)]))
  }
  spec[index] <- fields
  spec
}

# The row indices of the blocks numbered `blocks`, in a table of consecutive blocks of `size` rows.
get_block_indices <- function(blocks, size) {
  rep((blocks - 1) * size, each = size) + seq_len(size)
}

slice_blocks <- function(rows, blocks, size) {
  vctrs::vec_slice(rows, get_block_indices(blocks, size))
}
