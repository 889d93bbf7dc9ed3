# The statistical methods behind the results of the metric verbs; see display-provenance.R.

# The method that gave `quantity` of `x` the stored `label`, as identify_method() returns it.
identify_metric_method <- function(x, quantity, label) {
  metric <- get_quantity_definition(quantity)
  is_paired <- inherits(x, "metric_comparison")
  base_label <- sub("^paired ", "", label)
  extend_method <- function(base, ...) {
    c(base, list(extensions = c(..., if (is_paired) "paired differences"), suffix = ""))
  }
  if (metric$kind == "auc") {
    is_gaffke <- base_label == auc_method_labels[["placements"]]
    extend_method(base_methods[[if (is_gaffke) "gaffke" else "convex_order"]], "the AUC")
  } else if (is_paired && metric$kind == "ratio" && !has_fixed_denominator(metric)) {
    extend_method(base_methods$gaffke, "ratios")
  } else if (metric$kind == "average" && base_label == sum_labels[["betting"]]) {
    extend_method(base_methods$betting, "balanced accuracy")
  } else {
    view <- view_quantity(x, quantity)
    # On clusters of one observation, Gaffke's test of a proportion is Clopper-Pearson's.
    if (has_case_ids(x) && !has_weights(x$samples)) view$samples$design <- new_independent_design()
    method <- identify_method(view, sub(average_method_prefix, "", label), quantity$risk)
    extensions <- setdiff(method$extensions, if (has_case_ids(x)) "clusters")
    method$extensions <- c(extensions, if (metric$kind == "average") "balanced accuracy")
    method
  }
}

# As list_methods(). The `risks` of a method are indices of quantities.
list_metric_methods <- function(x) {
  uses <- new_frame(label = x$methods, quantity = x$rows$quantity)
  # A row without an estimate has no observations, and so no method, unless it is a difference.
  is_used <- !is.na(x$table$estimate) | inherits(x, "metric_comparison")
  uses <- vctrs::vec_unique(vctrs::vec_slice(uses, is_used))
  methods <- unname(Map(identify_metric_method, list(x), x$quantities[uses$quantity], uses$label))
  keys <- vapply(methods, function(method) toString(c(method$name, method$extensions)), "")
  lapply(
    unique(keys), function(key) merge_methods(methods[keys == key], uses$quantity[keys == key])
  )
}

format_metric_methods <- function(x) {
  methods <- list_metric_methods(x)
  if (length(methods) == 0) {
    return(describe_unfinished_cases(x))
  }
  names <- get_quantity_field(x$quantities, "name")
  describe_method <- function(method) {
    scope <- if (length(methods) > 1) paste0("for ", format_list(unique(names[method$risks])), ", ")
    paste0(scope, method$name, format_review_status(method))
  }
  paste0(
    "Method", if (length(methods) > 1) "s", ": ",
    paste(vapply(methods, describe_method, ""), collapse = "; "), ".",
    if (nrow(x$table) > 1 && !inherits(x, "metric_certificate")) " Bonferroni-corrected.",
    if (is_anytime(x$analysis$method)) paste0(" ", describe_unfinished_cases(x))
  )
}

# nolint start: object_name_linter. The generics fix these names.
#' @exportS3Method knitr::knit_print
knit_print.metric_result <- function(x, ...) {
  x$method_details <- list_metric_methods(upgrade_result(x))
  knit_print.riskbound_result(x, ...)
}

#' @export
format_interval_names.metric_result <- function(x, rows) {
  indices <- seq_len(nrow(rows))
  is_comparison <- inherits(x, "metric_comparison")
  labels <- rows[setdiff(names(rows), x$by)]
  parts <- list(
    if (is_comparison) paste(rows$first, "-", rows$second),
    if (!is_comparison && has_predictor_names(x$samples)) labels$model, get_row_groups(x, indices),
    labels[["metric"]] %||% labels$criterion
  )
  names <- do.call(paste, c(Filter(Negate(is.null), parts), sep = " | "))
  classes <- labels[["class"]] %||% NA
  paste0(names, ifelse(is.na(classes), "", paste(" |", classes)))
}
# nolint end

#' @export
get_result_overview.metric_result <- function(x) {
  new_frame(
    models = length(get_predictor_names(x$samples)), groups = length(get_group_names(x$samples)),
    measures = length(x$quantities), n_min = min(x$samples$index$n), n_max = max(x$samples$index$n),
    delta = x$analysis$delta, method = toString(unique(x$methods)),
    certified = if (inherits(x, "metric_certificate")) length(list_certified_models(x))
  )
}
