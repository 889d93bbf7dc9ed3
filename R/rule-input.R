# Reads the scores and labels of a classifier, through the input pipeline.

# Returns the result of read_classes() or read_event(), with its `subsets` (see split_by_group()),
# whether they are `by_class`, whether each row `is_single_label` among several columns, and the
# `missing` summary of resolve_missing_rows(). `input_scores` keeps any missing scores. `data` is
# the argument of that name.
read_classifier <- function(input, data, design, event, losses, analysis, call) {
  scores <- input$x
  terms <- evaluate_terms(input, call)
  check_value_count(terms$truth, "truth", call)
  truth <- terms$truth
  if (is.data.frame(truth) && ncol(truth) == 1) {
    truth <- truth[[1]]
  }
  by_class <- is_by_class(terms$group, terms$truth)
  has_event <- !by_class && (losses$kind[[1]] == "flags" || !is.null(event))
  if (has_event && is.null(terms$group)) {
    check_rule_ungrouped(scores, "scores", call)
  }
  scores <- drop_argument_columns(scores, input, list_truth_labels(truth))
  scores <- drop_interval_columns(scores, list_truth_labels(truth))
  if (by_class) {
    check_by_class(losses, scores, event, call)
  }
  decoded <- decode_value_labels(truth, event, scores, has_event, call)
  parsed <- if (has_event) {
    read_event(scores, decoded$truth, decoded$event, call)
  } else {
    read_classes(scores, decoded$truth, call)
  }
  row_count <- nrow(parsed$scores)
  check_rule_not_derived(input, c("x", "truth"), row_count, call, data)
  # The losses depend on the threshold, so these observations have labels and weights but no values.
  columns <- terms[c(if (!by_class) "group", "id", "weights")]
  shape <- list(lengths = row_count, names = "1")
  observations <- tabulate_observations(shape, columns, "scores", call)
  observations <- resolve_sampling(observations, design, input, analysis, call)
  input_scores <- parsed$scores
  resolved <- resolve_missing_rows(
    parsed[c("scores", "labels")], observations, input$missing, "scores", call
  )
  parsed[c("scores", "labels")] <- resolved$data
  for (name in losses$name) check_loss_defined(name, parsed$labels, call)
  subsets <- split_by_group(resolved$data, resolved$observations)
  if (by_class) subsets <- split_by_class(subsets$data)
  is_single_label <- NCOL(truth) == 1 && ncol(subsets$data$labels) > 1
  if (input$missing == "worst" && anyNA(parsed$labels)) {
    check_label_imputation(subsets, losses, is_single_label, design, call)
  }
  c(parsed, list(
    subsets = subsets, by_class = by_class, is_single_label = is_single_label,
    input_scores = input_scores, missing = resolved$summary
  ))
}

# Returns the columns of `scores` that `rule` was calibrated on, as a matrix. An event's column may
# be selected by `rule$event_index`.
read_new_scores <- function(rule, scores, call) {
  scores <- drop_interval_columns(scores, c(rule$classes, rule$event))
  classes <- rule$classes %||% if (NCOL(scores) > 1) find_event_column(scores, rule$event)
  scores <- as_scores(scores, call, classes)
  if (is.null(classes) && isTRUE(ncol(scores) == rule$event_index[2])) {
    scores <- scores[, rule$event_index[[1]], drop = FALSE]
  }
  if (!is.null(rule$event) && ncol(scores) == 1) {
    check_not_other_class(colnames(scores), rule$event, rule$truth_labels, call)
  }
  match_classes(scores, classes, rule$columns, "scores", call)
}
