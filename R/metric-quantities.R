# A quantity is what one row of a result bounds in each sample: a metric, of one class if it needs
# an event, or a risk of a column. It is saved in the result, so it holds no function.
#
#   name          the metric's name, or the text of the criterion's left side
#   metric        the metric's name, or NULL for a column
#   class         the class that is the event, or NULL
#   risk, better  the risk of the observations' values, and their direction
#   column        for a column, its text; `level` is the probability of a quantile
#   criterion, side, target
#                 in a certificate: the label, the limit that is tested, and the value

new_metric_quantity <- function(name) {
  list(
    name = name, metric = name, risk = expected_loss(), better = get_metric_definition(name)$better
  )
}

get_quantity_definition <- function(quantity) {
  if (is.null(quantity$metric)) list(kind = "mean") else get_metric_definition(quantity$metric)
}

# The quantities whose average is `quantity`.
list_components <- function(quantity) {
  names <- get_quantity_definition(quantity)$components
  lapply(names, function(name) replace(quantity, "metric", name))
}

list_metric_names <- function() {
  c(names(metric_definitions), names(metric_long_names))
}

check_metric_names <- function(names, call) {
  unknown <- setdiff(names, list_metric_names())
  if (length(unknown) > 0) {
    abort_input(c(
      "Unknown metric{?s}: {.val {unknown}}.",
      i = "The metrics are {toString(names(metric_definitions))}.",
      i = "For the mean or a quantile of any other value of each row, use {.fn risk_ci}, or in a
           criterion {.code mean(column)}."
    ), call)
  }
}

# Returns a quantity for each metric that the quosure `term` gives, as a character vector or a
# yardstick metric set. Returns NULL for NULL.
read_metric_quantities <- function(term, call) {
  # In yardstick, the fourth argument is the column of probabilities.
  metrics <- tryCatch(rlang::eval_tidy(term), error = function(error) {
    abort_input(c(
      "Cannot evaluate {.code metrics = {rlang::as_label(term)}}: {conditionMessage(error)}.",
      i = "Give metrics as strings, and probabilities as {.code prob = column}."
    ), call)
  })
  if (inherits(metrics, "metric_set")) {
    functions <- attr(metrics, "metrics")
    is_tweaked <- vapply(functions, function(metric) !is.null(attr(metric, "static")), NA)
    if (any(is_tweaked)) {
      abort_input(c(
        "{.arg metrics} has {.code {names(functions)[is_tweaked]}}, from {.fn metric_tweak}.",
        i = "Only yardstick's metrics with their default arguments are supported."
      ), call)
    }
    metrics <- sub("^yardstick::", "", names(functions))
  }
  if (!is.null(metrics) && (!is.character(metrics) || length(metrics) == 0 || anyNA(metrics))) {
    abort_argument(
      "metrics", "names of metrics, or a yardstick::metric_set()", metrics, call,
      hint = "For example, c(\"sens\", \"ppv\")."
    )
  }
  check_metric_names(metrics, call)
  if (!is.null(metrics)) lapply(unique(as.vector(metrics)), new_metric_quantity)
}

# The metrics that the `columns` allow, and that have a finite range or an element of `support`.
# `allows_auc` says whether the design has a bound on the AUC.
list_default_metrics <- function(columns, event, support, allows_auc, call) {
  has_classes <- !is.null(event %||% columns$prob) || has_class_labels(columns$truth, support)
  allows_auc <- allows_auc && (NCOL(columns$prob) <= 2 || !is.null(event))
  inputs <- c(
    if (!is.null(columns$estimate)) if (has_classes) "class" else "number",
    if (!is.null(columns$prob)) "prob"
  )
  is_default <- function(metric, name) {
    is_bounded <- is.finite(metric$range[[2]]) | !is.null(find_support(support, name))
    is_excluded <- name %in% metric_aliases | (metric$kind == "auc" & !allows_auc)
    metric$inputs %in% inputs & is_bounded & !is_excluded
  }
  names <- names(which(mapply(is_default, metric_definitions, names(metric_definitions))))
  if (length(inputs) == 0) {
    abort_input("Give {.arg estimate}, the predicted class or number, or {.arg prob}.", call)
  }
  if (length(names) == 0) {
    abort_input(c(
      "{.arg truth} is numeric, and {.val mae} and {.val rmse} need {.arg support}.",
      i = "Give the minimum and maximum possible absolute error, as in
           {.code support = list(mae = c(0, 10))}.",
      i = "If the numbers are classes, name the {.arg metrics}, or use {.code factor(truth)}."
    ), call)
  }
  names
}

# Whether `truth` holds classes. 0 and 1 are classes, unless `support` is for an absolute error.
has_class_labels <- function(truth, support) {
  !is_numeric_input(truth) || has_value_labels(truth) ||
    (is_binary_truth(truth) && is.null(find_support(support, "mae")))
}

# The element of `support` for the metric or column `name`. "mae" and "rmse" share one.
find_support <- function(support, name) {
  support[[name]] %||% if (name %in% c("mae", "rmse")) support[["mae"]] %||% support[["rmse"]]
}

check_support_list <- function(support, call) {
  is_named_list <- is.list(support) && rlang::is_named(support) && !anyDuplicated(names(support))
  if (!is.null(support) && !is_named_list) {
    abort_argument(
      "support", "a list of ranges, each named after its metric or column", support, call,
      hint = "For example, list(mae = c(0, 10), latency = c(0, 30000))."
    )
  }
}

# Aborts if an element of `support` belongs to none of `quantities`.
check_support_used <- function(support, quantities, call) {
  get_key <- function(quantity) {
    quantity$column %||% if (!is.null(get_quantity_definition(quantity)$value_name)) quantity$metric
  }
  keys <- unique(unlist(lapply(quantities, get_key)))
  unused <- setdiff(names(support), c(keys, if (any(c("mae", "rmse") %in% keys)) c("mae", "rmse")))
  if (length(unused) > 0) {
    abort_input(c(
      "{.arg support} has {.field {unused}}, which this call does not use.",
      i = if (length(keys) > 0) "It takes a range for {.field {keys}}." else "Leave it out."
    ), call)
  }
}

max_quantity_count <- 1e4

# Sets the `class` of each of `quantities` that needs an event. With three or more classes and no
# event, such a quantity is repeated for every class.
assign_event_classes <- function(quantities, predictions, call) {
  classes <- predictions$classes
  expand_classes <- function(quantity) {
    metric <- get_quantity_definition(quantity)
    is_symmetric <- metric$kind == "average" && length(classes) == 2
    if (!needs_event(metric)) {
      return(list(quantity))
    }
    if (is.null(predictions$event) && length(classes) <= 2 && !is_symmetric) {
      abort_input(c(
        "{.arg event} is missing: {.val {quantity$metric}} needs it unless {.arg truth} is logical
         or 0/1.",
        i = "Set it to the positive class. The labels are {.val {classes}}."
      ), call)
    }
    events <- predictions$event %||% if (is_symmetric) classes[[1]] else classes
    check_size_limit(
      length(events) * length(quantities), max_quantity_count, "combinations of metric and class",
      "Give one class as `event`, or ask only for \"accuracy\".", call
    )
    lapply(events, function(event) c(quantity, list(class = event)))
  }
  do.call(c, lapply(unname(quantities), expand_classes))
}
