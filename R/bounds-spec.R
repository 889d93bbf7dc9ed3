# A bound specification says how one risk of one sample is bounded. The bounds-* files build them
# from the `alpha` of one sample, which they divide among its risks and sides.

# `kind` names a bound method of the core, `alpha` is its error rate, and `...` are its other
# parameters. None may depend on the losses.
new_bound_method <- function(kind, alpha, ...) {
  list(kind = kind, alpha = alpha, ...)
}

# `upper` and `lower` are the bound methods of the two limits; `lower` is NULL for an upper bound. A
# one-sided `lower` method is applied to the negated losses.
new_bound_spec <- function(risk, label, upper, lower = NULL) {
  list(risk = risk, label = label, upper = upper, lower = lower)
}
