# Typical samples of four shapes, and margins on them. Used by the studies of margins.

shapes <- list(
  "Uniform" = c(1, 1), "Beta(2, 5)" = c(2, 5), "Beta(2, 20)" = c(2, 20), "Beta(0.3, 3)" = c(0.3, 3)
)

geometric_mean <- function(x) exp(mean(log(x)))

# For each shape, a deterministic sample of size `n`: its quantiles at evenly spaced levels, grouped
# into at most 4,000 values `x` with `counts`.
make_typical_samples <- function(n) {
  ranks <- unique(round(n * sin(seq(0, pi / 2, length.out = 4000))^2))
  counts <- diff(ranks)
  levels <- (ranks[-1] - (counts - 1) / 2) / (n + 1)
  list(x = sapply(shapes, function(s) stats::qbeta(levels, s[[1]], s[[2]])), counts = counts)
}

# Returns two matrices, with a row for each risk and a column for each limit. `margin` is the
# geometric mean over the shapes; `vacuous_count` counts the limits at an endpoint of `support`.
compute_margins <- function(samples, risks, delta, sides, support, method) {
  rows <- as.data.frame(list(risk_bound, risk_ci)[[sides]](
    samples$x, risks,
    counts = samples$counts, delta = delta * length(shapes), support = support, method = method
  ))
  limits <- as.matrix(rows[intersect(c("bound", "lower", "upper"), names(rows))])
  sum_by_risk <- function(x) rowsum(x, rows$risk, reorder = FALSE)
  list(
    margin = exp(sum_by_risk(log(abs(limits - rows$estimate))) / length(shapes)),
    vacuous_count = sum_by_risk((limits == support[[1]]) + (limits == support[[2]]))
  )
}
