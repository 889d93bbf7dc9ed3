# Reads `truth`, `estimate` and `prob`. Predictions are a list of:
#
#   truth, estimate   numbers, or indices into `classes`
#   classes, event    the class labels, and the event's label or NULL
#   is_declared       whether `classes` come from a factor's levels or from the type of `truth`
#   class_scores      if `prob` has a column for each class, the result of read_classes()
#   is_one_against_rest  whether `prob` is the event's alone, among three or more classes
#   get_event_scores  a function of a class label, which calls read_event_scores()
#   remark            any sentences on how `prob` was read

# `columns` has the values of `truth`, `estimate` and `prob`, each NULL if it is not used.
read_class_predictions <- function(columns, event, call) {
  prob <- columns$prob
  value_labels <- if (has_value_labels(columns$truth)) attr(columns$truth, "labels")
  # Without score columns to match, the value labels are the more informative names.
  scores <- prob %||% matrix(0, 0, length(value_labels), dimnames = list(NULL, names(value_labels)))
  decoded <- decode_value_labels(columns$truth, event, scores, TRUE, call)
  truth <- read_class_labels(decoded$truth, call)
  is_binary <- is_binary_truth(decoded$truth)
  classes <- levels(truth)
  event <- if (!is.null(decoded$event)) {
    match_binary_labels(check_event(decoded$event, truth, 1, call), classes)
  } else if (is_binary) {
    classes[[2]]
  }
  if (!all(event %in% classes)) {
    abort_input(c(
      "{.arg event} is {.val {event}}, which {.arg truth} does not have.",
      i = "Its labels are {.val {classes}}. To declare another, make it a factor with that level."
    ), call)
  }
  check_truth_labels(truth, NULL, get_class_names(prob), call)
  class_scores <- if (NCOL(prob) > 1) with_prob_errors(read_classes(prob, truth, call))
  is_one_against_rest <- !is.null(prob) && NCOL(prob) == 1 && length(classes) > 2
  list(
    truth = as.integer(truth), classes = classes, event = event,
    estimate = if (!is.null(columns$estimate)) {
      match_predicted_classes(columns$estimate, classes, value_labels, call)
    },
    is_declared = is_binary || is.factor(decoded$truth),
    class_scores = class_scores, is_one_against_rest = is_one_against_rest,
    get_event_scores = function(event) {
      with_prob_errors(read_event_scores(prob, truth, event, call))
    },
    remark = c(class_scores$matching, if (is_one_against_rest) {
      paste0("The metrics of prob are for ", dQuote(event, FALSE), " against all other classes.")
    })
  )
}

# Returns the matrix of the `scores` of `event`, and the logical `labels` that indicate which
# observations are events. `truth` is a factor.
read_event_scores <- function(prob, truth, event, call) {
  event <- event %||% check_event(NULL, truth, 1, call)
  if (NCOL(prob) > 1) {
    return(read_event(prob, truth, event, call))
  }
  scores <- as_scores(prob, call)
  check_not_other_class(colnames(scores), event, levels(truth), call)
  list(scores = scores, labels = unclass(truth) == match(event, levels(truth)))
}

# Evaluates `expr`, with `prob` in its errors for `scores`, the name in threshold calibration.
with_prob_errors <- function(expr) {
  tryCatch(expr, riskbound_error = function(error) {
    error$message[] <- gsub("`scores`", "`prob`", error$message, fixed = TRUE)
    error$body[] <- gsub("`scores`", "`prob`", error$body, fixed = TRUE)
    stop(error)
  })
}

is_binary_truth <- function(truth) {
  is.logical(truth) || (is.numeric(truth) && all(truth == 0 | truth == 1, na.rm = TRUE))
}

# Returns `truth` as a factor. Logical and 0/1 labels have both levels, whichever occur.
read_class_labels <- function(truth, call) {
  truth <- as_plain_labels(truth, call)
  if (is.factor(truth) && !anyNA(levels(truth)) && any(tabulate(truth, nlevels(truth)) > 0)) {
    return(new_label_factor(enc2utf8(levels(truth)), unclass(truth)))
  }
  if (anyNA(truth) && all(is.na(truth))) {
    abort_input("{.arg truth} has only missing labels.", call)
  }
  if (is_binary_truth(truth)) {
    return(new_label_factor(binary_labels[[if (is.logical(truth)) 1 else 2]], truth + 1L))
  }
  if (is.double(truth) && any(truth != round(truth), na.rm = TRUE)) {
    abort_input(c(
      "{.arg truth} has non-integer values, which cannot be class labels.",
      i = "The metrics for numbers are {.val mae} and {.val rmse}."
    ), call)
  }
  convert_distinct_labels(truth, as_truth_factor, call)
}

binary_labels <- list(c("FALSE", "TRUE"), c("0", "1"))

# Translates logical `labels` to 0/1 `classes`, or the reverse. Returns any others unchanged.
match_binary_labels <- function(labels, classes) {
  for (index in 1:2) {
    if (all(labels %in% binary_labels[[index]]) && setequal(classes, binary_labels[[3 - index]])) {
      return(binary_labels[[3 - index]][match(labels, binary_labels[[index]])])
    }
  }
  labels
}

# Returns the index in `classes` of each element of `estimate`. `value_labels` are those of `truth`.
match_predicted_classes <- function(estimate, classes, value_labels, call) {
  value_labels <- if (has_value_labels(estimate)) attr(estimate, "labels") else value_labels
  estimate <- as_labels(estimate, "estimate", call)
  distinct <- find_distinct_rows(estimate)
  values <- estimate[distinct$rows]
  labels <- replace(format_labels(values), is.na(values), NA)
  is_used <- !is.na(labels)
  has_binary_codes <- length(value_labels) > 0 && all(value_labels %in% 0:1)
  labels[is_used] <- match_binary_labels(labels[is_used], if (has_binary_codes) 0:1 else classes)
  # A code maps to its value label if the classes are those labels, and otherwise the reverse.
  label_names <- names(value_labels)[match(labels, format_labels(unname(value_labels)))]
  prefers_name <- label_names %in% classes & (is.numeric(estimate) | !labels %in% classes)
  labels[which(prefers_name)] <- label_names[prefers_name]
  labels[is_used] <- resolve_label_names(labels[is_used], classes, value_labels)
  unknown <- setdiff(labels[is_used], classes)
  if (length(unknown) > 0) {
    abort_unknown_classes(values, unknown, classes, call)
  }
  match(labels, classes)[distinct$codes]
}

# `estimate` has the distinct `values`, of which those labelled `unknown` are not in `classes`.
abort_unknown_classes <- function(values, unknown, classes, call) {
  if (is.double(values) && any(values != round(values), na.rm = TRUE)) {
    abort_input(c(
      "{.arg estimate} has non-integer values, which cannot be class labels.",
      i = "Give probabilities or scores as {.arg prob}."
    ), call)
  }
  abort_input(c(
    "{.arg estimate} has {format_list(quote_text(unknown), 6)}, which {.arg truth} does not have.",
    i = "Its classes are {format_list(quote_text(classes), 12)}.",
    i = if (is.logical(values)) {
      "Make {.arg truth} logical too, by comparing it with the event's label."
    } else {
      "Use the same labels in both, or declare every class with
       {.code factor(truth, levels = c(...))}."
    }
  ), call)
}

read_numeric_predictions <- function(columns, call) {
  truth <- as_plain(columns$truth, "truth", call)
  unit <- if (is_duration(truth)) get_duration_unit(truth)
  values <- list(
    truth = as.vector(as_numbers(truth, "truth", call, unit)),
    estimate = as.vector(as_numbers(columns$estimate, "estimate", call, unit))
  )
  if (!is.null(unit) && !is_duration(columns$estimate)) {
    abort_input("{.arg truth} is a duration, so {.arg estimate} must be one too.", call)
  }
  if (any(is.infinite(values$truth) & values$truth == values$estimate, na.rm = TRUE)) {
    abort_input("{.arg truth} and {.arg estimate} are both infinite in some row.", call)
  }
  c(values, list(unit = unit))
}

# The error in a sum of probabilities that rounding each to two decimals can cause.
probability_sum_tolerance <- 0.005 + 1e-9

# Aborts unless the matrix `scores` holds the probabilities of one class, or of all. `name` is the
# metric that needs them.
check_class_probabilities <- function(scores, name, call) {
  extent <- core_extent(scores)
  if (extent$min < 0 || extent$max > 1) {
    abort_input(c(
      "{.val {name}} needs probabilities, but {.arg prob} ranges from {format_number(extent$min)}
       to {format_number(extent$max)}.",
      i = "For scores on another scale, ask only for {.val roc_auc} and the metrics of classes."
    ), call)
  }
  totals <- if (ncol(scores) > 1) rowSums(scores)
  invalid <- which(abs(totals - 1) > probability_sum_tolerance * ncol(scores))
  if (length(invalid) > 0) {
    abort_input(c(
      "{.val {name}} needs probabilities that sum to 1, but those in row {invalid[[1]]} of
       {.arg prob} sum to {format_number(totals[[invalid[[1]]]])}.",
      i = "Give a column for every class, or only that of the {.arg event}."
    ), call)
  }
}
