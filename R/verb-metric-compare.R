#' Paired comparisons of models on named metrics
#'
#' For models evaluated on the same cases, computes simultaneous confidence intervals for the
#' differences in each metric of [metric_ci()]. With a `baseline`, it also tests each other model
#' for non-inferiority. The family-wise error rate is at most `delta`.
#'
#' Models tend to fail on the same cases, so a paired interval is usually much narrower than the
#' difference of two intervals. Models are compared within each group of `by`, and `delta` is
#' divided equally among the differences. The paired intervals are this package's own construction,
#' which has not been peer reviewed; `vignette("decisions")` has the proofs.
#'
#' An `id` that some model lacks is a missing value. With `missing = "drop"`, an `id` with any
#' missing value is dropped for all models. With `missing = "worst"`, `sens`, `spec`, `bal_accuracy`
#' and `roc_auc` need every `truth`.
#'
#' @inheritSection metric_ci Clusters, weights and series
#' @inheritParams metric_ci
#' @param data A data frame in long format, with a row for each model's prediction of each case. The
#'   columns of the other arguments are given as in [metric_ci()].
#' @param model The column that says which model made each prediction.
#' @param id The column that identifies the case, such as tidymodels' `.row`. If an `id` has several
#'   rows for one model, they are a cluster.
#' @param baseline `NULL`, or a string: the name of the reference model. Each other model is then
#'   compared only with it.
#' @param margin A non-negative number, or one for each metric, which may be named: the amount by
#'   which a model may be worse than `baseline`. It must be fixed before the data are seen.
#' @param method `NULL`, [direct()] or [anytime()]. The last has no bound on differences in `ppv`,
#'   `npv`, `f_meas` or `roc_auc`.
#' @return An object of class `metric_comparison`; see [riskbound-results] for its methods. As a
#'   data frame it has the columns of [risk_compare()], with `metric` for `risk`, and `class` if
#'   there is a row for each. `estimate`, `lower` and `upper` are for `first` minus `second`.
#'   `summary()` gives each model's `estimate`, and the confidence interval from `best_rank` to
#'   `worst_rank`.
#' @seealso [assert_certified()] to stop a script unless every model is non-inferior.
#' @eval format_references(c("gaffke", "vlassis_thomas"))
#' @examples
#' predict_cases <- function(name, formula) {
#'   risk <- predict(glm(formula, binomial, MASS::Pima.tr), MASS::Pima.te, type = "response")
#'   data.frame(model = name, case = seq_along(risk), truth = MASS::Pima.te$type == "Yes", risk)
#' }
#' predictions <- rbind(predict_cases("old", type ~ bmi), predict_cases("new", type ~ .))
#' metric_compare(predictions, truth, risk > 0.4, c("f_meas", "roc_auc"),
#'   prob = risk, model = model, id = case, baseline = "old", margin = 0.02
#' )
#' @concept paired comparison
#' @concept non-inferiority
#' @concept DeLong test
#' @concept McNemar test
#' @export
metric_compare <- function(data, truth, estimate = NULL, metrics = NULL, ..., model, id,
                           baseline = NULL, margin = 0, prob = NULL, event = NULL, by = NULL,
                           delta = 0.05, support = NULL, missing = "error", method = NULL,
                           per_id = NULL, weights = NULL, max_weight = NULL) {
  call <- environment()
  check_no_dots(...)
  analysis <- new_analysis_spec(NULL, method, delta, call, sides = 2L)
  if (is_band_method(method)) {
    abort_input(c(
      "A confidence band gives no paired interval, so {.arg method} cannot be
       {.code {method$label}}.",
      i = "Leave out {.arg method}."
    ), call)
  }
  terms <- list(
    truth = enquo(truth), estimate = enquo(estimate), prob = enquo(prob), model = enquo(model),
    by = enquo(by), id = enquo(id), weights = enquo(weights)
  )
  input <- new_metric_input(
    data, terms, substitute(list(data = data, support = support, max_weight = max_weight)),
    parent.frame(), call, support,
    missing = missing, per_id = per_id, max_weight = max_weight
  )
  for (arg in c("model", "id")) check_column_supplied(input$terms[[arg]], arg, "A comparison", call)
  quantities <- read_metric_quantities(enquo(metrics), call)
  table <- read_metric_table(input, quantities, event, analysis, call, is_paired = TRUE)
  check_paired_truth(table, call)
  if (is_anytime(method) && missing == "drop") {
    check_no_empty_predictors(table$samples, call)
  }
  compared <- select_compared_predictors(
    table$samples, table$observations, TRUE, call, "{.arg model} must have at least two values."
  )
  baseline <- check_baseline(baseline, compared, call)
  names <- get_quantity_field(table$quantities, "name")
  unit <- table$predictions$unit
  margins <- check_margin(margin, baseline, rlang::set_names(unique(names)), unit, call)
  pairs <- list_compared_pairs(table$samples, baseline, length(names), call)
  margins <- margins[match(names, unique(names))]
  new_metric_comparison(table, pairs, baseline, margins, analysis, call)
}
