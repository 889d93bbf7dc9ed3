# Checks the coverage of both limits of the direct bounds that search or linearise, and of those for
# clusters. Each table gives the maximum error probability of one limit, divided by `alpha`.
# Run from the package's root: Rscript bench/limits-coverage.R
# Exits with status 1 on a violation.
library(riskbound)
source("bench/batches.R")
options(width = 120)
set.seed(1)

# The error rate of each limit. It is large so that few replicates can detect undercoverage.
alpha <- 0.1
replicates <- 250

# Each risk, with its cumulative weight function.
make_uniform_cdf <- function(from, to) function(p) pmin(pmax((p - from) / (to - from), 0), 1)
step_cdf <- function(p) (p + make_uniform_cdf(0.6, 0.9)(p)) / 2
risks <- list(
  "cvar(0.9)" = list(cvar(0.9), make_uniform_cdf(0.9, 1)),
  "var_interval(0.1, 0.9)" = list(var_interval(0.1, 0.9), make_uniform_cdf(0.1, 0.9)),
  "var_interval(0.6, 0.9)" = list(var_interval(0.6, 0.9), make_uniform_cdf(0.6, 0.9)),
  "weight 2p" = list(weighted_risk(function(p) 2 * p), function(p) p^2),
  "stepped weight" = list(weighted_risk(cumulative = step_cdf, breaks = c(0.6, 0.9)), step_cdf),
  "expected_loss()" = list(expected_loss(), identity),
  "value_at_risk(0.9)" = list(value_at_risk(0.9), function(p) as.double(p >= 0.9))
)
iid_risks <- risks[1:5]

# Whether each upper limit, and each lower limit, excludes each of `truth` by more than rounding.
find_misses <- function(limits, truth) {
  list(outer(limits$upper, truth - 1e-12, "<"), outer(limits$lower, truth + 1e-12, ">"))
}

# The maximum error probability divided by `alpha`, from enumerating the samples of `n` losses in
# `values`, over the distributions whose CDF takes values in `levels`. A CDF value equal to a level
# of the risk puts a gap at that quantile, and one near it puts an atom there.
compute_max_error <- function(risk, n, values, levels) {
  enumerate_cdfs <- function(points) {
    grid <- as.matrix(expand.grid(rep(list(points), length(values) - 1)))
    t(cbind(0, grid[!apply(grid, 1, is.unsorted), , drop = FALSE], max(points)))
  }
  counts <- diff(enumerate_cdfs(0:n))
  distributions <- enumerate_cdfs(levels)
  log_coefficients <- lfactorial(n) - colSums(lfactorial(counts))
  probabilities <- exp(log_coefficients + crossprod(counts, log(pmax(diff(distributions), 1e-300))))
  tables <- apply(counts, 2, function(count) vctrs::data_frame(loss = values, counts = count))
  limits <- bound_tables(tables, risk[[1]], 2 * alpha, method = direct())
  truth <- colSums(values * diff(array(risk[[2]](distributions), dim(distributions))))
  is_missed <- find_misses(limits, truth)
  max(vapply(is_missed, function(miss) max(colSums(probabilities * miss)), 0)) / alpha
}

near_risk_levels <- c(outer(c(0.1, 0.6, 0.9), c(-0.01, -1e-4, 1e-4, 0.01), "+"))
three_levels <- c(0:50 / 50, near_risk_levels)
exact <- cbind(
  "Two points, 30" = sapply(iid_risks, compute_max_error, 30, c(0, 1), 0:2000 / 2000),
  "Two points, 300" = sapply(iid_risks, compute_max_error, 300, c(0, 1), 0:2000 / 2000),
  "Three points, 10" = sapply(iid_risks, compute_max_error, 10, c(0, 0.7, 1), three_levels),
  "Three points, 30" = sapply(iid_risks, compute_max_error, 30, c(0, 0.3, 1), three_levels)
)
cat("Exact, by the number of rows\n")
print(round(exact, 4))

# Quantile functions, with atoms or gaps at the levels 0.1, 0.6 and 0.9.
distributions <- list(
  atoms = stats::approxfun(
    c(0, 0.08, 0.12, 0.55, 0.65, 0.87, 0.93, 1), c(0, 0.1, 0.1, 0.4, 0.4, 0.8, 0.8, 1)
  ),
  gaps = function(p) (p + findInterval(p, c(0.1, 0.6, 0.9), left.open = TRUE)) / 4
)

# The larger of the two limits' failure counts over `tables`. `...` is passed to risk_ci().
count_failures <- function(risk, tables, distribution, ...) {
  edges <- 0:1e5 / 1e5
  limits <- bound_tables(tables, risk[[1]], 2 * alpha, method = direct(), ...)
  is_quantile <- risk[[1]]$kind == "quantile"
  weights <- diff(risk[[2]](edges))
  truth <- if (is_quantile) distribution(0.9) else sum(distribution(edges[-1] - 5e-6) * weights)
  max(vapply(find_misses(limits, truth), sum, 0))
}

independent <- sapply(distributions, function(distribution) {
  tables <- replicate(replicates, simplify = FALSE, {
    vctrs::data_frame(loss = distribution(stats::runif(1000)))
  })
  sapply(iid_risks, count_failures, tables, distribution)
})
cat("\nSimulated,", replicates, "samples of 1,000 rows\n")
print(independent / replicates / alpha)

# Clusters with smaller losses have more rows, so pooling the rows would understate the risk.
draw_clusters <- function(distribution, correlation, ids = 100) {
  shared <- stats::rnorm(ids)
  id <- rep(seq_len(ids), ceiling(10 * stats::pnorm(-shared)^2))
  latent <- sqrt(correlation) * shared[id] + sqrt(1 - correlation) * stats::rnorm(length(id))
  vctrs::data_frame(loss = distribution(stats::pnorm(latent)), id = id)
}

clustered <- sapply(c("0" = 0, "0.5" = 0.5, "1" = 1), function(correlation) {
  do.call(pmax, lapply(distributions, function(distribution) {
    tables <- replicate(replicates, draw_clusters(distribution, correlation), FALSE)
    sapply(risks[-c(2, 5)], count_failures, tables, distribution, per_id = "rows")
  }))
})
cat("\nSimulated,", replicates, "samples of 100 ids, by the correlation within an id\n")
print(clustered / replicates / alpha)

# Valid limits exceed `max_failures` with probability under 0.001. Each cell is the maximum of up to
# four counts.
failures <- c(independent, clustered)
max_failures <- stats::qbinom(1e-3 / (4 * length(failures)), replicates, alpha, lower.tail = FALSE)
violations <- sum(exact > 1) + sum(failures > max_failures)
cat("\nViolations:", violations, "\n")
quit(status = as.integer(violations > 0))
