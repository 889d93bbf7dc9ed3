# haven's value labels in `truth` and `event`, matched by label or by code.

has_value_labels <- function(x) {
  get_primary_class(x) %in% coded_classes
}

# Returns `truth` and `event` in a common representation: a factor of value labels if the columns
# of `scores` use those, and otherwise the codes. An unlabelled code is its own label.
# `requires_event` says that the loss is binary, so that 1 is the default event among 0/1 codes.
decode_value_labels <- function(truth, event, scores, requires_event, call) {
  event <- decode_event(event, list_truth_labels(truth))
  if (!has_value_labels(truth)) {
    return(list(truth = truth, event = event))
  }
  codes <- decode_missing(truth)
  dictionary <- build_code_dictionary(codes, attr(truth, "labels"))
  if (is.null(event) && requires_event && is.numeric(codes) && all(codes %in% c(0, 1, NA))) {
    event <- 1
  }
  event_rows <- match_event_code(event, dictionary, call)
  if (!uses_value_labels(dictionary, scores, event_rows, call)) {
    event <- if (length(event_rows) > 0) dictionary$code[event_rows] else event
    return(list(truth = codes, event = event))
  }
  list(
    truth = factor(dictionary$label, unique(dictionary$label))[match(codes, dictionary$code)],
    event = if (length(event_rows) > 0) dictionary$label[[event_rows[[1]]]] else event
  )
}

# A labelled `event` becomes its value label if that is among `truth_labels`, and else its code.
decode_event <- function(event, truth_labels) {
  if (!has_value_labels(event) || length(event) != 1) {
    return(event)
  }
  code <- decode_missing(event)
  label <- names(attr(event, "labels"))[match(code, attr(event, "labels"))]
  if (!is.na(code) && isTRUE(label %in% truth_labels)) label else code
}

# A row for each labelled or observed `code`: its `text`, its `label`, and whether it `occurs`.
build_code_dictionary <- function(codes, value_labels) {
  observed <- unique(codes)
  code <- sort(unique(c(unname(value_labels), observed)), method = "radix")
  text <- format_labels(code)
  label <- as.character(names(value_labels))[match(code, value_labels)]
  new_frame(
    code = code, text = text, label = ifelse(is.na(label), text, label), occurs = code %in% observed
  )
}

# The rows of `dictionary` that `event` denotes. A number is always a code.
match_event_code <- function(event, dictionary, call) {
  if (!is.atomic(event) || length(event) != 1 || is.na(event)) {
    return(integer())
  }
  by_code <- which(dictionary$text == format_labels(event))
  by_label <- if (!is.numeric(event)) which(dictionary$label == as.character(event))
  if (length(by_code) > 0 && any(by_label != by_code)) {
    abort_ambiguous_codes(as.character(event), call)
  }
  union(by_code, by_label)
}

# Whether `truth` is matched to `scores` by value label, and not by code. `event_rows` is the result
# of match_event_code().
uses_value_labels <- function(dictionary, scores, event_rows, call) {
  classes <- get_class_names(scores)
  is_renamed <- dictionary$label != dictionary$text
  if (!any(dictionary$label[is_renamed] %in% classes)) {
    # Without a column for a code, the labels are the more informative names.
    has_code_column <- any(dictionary$text %in% c(classes, extract_class_numbers(classes)))
    return(length(event_rows) > 0 && NCOL(scores) == 1 && !has_code_column)
  }
  observed <- dictionary[dictionary$occurs, ]
  reused <- intersect(dictionary$label[is_renamed], observed$text)
  if (length(reused) > 0 && (all(observed$text %in% classes) || anyDuplicated(observed$label))) {
    abort_ambiguous_codes(reused, call)
  }
  TRUE
}

abort_ambiguous_codes <- function(names, call) {
  abort_input(c(
    "In {.arg truth}, {.val {names}} {?is/are} both the value label of one code and another code.",
    i = "Use {.code haven::zap_labels(truth)} for the codes, or
         {.code haven::as_factor(truth, levels = \"labels\")} for the labels."
  ), call)
}
