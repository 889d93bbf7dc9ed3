# Many samples with support [0, 1], each bounded at its own `delta`. Used by the studies.

# Calls `bound(indices, batch_delta)` on batches of `count` samples and binds the results. A call
# divides its delta, at most 0.5, equally among its samples, so each sample has error rate `delta`.
run_in_batches <- function(count, delta, bound) {
  batches <- split(seq_len(count), (seq_len(count) - 1) %/% floor(0.5 / delta))
  vctrs::vec_rbind(!!!unname(lapply(batches, function(batch) {
    as.data.frame(bound(batch, delta * length(batch)))
  })))
}

# Applies `verb`, which is risk_bound() or risk_ci(), to each column of `x`.
bound_columns <- function(verb, x, risk, delta, ...) {
  run_in_batches(ncol(x), delta, function(columns, delta) {
    verb(x[, columns], risk, delta = delta, support = c(0, 1), ...)
  })
}

# Applies risk_ci() to each of `tables`, which have the column `loss` and optionally `counts`, `id`,
# `weights` or `group`.
bound_tables <- function(tables, risk, delta, ...) {
  run_in_batches(length(tables), delta, function(batch, delta) {
    rows <- vctrs::vec_rbind(!!!tables[batch])
    rows$sample <- factor(rep(batch, vapply(tables[batch], nrow, 0)))
    design_arguments <- as.list(rows[intersect(c("counts", "id", "weights"), names(rows))])
    formula <- if (is.null(rows$group)) loss ~ sample else loss ~ sample | group
    rlang::inject(
      risk_ci(
        formula, risk, data = rows, delta = delta, support = c(0, 1), !!!design_arguments, ...
      )
    )
  })
}
