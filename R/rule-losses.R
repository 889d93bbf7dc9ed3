# The named losses of calibrate_threshold(), and validation of `loss`, `target` and `support`.

# `least_conservative` is the end of the grid opposite to that where the loss is trivially small. A
# loss that is monotone in the threshold uses a fixed sequence. A loss that is large at both ends
# has no conservative end to start from, so it uses Holm's procedure.
named_losses <- as.data.frame(rbind(
  c(name = "balanced_error", kind = "sets", least_conservative = "largest", procedure = "holm"),
  c("miscoverage", "sets", "largest", "fixed_sequence"),
  c("hamming", "sets", "largest", "holm"),
  c("false_negative", "flags", "largest", "fixed_sequence"),
  c("false_positive", "flags", "smallest", "fixed_sequence"),
  c("false_discovery", "flags", "smallest", "fallback"),
  c("false_omission", "flags", "largest", "fallback")
))

# Returns a row for each loss, with the columns of `named_losses`. For a function,
# find_least_conservative_end() may later replace `least_conservative`.
check_losses <- function(loss, call) {
  if (is.function(loss)) {
    return(
      new_frame(name = "loss", kind = "sets", least_conservative = "largest", procedure = "holm")
    )
  }
  for (name in if (is.character(loss) && length(loss) > 0) loss else list(loss)) {
    check_choice(name, "loss", named_losses$name, call)
  }
  if (anyDuplicated(loss) > 0) {
    abort_input("{.arg loss} names {.val {loss[anyDuplicated(loss)]}} twice.", call)
  }
  losses <- vctrs::vec_slice(named_losses, match(loss, named_losses$name))
  if (length(unique(losses$kind)) > 1) {
    abort_input(c(
      "{.arg loss} mixes binary losses with those of label sets.",
      i = "For one event, {.val false_negative} is the miscoverage."
    ), call)
  }
  losses
}

# Returns `target` as a number for each row of `losses`, or NULL.
check_loss_targets <- function(target, losses, risks, call) {
  if (nrow(losses) == 1 && !identical(names(target), losses$name)) {
    return(if (!is.null(target)) check_targets(target, risks, NULL, call))
  }
  is_valid <- is.numeric(target) && !is.object(target) && length(target) == nrow(losses) &&
    all(is.finite(target)) && setequal(names(target) %||% losses$name, losses$name)
  if (!is_valid) {
    requirement <- "a finite number for each loss, in their order or with their names"
    abort_argument("target", requirement, target, call)
  }
  as.double(if (is.null(names(target))) target else target[losses$name])
}

check_balanced_error <- function(labels, call) {
  if (ncol(labels) == 1) {
    abort_input(c(
      "A row's balanced error is undefined for one column of {.arg scores}.",
      i = "Use {.code loss = \"false_negative\"} for recall, {.val false_discovery} for precision,
           or {.val hamming} for the error rate."
    ), call)
  }
  if (ncol(labels) == 2 && all(rowSums(labels) == 1, na.rm = TRUE)) {
    abort_input(c(
      "{.code loss = \"balanced_error\"} is computed per label set. For two classes with one label
       in each row, that is the overall error rate, not the mean of the two classes' error rates.",
      i = "Use {.code loss = c(\"false_negative\", \"false_positive\")} with an {.arg event} and a
           {.arg target} for each: the usual balanced error is at most the mean of the targets.",
      i = "The other binary losses are {.val false_discovery} and {.val false_omission}. For the
           overall error rate, use {.code loss = \"hamming\"}."
    ), call)
  }
}

# Signals an error if the loss `name` is undefined or misleading at every threshold for the logical
# matrix `labels`.
check_loss_defined <- function(name, labels, call) {
  if (name == "balanced_error") check_balanced_error(labels, call)
  if (anyNA(labels)) labels <- labels[!is.na(labels)]
  if (name == "miscoverage" && !any(labels)) {
    abort_input(c(
      "No row of {.arg truth} has a true label, so {.val {name}} is undefined.",
      i = "Those rows are its denominator. Collect some, or use {.code loss = \"hamming\"}."
    ), call)
  }
  if ((name == "false_negative" && !any(labels)) || (name == "false_positive" && all(labels))) {
    abort_input(c(
      "{if (any(labels)) 'Every' else 'No'} row of {.arg truth} is an event, so {.val {name}} is
       undefined.",
      i = "Check {.arg event}, or collect both events and non-events."
    ), call)
  }
}

# Returns the scale of `loss`. A named loss is a proportion, so `support` must contain [0, 1].
read_rule_scale <- function(loss, support, call) {
  scale <- new_scale(check_support(support %||% c(0, 1), NULL, call), name = "loss")
  if (!is.function(loss) && (scale$support[[1]] > 0 || scale$support[[2]] < 1)) {
    abort_input("A named {.arg loss} has range [0, 1], partly outside this {.arg support}.", call)
  }
  scale
}
