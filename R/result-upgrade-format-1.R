# Converts a result of format 1 to the current format.

upgrade_format_1 <- function(old, class) {
  copy_fields <- function(...) lapply(rlang::set_names(c(...)), function(name) old[[name]])
  build_result <- function(fields) do.call(new_result, c(list(class), fields))
  if (class == "inverted_statistic") {
    return(build_result(copy_fields(setdiff(c(names(old), "upper_levels"), "format_version"))))
  }
  samples <- upgrade_format_1_samples(old$samples, old[["sides"]] %||% 1L)
  analysis <- upgrade_format_1_analysis(old, samples, class)
  common <- list(table = old$rows, analysis = analysis, samples = samples, methods = old$methods)
  switch(class,
    cdf_bound = new_cdf_bound(samples, analysis, NULL),
    risk_gap = build_result(c(common, copy_fields("between"))),
    threshold_rule = build_result(c(
      common, copy_fields("threshold", "bound", "target", "loss", "classes", "columns"),
      upgrade_format_1_rule(old, samples$index$n[[1]])
    )),
    build_result(c(common, copy_fields("notes")))
  )
}

# Returns the fields that a format 1 threshold rule lacks. Such a rule selected the largest
# threshold, and defined a loss for observations with no true label.
upgrade_format_1_rule <- function(old, n) {
  rows <- old$rows
  row <- rows[if (is.na(old$threshold)) which.min(rows$bound) else which(rows$selected), ]
  list(
    kind = "sets", event = NULL, event_index = NULL, by_class = FALSE,
    least_conservative = "largest", procedures = NULL, matching = NULL,
    label_range = c(0, old$columns), counts_every_row = TRUE,
    outcome = new_frame(
      group = NA_character_, input_size = n, threshold = row$threshold, size = row$set_size,
      chosen = !is.na(old$threshold), loss = 1L, n = n, estimate = row$estimate, bound = row$bound,
      required_size = NA_real_, note = old[["note"]] %||% NA_character_
    )
  )
}

upgrade_format_1_samples <- function(old, sides) {
  scale <- new_scale(old$support, if (old$sign > 0) "lower" else "higher", old[["name"]], old$unit)
  as_losses <- function(values) if (!is.null(values)) orient_values(scale, as.vector(values))
  records <- new_frame(
    upper_endpoint = as_losses(old$values), lower_endpoint = as_losses(old$best_values),
    bin_mean = as_losses(old$mean_values), count = old$counts
  )
  # Format 1 imputed the support maximum for both limits, so any such loss may be a missing value.
  if (old$missing == "worst" && sides == 2) {
    support <- get_loss_support(scale)
    may_be_imputed <- records$upper_endpoint == support[[2]] & rep(old$n_missing > 0, old$entries)
    records$lower_endpoint <- replace(
      records$lower_endpoint %||% records$upper_endpoint, may_be_imputed, support[[1]]
    )
  }
  index <- new_frame(
    predictor = factor(old$predictor, unique(old$predictor)),
    group = factor(old[["group"]], old$group_levels %||% character()), record_count = old$entries,
    n = old[["n"]], n_missing = old$n_missing, units = old[["n"]]
  )
  as_samples(index, records, scale, new_independent_design(), old$missing)
}

# Format 1 stored a bound specification for each risk, from which the method is inferred.
upgrade_format_1_analysis <- function(old, samples, class) {
  specs <- old[["plans"]]
  get_fields <- function(name) lapply(specs, `[[`, name)
  analysis <- new_analysis_spec(
    lapply(get_fields("risk"), upgrade_risk), NULL, old$delta, NULL,
    sides = old[["sides"]] %||% if (class == "risk_gap") 2L else 1L, procedure = old[["procedure"]]
  )
  analysis <- allocate_alpha(analysis, samples, NULL)
  statistics <- unique(c(get_fields("statistic"), old["statistic"][class == "cdf_bound"]))
  is_direct <- any(get_fields("label") == "direct()") ||
    any(get_fields("delta") < 0.75 * analysis$alpha)
  band <- if (length(statistics) == 1) statistics[[1]] else truncated_berk_jones()
  method <- if (is_direct) direct() else band
  modify_spec(analysis, method = method, targets = unname(unlist(get_fields("target"))))
}
