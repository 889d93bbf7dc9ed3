# The default's worst cases: lists of risks at the sizes where it first selects direct().
# Part of bench/margins.R.

# The names of these constructors are printed as case names.
growing <- function(rate) weighted_risk(function(p) rate * exp(rate * p) / expm1(rate))
beta_density <- function(a, b) weighted_risk(cumulative = function(p) stats::pbeta(p, a, b))
rising <- function(a, b) weighted_risk(function(p) 2 * (p - a) / (b - a)^2, a, b)
falling <- function(a, b) weighted_risk(function(p) 2 * (b - p) / (b - a)^2, a, b)
step <- function(proportion, a, b) {
  weighted_risk(
    function(p) 1 - proportion + proportion * (p > a & p < b) / (b - a), breaks = c(a, b)
  )
}
weights <- alist(
  growing(0.01), rising(0, 1), growing(5), growing(20), growing(100), growing(-5), growing(-20),
  falling(0, 1), beta_density(9, 3), beta_density(50, 50), beta_density(1, 0.5),
  beta_density(1, 0.8), beta_density(0.5, 0.5),
  step(0.5, 0.9, 1), step(0.9, 0.5, 1), step(0.1, 0.99, 1), step(0.99, 0.7, 0.9),
  step(0.5, 0.49, 0.51), step(0.02, 0.9, 0.901), step(0.1, 0.9, 0.901), rising(0.9, 1),
  rising(0.1, 0.9), rising(0.6, 0.9), rising(0.85, 0.95), rising(0, 0.5), rising(0.3, 0.95),
  falling(0, 0.9), falling(0.8, 0.95), falling(0.45, 0.6),
  weighted_risk(function(p) 1 + sin(20 * pi * p))
)

# `count` nearly identical risks. They widen a band no more than one risk does.
close <- function(count, make) lapply(1e-4 * seq_len(count), make)
quantiles <- function(...) lapply(c(...), value_at_risk)
risk_lists <- list(
  "One mean, VaR or CVaR" = alist(
    expected_loss(), value_at_risk(0.5), value_at_risk(0.99), cvar(0.01), cvar(0.5), cvar(0.9),
    cvar(0.999)
  ),
  "One interval" = alist(
    var_interval(0.1, 0.9), var_interval(0.6, 0.9), var_interval(0.85, 0.95),
    var_interval(0.45, 0.55), var_interval(0.49, 0.51), var_interval(0, 0.5), var_interval(0, 0.05),
    var_interval(0.5, 0.99), var_interval(0.01, 0.3), var_interval(0.05, 0.1),
    var_interval(0.99, 0.999), var_interval(0, 0.999), var_interval(0, 0.01),
    var_interval(0.48, 0.52)
  ),
  "One weighted risk" = weights,
  "Several quantiles" = alist(
    quantiles(0.85, 0.95), quantiles(0.35, 0.65), quantiles(0.9, 0.95, 0.99), quantiles(0.01, 0.99),
    quantiles(0.5, 0.9, 0.99, 0.999), quantiles(1:5 / 6), quantiles(0.05, 0.2), quantiles(1:9 / 11),
    quantiles(0.001, 1:9 / 10, 0.999), quantiles(0.9 + 1:30 / 1000)
  ),
  "Several close risks" = alist(
    close(2, function(e) cvar(0.9 + e)), close(3, function(e) cvar(0.9 + e)),
    close(6, function(e) cvar(0.9 + e)), close(3, function(e) cvar(0.5 + e)),
    close(2, function(e) cvar(0.99 + e)), close(8, function(e) cvar(0.1 + e)),
    close(2, function(e) var_interval(0.6 + e, 0.9)), close(5, function(e) var_interval(e, 0.5)),
    close(2, function(e) var_interval(0.85 + e, 0.95)), close(2, function(e) growing(5 + e)),
    close(3, function(e) var_interval(0, 0.05 + e)), close(8, function(e) growing(1 + e)),
    close(2, function(e) rising(0.6 + e, 0.9)), close(10, function(e) growing(-5 + e))
  ),
  "Mixed lists" = alist(
    c(expected_loss(), value_at_risk(0.9), cvar(0.9)), c(value_at_risk(0.9), cvar(0.9)),
    c(expected_loss(), quantiles(0.5, 0.9, 0.99)), c(expected_loss(), quantiles(1:9 / 10)),
    c(cvar(0.95), quantiles(0.9, 0.95, 0.99)), c(var_interval(0.6, 0.9), value_at_risk(0.9)),
    c(expected_loss(), value_at_risk(0.9), cvar(0.9), var_interval(0.85, 0.95), rising(0, 1))
  )
)

all_sizes <- unique(round(exp(seq(log(20), log(1e6), length.out = 1000))))

# The minimum, over risks and limits, of the band's margin divided by the default's. It is 0 if the
# default's limit is vacuous where the band's is not.
compute_min_ratio <- function(n, risks, delta, sides, support) {
  samples <- make_typical_samples(n)
  band <- compute_margins(samples, risks, delta, sides, support, truncated_berk_jones())
  default <- compute_margins(samples, risks, delta, sides, support, NULL)
  ratios <- band$margin / default$margin
  min(Inf, replace(ratios, default$vacuous_count > band$vacuous_count, 0), na.rm = TRUE)
}

# The minimum ratio for the risks in `call`, at up to 10 times the least n that selects direct().
find_worst_case <- function(call, delta, sides, support_max) {
  risks <- c(eval(call))
  support <- c(0, support_max)
  sizes <- all_sizes[riskbound:::is_direct_tighter(risks, delta, sides, support, all_sizes)]
  from <- min(sizes, Inf)
  sizes <- ceiling(from * c(1, 1.2, 2, 10))
  sizes <- sizes[sizes <= max(all_sizes)]
  ratios <- vapply(sizes, compute_min_ratio, 0, risks, delta, sides, support)
  data.frame(
    risks = strtrim(deparse1(call), 60), delta, sides, top = support_max, from,
    n = c(sizes[which.min(ratios)], NA)[[1]], ratio = min(ratios, Inf)
  )
}

# A ratio of Inf means that the default is the band at every size.
find_worst_cases <- function(calls) {
  settings <- rbind(
    expand.grid(call = seq_along(calls), delta = c(0.05, 1e-3, 1e-7), sides = 1:2, top = 1),
    expand.grid(call = seq_along(calls), delta = 0.05, sides = 1:2, top = Inf)
  )
  cases <- Map(
    find_worst_case, calls[settings$call], settings$delta, settings$sides, settings$top
  )
  do.call(rbind, cases)
}
