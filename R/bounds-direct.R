# The bound specifications of direct(), for i.i.d. observations.

# With two sides, each limit has half of `alpha`, unless one band gives both.
specify_direct_bound <- function(risk, alpha, sides, support) {
  label <- direct_label
  gaffke <- new_bound_method("gaffke", alpha / sides)
  reduction_lower <- if (sides == 2) new_reduction_method(alpha / 2, support[[1]])
  if (!is.null(risk$best) && risk$kind != "weighted") {
    # A two-sided under_shift(): the upper limit is on `risk`, and the lower limit on `risk$best`.
    upper <- specify_direct_bound(drop_best_case(risk), alpha / 2, 1L, support)$upper
    return(new_bound_spec(risk, label, upper, reduction_lower))
  }
  switch(risk$kind,
    mean = new_bound_spec(risk, label, gaffke, if (sides == 2) gaffke),
    cvar = new_bound_spec(
      risk, label, new_bound_method("count_conditional", alpha / sides), reduction_lower
    ),
    interval = specify_reduction_bound(risk, alpha, sides, support),
    quantile = replace(specify_band_bound(risk, alpha, sides), "label", label),
    weighted = specify_tangent_bound(risk, alpha, sides, support),
    specify_band_bound(risk, alpha, sides)
  )
}
