# Converts the `quantiles` stored in the cdf_bound `x` to a risk_bound or risk_ci, for printing.
as_quantile_result <- function(x) {
  table <- x$quantiles
  risks <- stats::setNames(lapply(displayed_levels, new_quantile_risk), unique(table$risk))
  analysis <- modify_spec(x$analysis, risks = risks)
  new_result(if (analysis$sides == 1) "risk_bound" else "risk_ci",
    table = table, analysis = analysis, samples = x$samples, notes = table$note,
    methods = table$method
  )
}

#' @export
format_result_sentence.cdf_bound <- function(x, digits) {
  samples <- x$samples
  scale <- samples$scale
  sample_count <- nrow(samples$index)
  example <- vctrs::vec_slice(x$quantiles, match(0.9, displayed_levels))
  bound <- example$bound %||% choose_by_direction(scale, example$upper, example$lower)
  values <- paste(c("values", get_scale_name(scale)), collapse = " of ")
  paste0(
    format_claim_prefix(x), "the proportion of ", values, " at or ",
    choose_by_direction(scale, "below", "above"), " a threshold is ",
    if (x$analysis$sides == 1) "at least the lower" else "within the",
    " confidence band, simultaneously for all thresholds",
    if (sample_count > 1) paste(" and in each of", pluralise_count(sample_count, "sample")),
    if (x$analysis$sides == 1) {
      paste(". That bounds every quantile from", choose_by_direction(scale, "above", "below"))
    },
    if (sample_count == 1 && orient_values(scale, bound) != get_support_max(samples)) {
      paste0(
        "; for example, at least 90% of values", describe_group_scope(get_group_names(samples)),
        " are ", get_bound_relation(scale), " ",
        append_unit(x, format_readably(format_bound(scale, bound, digits)))
      )
    },
    "."
  )
}

#' @export
build_result_report.cdf_bound <- function(x, digits, n) {
  report <- build_result_report(as_quantile_result(x), digits, n)
  new_report(
    paste(report$title, "at selected quantiles"), report$table, report$footnotes,
    format_method_list(x), describe_assumption(x$samples),
    lead = format_result_sentence(x, digits)
  )
}
