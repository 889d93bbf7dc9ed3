# The metrics of a predictions table. A definition has:
#
#   kind           "mean" of a value of each observation; "ratio", the proportion of successes among
#                  the observations in a denominator; "average" of two ratios; or "auc"
#   inputs         what it reads besides `truth`: "class" or "number" from `estimate`, or "prob"
#   noun, meaning  its name in a sentence, and its definition
#   better, range  its direction, and its possible values
#   is_percentage  whether it is displayed as a percentage
#   get_values     for a mean: a function of the predictions that gives each observation's value
#   outcomes       for a ratio: its value in each cell of the confusion matrix, or NA if the cell is
#                  outside the `denominator`
#   components     for an average: the names of its two ratios
#   transform      NULL, or the increasing function that maps the mean or ratio to the metric, whose
#                  `inverse` is given too

new_metric <- function(kind, inputs, noun, meaning, ..., better = "higher", range = c(0, 1),
                       is_percentage = FALSE) {
  list(
    kind = kind, inputs = inputs, noun = noun, meaning = meaning, better = better, range = range,
    is_percentage = is_percentage, ...
  )
}

# The complement of the binary `loss` of threshold calibration.
new_proportion_metric <- function(noun, loss, denominator, numerator) {
  new_metric(
    "ratio", "class", noun, paste("the proportion of", denominator, "that are", numerator),
    outcomes = 1 - outcome_losses[loss, ], denominator = denominator, is_percentage = TRUE
  )
}

new_error_metric <- function(noun, ...) {
  new_metric("mean", "number", noun, NULL,
    get_values = function(predictions) abs(predictions$truth - predictions$estimate),
    value_name = "absolute error", better = "lower", range = c(0, Inf), ...
  )
}

# A function, since `outcome_losses` is defined in a file that is loaded later.
list_metric_definitions <- function() {
  list(
    accuracy = new_metric(
      "mean", "class", "accuracy", "the proportion of predictions that are correct",
      get_values = function(predictions) predictions$truth == predictions$estimate,
      is_percentage = TRUE
    ),
    bal_accuracy = new_metric(
      "average", "class", "balanced accuracy", "the mean of sensitivity and specificity",
      components = c("sens", "spec"), is_percentage = TRUE
    ),
    sens = new_proportion_metric("sensitivity", "false_negative", "events", "predicted as events"),
    recall = new_proportion_metric("recall", "false_negative", "events", "predicted as events"),
    spec = new_proportion_metric(
      "specificity", "false_positive", "non-events", "predicted as non-events"
    ),
    ppv = new_proportion_metric(
      "positive predictive value", "false_discovery", "predicted events", "events"
    ),
    precision = new_proportion_metric("precision", "false_discovery", "predicted events", "events"),
    npv = new_proportion_metric(
      "negative predictive value", "false_omission", "predicted non-events", "non-events"
    ),
    f_meas = new_metric(
      "ratio", "class", "F1 score", "the harmonic mean of precision and recall",
      outcomes = c(tn = NA, fn = 0, fp = 0, tp = 1), denominator = "true or predicted events",
      transform = function(jaccard) 2 * jaccard / (1 + jaccard), inverse = function(f) f / (2 - f)
    ),
    roc_auc = new_metric(
      "auc", "prob", "ROC AUC",
      "the probability that an event scores above a non-event, with ties counted as a half"
    ),
    brier_class = new_metric(
      "mean", "prob", "Brier score",
      paste(
        "the mean squared error of the event's probability or, with a probability for each class,",
        "half the sum of their mean squared errors"
      ),
      get_values = compute_brier_scores, better = "lower"
    ),
    mn_log_loss = new_metric(
      "mean", "prob", "log loss", "minus the mean log of the probability of the true class",
      get_values = compute_log_losses, value_name = "log loss", better = "lower", range = c(0, Inf)
    ),
    mae = new_error_metric("mean absolute error"),
    rmse = new_error_metric(
      "root mean squared error",
      transform = sqrt, inverse = function(root) root^2
    )
  )
}

delayedAssign("metric_definitions", list_metric_definitions())

metric_aliases <- c("recall", "precision")

# yardstick's unabbreviated names.
metric_long_names <- c(sensitivity = "sens", specificity = "spec")

get_metric_definition <- function(name) {
  metric_definitions[[c(metric_long_names[names(metric_long_names) == name], name)[[1]]]]
}

# Whether `metric` is one-vs-rest, and so depends on the positive class.
needs_event <- function(metric) {
  metric$kind != "mean"
}

# Whether the denominator of the ratio `metric` depends only on `truth`.
has_fixed_denominator <- function(metric) {
  is_excluded <- is.na(metric$outcomes)
  all(is_excluded[1:2] == is_excluded[3:4])
}

compute_brier_scores <- function(predictions) {
  prob <- get_class_probabilities(predictions)
  squares <- (prob$labels - prob$scores)^2
  # Rounded probabilities may sum to slightly over 1.
  if (ncol(squares) == 1) drop(squares) else pmin(rowSums(squares) / 2, 1)
}

# Probabilities are clamped as yardstick clamps them.
compute_log_losses <- function(predictions) {
  prob <- get_class_probabilities(predictions)
  true_prob <- if (ncol(prob$scores) == 1) {
    drop(prob$labels * prob$scores + (1 - prob$labels) * (1 - prob$scores))
  } else {
    rowSums(prob$labels * prob$scores)
  }
  -log(pmin(pmax(true_prob, .Machine$double.eps), 1 - .Machine$double.eps))
}

# The `scores` and `labels` matrices of all classes, or of the event if `prob` is one column.
get_class_probabilities <- function(predictions) {
  predictions$class_scores %||% predictions$get_event_scores(predictions$event)
}

# The value of the ratio `metric` for each outcome code of core_encode_outcomes(). An observation
# with a missing class gets the value `endpoint`, 0 or 1, if some class would give it that, and is
# otherwise outside the denominator. The resulting ratio is the min (0) or max (1) over completions.
impute_outcomes <- function(metric, endpoint) {
  outcomes <- matrix(metric$outcomes, 2)
  classes <- list(1, 2, 1:2)
  impute_cell <- function(truth, estimate) {
    values <- outcomes[classes[[truth]], classes[[estimate]]]
    if (length(values) == 1) values else if (endpoint %in% values) endpoint else NA_real_
  }
  mapply(impute_cell, rep(1:3, 3), rep(1:3, each = 3))
}

# For each code of core_encode_outcomes(), whether `truth` or `estimate` is missing.
is_incomplete_outcome <- !1:9 %in% c(1, 2, 4, 5)

# The code at which both are missing.
missing_outcome_code <- 9L

# Applies the increasing function `f` to `x`, and rounds in `direction`, 1 or -1. The values 0 and 1
# are fixed points of every transform.
transform_outward <- function(f, x, direction) {
  if (is.null(f)) {
    return(x)
  }
  values <- f(x)
  rounded <- values * (1 + direction * 4 * .Machine$double.eps)
  ifelse(x == 0 | x == 1, values, ifelse(x < 1, pmin(rounded, 1), rounded))
}
