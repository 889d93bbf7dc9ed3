# The coverage of every method and risk, one-sided and two-sided, by simulation.
# Run from the package's root: Rscript bench/coverage.R
# Exits with status 1 if a coverage is significantly below 1 - delta.
library(riskbound)
source("bench/batches.R")
options(width = 120)
set.seed(1)

delta <- 0.05
sizes <- c(50, 500)
replicates <- 1000

# Quantile functions on [0, 1]. Their jumps are multiples of 1 / 1000.
shapes <- list(
  continuous = function(p) p,
  tied = function(p) findInterval(p, c(0.4, 0.7, 0.88, 0.97)) / 4,
  skewed = function(p) p^12,
  rare_failure = function(p) as.double(p > 0.985)
)

# Each risk, and its true value from the quantiles `q` at the midpoints `p` of a fine grid.
p <- (seq_len(1e6) - 0.5) / 1e6
risks <- list(
  "expected_loss()" = list(expected_loss(), function(q) mean(q)),
  "value_at_risk(0.9)" = list(value_at_risk(0.9), function(q) mean(q[9e5 + 0:1])),
  "cvar(0.9)" = list(cvar(0.9), function(q) mean(q[p > 0.9])),
  "var_interval(0.6, 0.9)" = list(var_interval(0.6, 0.9), function(q) mean(q[p > 0.6 & p < 0.9])),
  "weighted_risk(2p)" = list(weighted_risk(function(p) 2 * p), function(q) mean(2 * p * q)),
  "gini()" = list(gini(), function(q) mean((2 * p - 1) * q) / mean(q)),
  "atkinson(0.5)" = list(atkinson(0.5), function(q) 1 - mean(sqrt(q))^2 / mean(q))
)
truths <- sapply(shapes, function(shape) vapply(risks, function(risk) risk[[2]](shape(p)), 0))

methods <- list(
  kolmogorov_smirnov = kolmogorov_smirnov(), berk_jones = berk_jones(),
  truncated = truncated_berk_jones(),
  custom = custom_statistic(function(u, i, n) (u - i / (n + 1)) / sqrt(i * (n + 1 - i))),
  direct = direct()
)

# The proportion of replicates whose limits cover `truth`, for each risk in `labels`.
compute_coverage <- function(losses, truth, labels, method, sides) {
  verb <- if (sides == 1) risk_bound else risk_ci
  rows <- bound_columns(verb, losses, lapply(risks[labels], `[[`, 1), delta, method = method)
  true_risks <- truth[rows$risk]
  covered <- if (sides == 1) {
    true_risks <= rows$bound
  } else {
    rows$lower <= true_risks & true_risks <= rows$upper
  }
  rowMeans(matrix(covered, length(labels)))
}

# A fixed band's limits on a risk do not depend on the other risks, so one call serves all. The
# other methods need one call for each risk.
tabulate_coverage <- function(losses, truth, method, sides) {
  labels <- names(risks)[seq_len(if (sides == 1) 5 else 7)]
  calls <- if (method %in% c("truncated", "direct")) labels else list(labels)
  covered <- lapply(calls, function(subset) {
    compute_coverage(losses, truth, subset, methods[[method]], sides)
  })
  data.frame(risk = factor(labels, names(risks)), coverage = unlist(covered))
}

results <- NULL
for (n in sizes) {
  for (shape in names(shapes)) {
    losses <- matrix(shapes[[shape]](stats::runif(n * replicates)), n)
    for (method in names(methods)) {
      for (sides in 1:2) {
        method_results <- tabulate_coverage(losses, truths[, shape], method, sides)
        results <- rbind(results, data.frame(n, shape, method, sides, method_results))
      }
    }
  }
}
results$method <- factor(results$method, names(methods))

for (side in 1:2) {
  cat("\nLeast coverage over shapes and sizes,", c("one-sided\n", "two-sided\n")[[side]])
  rows <- droplevels(results[results$sides == side, ])
  print(tapply(rows$coverage, rows[c("risk", "method")], min))
}
cat("\nThe lowest of", nrow(results), "cells, with", replicates, "samples each\n")
print(utils::head(results[order(results$coverage), ], 8), row.names = FALSE)

# With valid methods, any coverage is below `min_coverage` with probability under 0.001.
min_coverage <- stats::qbinom(1e-3 / nrow(results), replicates, 1 - delta) / replicates
cat("\nCells below", min_coverage, ":", sum(results$coverage < min_coverage), "\n")
quit(status = as.integer(any(results$coverage < min_coverage)))
