# A result is a plain list, which CONTRIBUTING.md documents: its `table`, its `analysis`, its
# `samples`, and the fields of its class.

format_version <- 3L

new_result <- function(class, ...) {
  `class<-`(list(..., format_version = format_version), c(class, "riskbound_result"))
}

# Each result class implements these five generics, which take upgraded results. The public methods
# call them, and are shared by all classes.
get_result_table <- function(x) UseMethod("get_result_table")
get_result_overview <- function(x) UseMethod("get_result_overview")
format_result_sentence <- function(x, digits) UseMethod("format_result_sentence")
build_result_report <- function(x, digits, n) UseMethod("build_result_report")
build_result_figure <- function(x) UseMethod("build_result_figure")

#' @export
get_result_table.riskbound_result <- function(x) {
  x$table
}

#' @export
get_result_overview.riskbound_result <- function(x) {
  samples <- x$samples
  index <- samples$index
  new_frame(
    predictors = length(get_predictor_names(samples)), groups = length(get_group_names(samples)),
    samples = nrow(index), risks = length(x$analysis$risks), n_min = min(index$n),
    n_max = max(index$n), n_missing = sum(index$n_missing), delta = x$analysis$delta,
    better = samples$scale$better, method = toString(unique(x$methods)),
    n_effective_min = if (has_weights(samples)) min(index$effective_size)
  )
}
