#' Calibrate an abstention threshold for selective prediction
#'
#' A selective predictor answers when its confidence score exceeds a threshold, and abstains
#' otherwise. This function finds the lowest threshold at which the selective risk, which is the
#' risk *among the answered cases*, is certified to meet `target`. The probability of certifying a
#' threshold that misses the target is at most `delta`.
#'
#' The confidence score need not be a calibrated probability. A poor score reduces the proportion of
#' cases that are answered, but does not affect validity. The output reports it if the score appears
#' to be reversed.
#'
#' The method is Learn then Test. The selective risk need not be monotone in the threshold, so the
#' thresholds are tested from the highest to the lowest by the fallback procedure (see [certify()]),
#' which controls the family-wise error rate. `vignette("decisions")` has the proof. Where possible,
#' a threshold that equals an observed confidence score is avoided; see the section on ties in
#' [calibrate_threshold()].
#'
#' With `id`, the estimand is the risk of a random answered case from a random cluster, among the
#' clusters that have an answered case. All such clusters have equal weight, so this can differ from
#' the risk pooled over all answered cases. For the pooled risk, set `weights = 1` and give the
#' largest possible cluster size as `max_weight`.
#'
#' @param confidence A numeric vector with one confidence score for each observation. Higher values
#'   mean that the model is more certain.
#' @param loss A numeric or logical vector: the loss of the model's answer for each observation,
#'   such as `predicted != truth`.
#' @param target A number: the worst acceptable risk among the answered cases.
#' @param group `NULL`, or a vector or factor that gives the group of each observation. Each group
#'   gets its own threshold.
#' @param thresholds `NULL`, or a numeric vector of candidate thresholds, chosen independently of
#'   these data. `NULL` is a grid of short decimals in `[0, 1]` that is finer near both ends.
#' @param data `NULL`, or an ungrouped data frame in which `confidence`, `loss`, `group`, `id` and
#'   `weights` are evaluated. A column masks a variable of the same name; write `.env$name` or
#'   `!!name` to refer to the variable.
#' @param missing A string that specifies how `NA` is treated. `"error"` rejects it. With `"worst"`,
#'   a missing loss is the worst value in `support`, and a case with a missing confidence is not
#'   answered, here and in `predict()`. With `"drop"`, the guarantee covers only the cases that have
#'   both, and `predict()` gives `NA` for a missing confidence.
#' @inheritParams calibrate_threshold
#' @inheritParams risk_bound
#' @inheritParams riskbound-losses
#' @return An object of class `threshold_rule`, as from [calibrate_threshold()], with the column
#'   `answered` in place of `set_size`. That is the proportion of cases answered, also called the
#'   coverage. `predict(rule, confidence)` returns a logical vector that is `TRUE` for the cases to
#'   answer. It is `NA`, with a warning, in a group without a threshold.
#' @eval format_references("learn_then_test")
#' @examples
#' set.seed(1)
#' confidence <- rbeta(3000, 4, 0.3)
#' wrong <- runif(3000) > confidence
#'
#' # Require an error rate of at most 2% among the answered cases.
#' rule <- calibrate_abstention(confidence, wrong, target = 0.02)
#' rule
#' predict(rule, c(0.6, 0.999))
#' plot(rule)
#'
#' # The same from a table.
#' answers <- data.frame(certainty = confidence, is_wrong = wrong)
#' answers |> calibrate_abstention(certainty, is_wrong, target = 0.02, data = _)
#' @concept selective prediction
#' @concept selective classification
#' @concept reject option
#' @concept abstention
#' @concept Learn then Test
#' @concept fallback procedure
#' @export
calibrate_abstention <- function(confidence, loss, risk = expected_loss(), target, ...,
                                 group = NULL, thresholds = NULL, delta = 0.05, support = NULL,
                                 better = "lower", missing = "error", method = NULL, id = NULL,
                                 per_id = NULL, weights = NULL, max_weight = NULL, data = NULL) {
  call <- environment()
  check_no_dots(...)
  check_required(confidence, "confidence", "probabilities", call)
  if (is.null(data)) check_data_not_first(confidence, substitute(risk), call)
  risks <- as_one_risk(risk, call)
  analysis <- new_analysis_spec(risks, method, delta, call)
  terms <- rlang::enquos(group = group, id = id, weights = weights)
  expressions <- substitute(list(
    x = loss, confidence = confidence, support = support, thresholds = thresholds,
    max_weight = max_weight
  ))
  score_name <- NULL
  if (!is.null(data)) {
    check_rule_data(data, call)
    check_required(loss, "loss", "losses", call)
    score_term <- rlang::enquo(confidence)
    loss_term <- rlang::enquo(loss)
    confidence <- evaluate_data_term(score_term, c(terms, loss_term), data, call)
    loss <- evaluate_data_term(loss_term, c(terms, score_term), data, call)
    score_name <- get_term_name(confidence, score_term)
  }
  input <- new_input_spec(
    loss, terms, expressions, parent.frame(), call, data, support, better, missing, per_id,
    max_weight,
    arg = "loss"
  )
  check_value_count(confidence, "confidence", call)
  scores <- as_confidence(confidence, "confidence", call)
  row_count <- nrow(scores)
  check_rule_not_derived(input, c("confidence", "x"), row_count, call, data)
  check_value_count(loss, "loss", call)
  sizes <- if (is.list(loss)) lengths(loss, use.names = FALSE) else c(length(loss), NROW(loss))
  if (is.language(loss) || any(sizes != row_count) || (is.list(loss) && length(loss) != 1)) {
    abort_argument("loss", paste("one loss for each of the", row_count, "rows"), loss, call)
  }
  observations <- if (is.null(data)) {
    read_observations(input, analysis, call)
  } else {
    read_data_observations(input, get_term_name(loss, loss_term), analysis, call)
  }
  resolved <- resolve_missing_rows(list(scores = scores), observations, missing, "confidence", call)
  observations <- resolved$observations
  values <- observations$table$value
  target <- check_targets(target, risks, observations$scale$unit, call)
  grid <- new_grid(thresholds, scores, "confidence", FALSE, call)
  subsets <- split_by_group(c(resolved$data, list(loss = values)), observations)
  sampling <- new_sampling_spec(observations$scale, observations$design)
  if (anyNA(values)) {
    groups <- (subsets$group %||% rep.int(1L, length(values)))[is.na(values)]
    n_missing <- as.double(tabulate(groups, length(subsets$sizes)))
    sampling <- modify_spec(sampling, missing = missing, n_missing = n_missing)
  }
  losses <- new_frame(
    name = "loss", kind = "answers", least_conservative = "smallest", procedure = "fallback"
  )
  build_candidates <- function() build_abstention_candidates(subsets, grid$thresholds, call)
  rule <- new_threshold_rule(
    subsets, sampling, losses, target, grid, analysis, build_candidates, call,
    by_class = FALSE, matching = NULL, event = NULL
  )
  rule$score_name <- score_name
  rule$missing <- resolved$summary
  rule
}
