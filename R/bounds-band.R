# Bound specifications from a confidence band, for i.i.d. observations.

# The Berk-Jones band on the smallest interval of levels that contains the weight of all `risks`.
new_covering_band <- function(risks) {
  risks <- c(risks, Filter(Negate(is.null), lapply(risks, `[[`, "best")))
  new_berk_jones(min(vapply(risks, `[[`, 0, "from")), max(vapply(risks, `[[`, 0, "to")))
}

# One band bounds every risk on both sides simultaneously, so `alpha` is not divided.
specify_band_bound <- function(risk, alpha, sides, statistic = new_covering_band(list(risk))) {
  # A band that constrains only the rank of the requested quantile has a binomial p-value.
  is_one_rank <- risk$kind == "quantile" && is.null(risk$best) &&
    statistic$kind == "berk_jones" && statistic$from == risk$from && statistic$to == risk$to
  kind <- if (is_one_rank) "order_statistic" else "band"
  bound_method <- new_bound_method(kind, alpha, statistic = statistic, sides = sides)
  new_bound_spec(risk, statistic$label, bound_method, if (sides == 2) bound_method)
}
