# Checks the coverage of direct() by exact enumeration on two- and three-point
# distributions, then by simulation.
# Each table gives the maximum error probability divided by delta.
# Run: Rscript bench/direct-coverage.R
# Exits with status 1 on a violation.
library(riskbound)
options(width = 120)
set.seed(1)

make_tail_risk <- function(beta) if (beta == 0) expected_loss() else cvar(beta)

# The bound does not depend on the support's minimum. A minimum of 0 would be rejected for the
# enumerated samples whose range it equals.
compute_bound <- function(x, beta, delta, counts = NULL) {
  bound <- risk_bound(
    x, make_tail_risk(beta),
    delta = delta, counts = counts, support = c(-Inf, 1), method = direct()
  )
  as.data.frame(bound)$bound
}

# The combinations of `...` in which the bound can be below the support's maximum.
list_settings <- function(...) {
  settings <- expand.grid(...)
  settings[settings$beta^settings$n < settings$delta, ]
}

print_max_ratios <- function(title, settings) {
  cat("\n", title, " (", nrow(settings), " settings)\n", sep = "")
  print(tapply(settings$ratio, settings[c("delta", "beta")], max), digits = 10)
}

# The maximum error probability on losses that are 0 or `high`. It peaks where the true risk just
# exceeds one of the bounds, so those points give its supremum over all P(loss = high).
compute_two_point_error <- function(n, beta, delta, high) {
  high_counts <- 0:n
  bounds <- vapply(high_counts, function(k) compute_bound(c(0, high), beta, delta, c(n - k, k)), 0)
  compute_probability <- function(bound) {
    sum(stats::dbinom(high_counts[bounds <= bound], n, bound / high * (1 - beta)))
  }
  max(0, vapply(unique(bounds[bounds < high]), compute_probability, 0))
}

# The maximum error probability on losses that are 0, `middle` or 1, over a grid of distributions
# that is finest for rare losses and for probability mass near `beta`.
compute_three_point_error <- function(n, beta, delta, middle) {
  near <- (1 - beta) * (1 + c(-1, 1) %o% 2^-(2:12))
  masses <- unique(c(0:100 / 100, (1 - beta) * 1:100 / 100, 2^-(14:40 / 2), near[near < 1]))
  grid <- expand.grid(top = seq_along(masses), upper = seq_along(masses))
  grid <- grid[masses[grid$top] <= masses[grid$upper] & masses[grid$top] < 1 - beta, ]
  top <- masses[grid$top]
  upper <- masses[grid$upper]
  truth <- ((1 - middle) * top + middle * pmin(upper, 1 - beta)) / (1 - beta)
  error_probability <- 0
  for (max_count in 0:n) {
    bounds <- vapply(0:(n - max_count), function(middle_count) {
      compute_bound(
        c(0, middle, 1), beta, delta, c(n - max_count - middle_count, middle_count, max_count)
      )
    }, 0)
    if (min(bounds) == 1) break
    # Counts every sample up to the last that fails, which can only overstate the failure.
    failing <- findInterval(truth, rev(cummin(rev(bounds))), left.open = TRUE)
    error_probability <- error_probability + stats::dbinom(max_count, n, masses)[grid$top] *
      stats::pbinom(failing - 1, n - max_count, pmin(1, (upper - top) / (1 - top)))
  }
  max(error_probability)
}

add_error_ratios <- function(compute_error, settings) {
  cbind(settings, ratio = do.call(mapply, c(compute_error, settings)) / settings$delta)
}

two_point <- add_error_ratios(compute_two_point_error, list_settings(
  n = c(1:8, 12, 20, 29, 30, 45, 60, 100, 300), beta = c(0, 0.01, 0.1, 0.5, 0.75, 0.9, 0.99),
  delta = c(0.5, 0.05, 1e-3, 1e-15), high = c(1, 0.9)
))
print_max_ratios("Two points, exact", two_point)

three_point <- add_error_ratios(compute_three_point_error, list_settings(
  n = c(1, 2, 3, 5, 8, 15, 32), beta = c(0, 0.1, 0.5, 0.75, 0.9), delta = c(0.5, 0.05, 1e-3),
  middle = c(0.02, 0.3, 0.6, 0.95)
))
print_max_ratios("Three points, exact", three_point)

# Quantile functions with maximum 1. The last is unbounded below and has infinite variance.
shapes <- list(
  uniform = function(p) p,
  u_shaped = function(p) stats::qbeta(p, 0.1, 0.1),
  skewed = function(p) p^30,
  near_top = function(p) 1 - (1 - p)^4,
  capped_pareto = function(p) pmin(1, (1 - p)^(-1 / 1.1) / 100),
  rare_failure = function(p) ifelse(p > 0.97, 1, p / 100),
  heavy_gains = function(p) 2 - p^(-1 / 1.5)
)
replicates <- 1000

count_failures <- function(n, beta, delta, shape) {
  quantiles <- shapes[[shape]]
  breaks <- c(beta, 0.97, 1)
  integrate_piece <- function(from, to) stats::integrate(quantiles, from, to, rel.tol = 1e-8)$value
  truth <- sum(mapply(integrate_piece, breaks[-3], breaks[-1])) / (1 - beta)
  bounds <- replicate(replicates, {
    compute_bound(quantiles(stats::runif(n)), beta, delta)
  })
  sum(bounds < truth)
}

simulated <- rbind(
  list_settings(n = c(10, 100), beta = c(0, 0.5, 0.9), delta = 0.2, shape = names(shapes)),
  list_settings(n = 300, beta = c(0, 0.9), delta = 0.05, shape = names(shapes))
)
simulated$shape <- as.character(simulated$shape)
failures <- do.call(mapply, c(count_failures, simulated))
simulated$ratio <- failures / replicates / simulated$delta
print_max_ratios(paste("Simulated,", replicates, "samples each"), simulated)

# A failure count is a violation if valid bounds reach it with probability under 0.001.
simulated$violated <- failures > stats::qbinom(
  1e-3 / nrow(simulated), replicates, simulated$delta,
  lower.tail = FALSE
)
violations <- list(
  two_point[two_point$ratio > 1, ], three_point[three_point$ratio > 1, ],
  subset(simulated, violated)
)
violations <- Filter(nrow, violations)
cat("\nViolations:", sum(vapply(violations, nrow, 0)), "\n")
invisible(lapply(violations, print))
quit(status = as.integer(length(violations) > 0))
