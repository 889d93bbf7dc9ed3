# Textbook upper bounds for losses `x` in [0, 1], to compare with the package's.
# Each returns the bound on CVaR at `beta`; the mean is `beta = 0`.

# The band of Dvoretzky, Kiefer and Wolfowitz, with Massart's constant.
compute_dkw_bound <- function(x, beta, delta) {
  n <- length(x)
  levels <- c(0, seq_len(n) / n - sqrt(log(1 / delta) / (2 * n)), 1)
  sum(diff(pmax(levels, beta)) * c(sort(x), 1)) / (1 - beta)
}

# Bisects for the smallest mean in [0, 1] at which the monotone predicate `rejects` is true. Returns
# the upper end of the bracket, so that the result is conservative.
find_min_rejected <- function(rejects) {
  bracket <- c(0, 1)
  for (step in 1:24) {
    bracket[[1 + rejects(mean(bracket))]] <- mean(bracket)
  }
  bracket[[2]]
}

# The smaller of Hoeffding's and Bentkus's tail bounds, inverted.
compute_hoeffding_bentkus_bound <- function(x, delta) {
  n <- length(x)
  sample_mean <- mean(x)
  entropy <- function(p, q) if (p == 0) 0 else p * log(p / q)
  find_min_rejected(function(null_mean) {
    divergence <- entropy(sample_mean, null_mean) + entropy(1 - sample_mean, 1 - null_mean)
    hoeffding <- exp(-n * divergence)
    bentkus <- exp(1) * stats::pbinom(ceiling(sum(x)), n, null_mean)
    null_mean > sample_mean && min(hoeffding, bentkus) <= delta
  })
}

# Waudby-Smith and Ramdas's betting bound, with predictable plug-in bets capped at 1.
compute_betting_bound <- function(x, delta) {
  n <- length(x)
  means <- (1 / 2 + cumsum(x)) / (2:(n + 1))
  variances <- (1 / 4 + cumsum((x - means)^2)) / (2:(n + 1))
  bets <- pmin(1, sqrt(2 * log(1 / delta) / (n * c(1 / 4, variances[-n]))))
  find_min_rejected(function(null_mean) {
    max(cumsum(log1p(bets * (null_mean - x)))) >= log(1 / delta)
  })
}

# Converts `mean_bound` to a bound on CVaR, which is at most t + mean(pmax(x - t, 0)) / (1 - beta)
# for every t. The threshold t must be independent of the losses that are bounded, so it is
# estimated from the first fifth of `x`.
as_cvar_bound <- function(mean_bound) {
  function(x, beta, delta) {
    if (beta == 0) {
      return(mean_bound(x, delta))
    }
    training <- seq_len(length(x) %/% 5)
    threshold <- stats::quantile(x[training], beta, names = FALSE, type = 1)
    if (threshold == 1) {
      return(1)
    }
    excess <- pmax(x[-training] - threshold, 0) / (1 - threshold)
    min(1, threshold + (1 - threshold) * mean_bound(excess, delta) / (1 - beta))
  }
}

baselines <- list(
  "DKW" = compute_dkw_bound,
  "Hoeffding-Bentkus" = as_cvar_bound(compute_hoeffding_bentkus_bound),
  "Betting" = as_cvar_bound(compute_betting_bound)
)
