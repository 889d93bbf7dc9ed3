# Slow reference implementations, which share no code with the package.

# The probability that some uniform order statistic is below its entry of `levels`. `hits[i]` is the
# probability that rank i is the first at which exactly i uniforms are below the level.
compute_one_sided_crossing <- function(levels) {
  n <- length(levels)
  hits <- numeric(n)
  for (i in seq_len(n)) {
    j <- seq_len(i - 1)
    transition <- stats::dbinom(i - j, n - j, (levels[i] - levels[j]) / (1 - levels[j]))
    hits[i] <- stats::dbinom(i, n, levels[i]) - sum(hits[j] * transition)
  }
  sum(hits)
}

# The probability that some uniform order statistic is outside [`lower`, `upper`]. Propagates the
# distribution of the count of uniforms below each level, and sums the mass that leaves the band.
compute_two_sided_crossing <- function(lower, upper) {
  n <- length(lower)
  counts <- 0
  mass <- 1
  previous_time <- 0
  crossed <- 0
  for (time in sort(setdiff(c(lower, upper), 0:1))) {
    step <- outer(0:n, counts, function(to, from) {
      stats::dbinom(to - from, n - from, (time - previous_time) / (1 - previous_time))
    })
    mass <- drop(step %*% mass)
    is_inside <- 0:n <= sum(lower < time) & 0:n >= sum(upper <= time)
    crossed <- crossed + sum(mass[!is_inside])
    if (!any(is_inside)) {
      break
    }
    counts <- (0:n)[is_inside]
    mass <- mass[is_inside]
    previous_time <- time
  }
  crossed
}

# The exact tail probability of the one-sided Kolmogorov-Smirnov statistic at `distance`.
compute_birnbaum_tingey <- function(n, distance) {
  j <- 0:floor(n * (1 - distance))
  level <- pmin(1, distance + j / n)
  sum(stats::dbinom(j, n, level) * distance / level)
}

# The `critical_value` quantile of each order statistic: 0 below rank `first`, constant from `last`.
compute_beta_levels <- function(critical_value, n, first = 1, last = n) {
  ranks <- pmin(seq_len(n), last)
  stats::qbeta(critical_value, ranks, n - ranks + 1) * (ranks >= first)
}

# The compute_beta_levels() whose crossing probability is `delta`.
compute_berk_jones_levels <- function(n, delta, first = 1, last = n) {
  excess <- function(t) {
    log(compute_one_sided_crossing(compute_beta_levels(exp(t), n, first, last)) / delta)
  }
  root <- stats::uniroot(excess, log(delta) + c(-log(n), 0) + c(-0.1, 0.1), tol = 1e-12)$root
  compute_beta_levels(exp(root), n, first, last)
}

# The cumulative weight function of a uniform weight on the levels `from` to `to`.
make_uniform_weight <- function(from = 0, to = 1) {
  function(p) pmin(pmax((p - from) / (to - from), 0), 1)
}

# The risk of the step quantile function that a band's `levels` give, with
# `support_max`. `cumulative` is the integral of the weight function.
compute_band_upper_risk <- function(losses, levels, cumulative, support_max = Inf) {
  weights <- diff(cumulative(c(0, levels, 1)))
  sum((weights * c(sort(losses), support_max))[weights > 0])
}

# The corresponding lower limit, where `support_min` is the support's minimum.
compute_band_lower_risk <- function(losses, upper_levels, cumulative, support_min = -Inf) {
  weights <- diff(cumulative(c(0, upper_levels, 1)))
  sum((weights * c(support_min, sort(losses)))[weights > 0])
}

compute_plug_in_risk <- function(losses, cumulative) {
  compute_band_upper_risk(losses, seq_along(losses) / length(losses), cumulative)
}

# P(Dirichlet average of 1 and the k largest of x > y) for k = 0, 1, ..., by the B-spline
# recurrence. It adds only positive terms, so small probabilities keep their digits.
compute_spline_tails <- function(x, y) {
  gaps <- sort(c(x, 1), decreasing = TRUE) - y
  above <- gaps[gaps > 0]
  below <- -gaps[gaps <= 0]
  if (length(above) == 0) {
    return(numeric(length(gaps)))
  }
  row <- numeric(length(below))
  for (a in above) {
    left <- 1
    for (j in seq_along(below)) {
      row[[j]] <- left <- (a * left + below[[j]] * row[[j]]) / (a + below[[j]])
    }
  }
  c(rep(1, length(above)), row)
}

compute_spline_tail <- function(x, y) compute_spline_tails(x, y)[[length(x) + 1]]

# The tail probability at y of the N largest losses, for each N up to the last with a rate below 1.
compute_count_tails <- function(x, y, rates) {
  max_count <- max(0, which(rates < 1) - 1)
  c(
    compute_spline_tails(sort(x, decreasing = TRUE)[seq_len(max_count)], y),
    numeric(length(x) - max_count)
  )
}

# Which hypotheses the fallback procedure rejects, step by step as it is defined.
run_reference_fallback <- function(delta, p, is_start) {
  rejected <- logical(length(p))
  level <- 0
  for (index in seq_along(p)) {
    level <- level + delta * is_start[[index]] / sum(is_start)
    rejected[[index]] <- level > 0 && p[[index]] <= level
    level <- level * rejected[[index]]
  }
  rejected
}

# The e-value of the mixture betting test of mean 0, for values `y` that are at most `support_max`.
compute_betting_e_value <- function(y, support_max, counts = 1) {
  logits <- 2.8 - 0.4 * 0:55
  prior <- ifelse(logits > 0, exp(-logits / 1.5), 1 / (1 + (logits / 6)^4))
  growth <- vapply(
    stats::plogis(logits), function(bet) sum(counts * log1p(-bet * y / support_max)), 0
  )
  sum(prior * exp(growth)) / sum(prior)
}

# One risk of each kind, with the integral of its weight function.
make_risk_cases <- function() {
  list(
    mean = list(risk = expected_loss(), cumulative = make_uniform_weight()),
    quantile = list(risk = value_at_risk(0.7), cumulative = function(p) as.double(p >= 0.7)),
    cvar = list(risk = cvar(0.5), cumulative = make_uniform_weight(0.5)),
    interval = list(risk = var_interval(0.4, 0.8), cumulative = make_uniform_weight(0.4, 0.8)),
    spectral = list(risk = weighted_risk(function(p) 2 * p), cumulative = function(p) p^2),
    shifted = list(risk = under_shift(expected_loss(), 1.25), cumulative = make_uniform_weight(0.2))
  )
}

# Gaffke's p-value of the hypothesis that the mean of `terms` is at least `y`.
compute_gaffke_p <- function(terms, max_term, y) {
  compute_spline_tail(terms - max_term + 1, y - max_term + 1)
}

# Gaffke's p-value at `mean` for `vertex`: test values, followed by their support_max.
compute_vertex_p <- function(vertex, mean) {
  size <- length(vertex)
  if (vertex[[size]] <= mean) {
    return(0)
  }
  compute_spline_tail((vertex[-size] - mean) / (vertex[[size]] - mean), 0)
}

# The upper limit at `alpha` that inverts compute_gaffke_p().
invert_gaffke <- function(terms, max_term, alpha) {
  excess <- function(y) compute_gaffke_p(terms, max_term, y) - alpha
  uniroot(excess, c(min(terms) - 1e-9, max_term), tol = 1e-11)$root
}

# Paired differences -------------------------------------------------------------------------------

# The quantile's interval in a comparison of two predictors at `delta`, at error rate `delta / 10`.
get_quantile_ci <- function(x, beta, delta, id = NULL) {
  risk <- value_at_risk(beta)
  ci <- risk_ci(x, risk, delta = delta / 10, support = 0:1, method = direct(), id = !!id)
  c(ci$lower, ci$upper)
}

average_by_id <- function(x, id) if (is.null(id)) x else as.vector(tapply(x, id, mean))

compute_var_limit <- function(u, v, beta, delta, id = NULL) {
  get_candidates <- function(x) {
    range <- get_quantile_ci(x, beta, delta, id)
    unique(c(range, x[x >= range[[1]] & x <= range[[2]]]))
  }
  grid <- expand.grid(s = get_candidates(u), t = get_candidates(v))
  is_retained <- mapply(function(s, t) {
    compute_gaffke_p(average_by_id((v <= t) - (u < s), id), 1, -1e-12) > 0.4 * delta
  }, grid$s, grid$t)
  max((grid$s - grid$t)[is_retained])
}

compute_cvar_limit <- function(u, v, beta, delta, id = NULL) {
  make_grid <- function(x, size) {
    range <- get_quantile_ci(x, beta, delta, id)
    seq(range[[1]], range[[2]], length.out = size)
  }
  grid <- expand.grid(s = make_grid(u, 3), t = make_grid(v, 15))
  max(mapply(function(s, t) {
    terms <- s - t + average_by_id(pmax(u - s, 0) - pmax(v - t, 0), id) / (1 - beta)
    invert_gaffke(terms, s - t + (1 - s) / (1 - beta), 0.4 * delta)
  }, grid$s, grid$t))
}
