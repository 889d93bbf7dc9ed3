# Margins (a limit's distance from the estimate) by method, and the default's worst cases.
# Run from the package's root: Rscript bench/margins.R
# Exits with status 1 if the default misses a target.
library(riskbound)
source("bench/baselines.R")
source("bench/batches.R")
source("bench/typical.R")
source("bench/margins-rule.R")
options(width = 140)
set.seed(1)

delta <- 0.05
replicates <- 100
methods <- list(
  "Kolmogorov-Smirnov" = kolmogorov_smirnov(), "Berk-Jones" = berk_jones(),
  "Truncated Berk-Jones" = truncated_berk_jones(), "Default" = NULL
)

draw_losses <- function(shape, n) matrix(stats::rbeta(n * replicates, shape[[1]], shape[[2]]), n)

compute_mean_margin <- function(method, x, risk) {
  rows <- bound_columns(risk_bound, x, risk, delta, method = method)
  mean(rows$bound - rows$estimate)
}

for (beta in c(0, 0.9)) {
  risk <- if (beta == 0) expected_loss() else cvar(beta)
  margins <- sapply(shapes, function(shape) {
    x <- draw_losses(shape, 500)
    estimate <- mean(risk_bound(x, risk)$estimate)
    textbook <- vapply(baselines, function(bound) mean(apply(x, 2, bound, beta, delta)), 0)
    c(textbook - estimate, vapply(methods, compute_mean_margin, 0, x, risk))
  })
  ratios <- apply(margins, 1, geometric_mean) / geometric_mean(margins["Default", ])
  cat("\n", format(risk), ", n = 500\n", sep = "")
  print(cbind(round(margins, 4), "Ratio to default" = round(ratios, 2)))
}

# The truncated band's margin divided by the default's, for the risk in `call` at sample size `n`.
compute_gain <- function(call, n) {
  geometric_mean(vapply(shapes, function(shape) {
    x <- draw_losses(shape, n)
    risk <- eval(call)
    compute_mean_margin(truncated_berk_jones(), x, risk) / compute_mean_margin(NULL, x, risk)
  }, 0))
}
calls <- alist(
  expected_loss(), cvar(0.9), var_interval(0.1, 0.9), var_interval(0.6, 0.9), rising(0, 1),
  growing(5)
)
gains <- outer(calls, c(100, 500, 2000), Vectorize(compute_gain))
dimnames(gains) <- list(vapply(calls, deparse1, ""), c(100, 500, 2000))
targets <- c(2.6, 1.7, 1.85, 1.3, 1.95, 1.5)
target_sizes <- c("500", rep("2000", 5))
cat("\nThe truncated band's margin over the default's\n")
print(data.frame(round(gains, 3), target = targets, at = target_sizes, check.names = FALSE))
missed <- any(gains[cbind(rownames(gains), target_sizes)] < targets)

# The margin of the normal approximation, from each unit's mean influence on the estimate.
compute_normal_margin <- function(x, risk, delta, id = seq_along(x)) {
  threshold <- stats::quantile(x, risk$from, names = FALSE)
  compute_margin <- function(influence) {
    units <- rowsum(influence, id) / tabulate(id)
    stats::qnorm(1 - delta) * stats::sd(units) / sqrt(length(units))
  }
  if (risk$kind == "quantile") {
    level <- risk$from + compute_margin(as.double(x > threshold))
    stats::quantile(x, level, names = FALSE) - threshold
  } else {
    compute_margin(pmax(x - threshold, 0) / (1 - risk$from))
  }
}

lower_ratio <- geometric_mean(vapply(shapes, function(shape) {
  x <- draw_losses(shape, 2000)
  rows <- bound_columns(risk_ci, x, cvar(0.9), delta)
  normal_margins <- apply(x, 2, compute_normal_margin, cvar(0.9), delta / 2)
  mean(rows$estimate - rows$lower) / mean(normal_margins)
}, 0))
cat("\nThe lower limit on cvar(0.9) over the normal margin, n = 2000:", round(lower_ratio, 3), "\n")
missed <- missed || lower_ratio > 1.1

id <- rep(1:1000, each = 10)
clustered <- sapply(shapes, function(shape) {
  latent <- replicate(20, sqrt(0.5) * (stats::rnorm(1000)[id] + stats::rnorm(length(id))))
  x <- stats::qbeta(stats::pnorm(latent), shape[[1]], shape[[2]])
  vapply(list(mean = expected_loss(), VaR = value_at_risk(0.9), CVaR = cvar(0.9)), function(risk) {
    rows <- bound_columns(risk_bound, x, risk, delta, id = id)
    mean(rows$bound - rows$estimate) / mean(apply(x, 2, compute_normal_margin, risk, delta, id))
  }, 0)
})
cat("\n1,000 ids of 10 rows, latent correlation 0.5: margin over the clustered normal margin\n")
print(round(cbind(clustered, All = apply(clustered, 1, geometric_mean)), 2))

cat("\nThe truncated band's margin over the default's, at its least\n")
worst <- do.call(rbind, lapply(risk_lists, function(calls) {
  cases <- find_worst_cases(calls)
  cbind(lists = length(calls), cases[which.min(cases$ratio), ])
}))
print(worst, digits = 3)
quit(status = as.integer(missed || any(worst$ratio < 0.9)))
