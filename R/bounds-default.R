# The choice between direct() and a band for `method = NULL` on i.i.d. observations. The formulas
# are fitted so that, in bench/margins.R, the band's margin of error is never 10% smaller
# than that of a selected direct bound. vignettes/which-method.Rmd states the rule.

# For each sample size in `n`, whether the default is direct(). Non-decreasing in `n`.
is_direct_tighter <- function(risks, alpha, sides, support, n) {
  if (alpha < min_search_alpha && any(vapply(risks, needs_search, NA, sides))) {
    return(logical(length(n)))
  }
  risk_count <- length(risks)
  limit_alpha <- alpha / (risk_count * sides)
  min_size <- 0
  for (risk in risks) {
    min_size <- max(min_size, get_direct_min_size(risk, limit_alpha, risk_count, sides, support))
  }
  width <- if (risk_count > 1) get_band_logit_width(new_covering_band(risks), limit_alpha, n) else 0
  n >= min_size & risk_count <= 1 + width
}

# The min `alpha` at which the default uses a bound that needs a numerical search. A smaller `alpha`
# suggests over 50 samples, and a search takes milliseconds per sample.
min_search_alpha <- 1e-3

needs_search <- function(risk, sides) {
  risk$kind == "interval" || (risk$kind == "cvar" && sides == 2)
}

# The min sample size at which `risk`, one of `risk_count`, is bounded directly. `alpha` is the
# error rate of one confidence limit.
get_direct_min_size <- function(risk, alpha, risk_count, sides, support) {
  switch(risk$kind,
    mean = ,
    quantile = 0,
    cvar = get_tail_min_size(1 - risk$from, alpha),
    interval = max(
      get_tail_min_size(setdiff(c(risk$from, 1 - risk$to), 0), alpha),
      # The confidence intervals of the two quantiles must be narrow relative to their distance.
      risk_count * (-10 * log(alpha) * sides^2 * (1 + compute_weight_variation(risk))^3)
    ),
    weighted = if (has_tangent_support(sides, support)) {
      risk_count * get_tangent_min_size(risk, alpha)
    }
  ) %||% Inf
}

# Twice the sample size at which a tail of probability `width` is empty with probability about
# `alpha`.
get_tail_min_size <- function(width, alpha) {
  -2 * log(alpha) / width
}

# The width of `band` on the logit scale, clamped to the levels that `n` observations can bound.
# Each unit of width costs about as much as a Bonferroni correction for one more quantile.
get_band_logit_width <- function(band, limit_alpha, n) {
  max_logit <- pmax(0, stats::qlogis(log(limit_alpha) / n, log.p = TRUE))
  clamp_logit <- function(level) pmin(pmax(stats::qlogis(level), -max_logit), max_logit)
  clamp_logit(band$to) - clamp_logit(band$from)
}
