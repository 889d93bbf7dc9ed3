# Generators for the property tests on tied losses. The support is always c(0, 1).

# `row_count` losses with 2 to 6 distinct values of unequal probability.
draw_tied_losses <- function(row_count) {
  values <- sample(0:10 / 10, sample(2:6, 1))
  probabilities <- stats::rexp(length(values))
  sample(c(values, sample(values, row_count - length(values), TRUE, probabilities)))
}

jitter_size <- 1e-9

jitter_losses <- function(losses) {
  losses * (1 - jitter_size) + jitter_size * stats::runif(length(losses))
}

# Raises 1 to `max_count` losses, each to a larger value that is either new or already present.
raise_losses <- function(losses, max_count = 3) {
  for (index in sample.int(length(losses), sample.int(max_count, 1))) {
    candidates <- c(stats::runif(1, losses[[index]], 1), unique(losses[losses > losses[[index]]]))
    losses[[index]] <- candidates[[sample.int(length(candidates), 1)]]
  }
  losses
}

# For each design, the arguments that select it.
draw_designs <- function(row_count) {
  id <- sample(rep_len(seq_len(row_count %/% 2), row_count))
  id[seq_len(row_count %/% 4)] <- sample(id, row_count %/% 4)
  weights <- sample(c(0.5, 1, 2), row_count, replace = TRUE)
  list(
    independent = list(),
    counts = list(counts = sample(5, row_count, replace = TRUE)),
    id = list(id = id, per_id = "rows"),
    per_id_mean = list(id = id, per_id = "mean"),
    per_id_worst = list(id = id, per_id = "worst"),
    weights = list(weights = weights, max_weight = 2),
    id_weights = list(
      id = id, per_id = "rows", weights = weights, max_weight = max(rowsum(weights, id))
    ),
    mix = list(
      group = factor(rep_len(c("a", "b", "c"), row_count)), mix = c(a = 0.5, b = 0.3, c = 0.2)
    )
  )
}

# The methods that have a proof under `design_name`.
list_methods <- function(design_name) {
  methods <- list(default = NULL, anytime = anytime())
  if (design_name == "mix") {
    return(methods["default"])
  }
  if (design_name %in% c("id", "weights", "id_weights")) {
    return(methods) # The default is direct().
  }
  c(methods, list(
    direct = direct(), berk_jones = berk_jones(), truncated = truncated_berk_jones(),
    kolmogorov_smirnov = kolmogorov_smirnov()
  ))
}

# The table of `verb(losses, ...)` under the arguments in `design`.
run_verb <- function(verb, losses, design, ...) {
  as.data.frame(do.call(verb, c(list(losses, ..., support = c(0, 1)), design)))
}

# The reduction of an interval of quantiles maximises over a confidence interval for its inner
# quantile. Raising a loss can move that interval past a gap and so exclude the maximiser: the
# exact limit then falls. Returns the endpoint on which `side` depends, at its `delta / 10`.
get_quantile_endpoint <- function(losses, design, risk, method, side) {
  level <- if (side == "upper") risk$from else (risk$best %||% risk)$to
  is_reduction <- is.null(method) || method$kind %in% c("direct", "anytime")
  if (!is_reduction || !risk$kind %in% c("cvar", "interval") || level %in% 0:1) {
    return(NA)
  }
  limits <- run_verb(risk_ci, losses, design, value_at_risk(level), method = method, delta = 0.005)
  limits[[setdiff(c("lower", "upper"), side)]]
}

# Calls `check(losses, design, method, info)` once for each design and each of its methods.
for_each_design <- function(row_count, method_names, check) {
  designs <- draw_designs(row_count)
  for (design_name in names(designs)) {
    methods <- list_methods(design_name)
    for (method_name in intersect(method_names, names(methods))) {
      info <- paste(design_name, method_name)
      check(draw_tied_losses(row_count), designs[[design_name]], methods[[method_name]], info)
    }
  }
}
