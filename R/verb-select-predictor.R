#' Select the model with the best confidence bound
#'
#' The bounds of a [risk_bound()] result are simultaneous, so they remain valid for a model that is
#' selected by comparing them. The selected model has the best *bound*, but need not be
#' significantly better than the others; use [risk_compare()] to test that.
#'
#' With groups, each model is judged by its worst group, and a model that lacks a group is never
#' selected. Ties are resolved in favour of the first model. If no model has an informative bound in
#' every group, an error gives the reason.
#'
#' If `among` is a result of [certify()], the two error rates add: the probability that the selected
#' model misses a target or violates a bound is at most the sum of the two values of `delta`.
#'
#' @param bounds An object of class `risk_bound`, from [risk_bound()].
#' @param risk `NULL`, a risk measure or a string: the risk measure in `bounds` to select by, or its
#'   label. `NULL` means the first.
#' @param among The candidates: `NULL` for all models, a result of [certify()] for the certified
#'   models, or a character vector of model names.
#' @param ... Must be empty.
#' @return A data frame: the rows of `as.data.frame(bounds)` for the selected model.
#' @examples
#' losses <- mortality_losses[c("age_only", "logistic", "tree")]
#' bounds <- risk_bound(losses, list(mean = expected_loss(), tail = cvar(0.9)), support = c(0, 1))
#' select_predictor(bounds, "tail")
#'
#' # Select among the models whose 90th percentile is certified to be at most 0.6.
#' certificate <- certify(losses, value_at_risk(0.9), target = 0.6, support = c(0, 1))
#' select_predictor(bounds, "mean", among = certificate)
#'
#' # The bounds are simultaneous, so a model can also be selected within each group.
#' # For scores, use `max` in place of `min`.
#' by_sex <- risk_bound(losses, cvar(0.9), support = c(0, 1), group = mortality_losses$sex)
#' rows <- as.data.frame(by_sex)
#' rows[rows$bound == ave(rows$bound, rows$group, FUN = min), 1:7]
#' @concept model selection
#' @concept post-selection inference
#' @export
select_predictor <- function(bounds, risk = NULL, among = NULL, ...) {
  call <- environment()
  check_no_dots(...)
  check_class(bounds, "bounds", "risk_bound", call)
  bounds <- upgrade_result(bounds)
  rows <- bounds$table
  label <- match_risk(risk, bounds$analysis$risks, call)
  candidates <- match_predictors(among, get_predictor_names(bounds$samples), call)
  best <- find_best_predictor(rows, bounds$samples, label, candidates)
  if (length(best) == 0) {
    has_note <- rows$risk == label & rows$predictor %in% candidates & !is.na(rows$note)
    first <- vctrs::vec_slice(rows, which(has_note)[1])
    abort_input(c(
      "No predictor has an informative bound on {.val {label}} in every group.",
      i = if (!any(has_note)) "Every candidate lacks a group.",
      i = if (any(has_note)) "The note{describe_sample(bounds$samples, first)} says: {first$note}"
    ), call)
  }
  vctrs::vec_slice(rows, rows$predictor == best)
}

# Returns the label of the element of `risks` that `risk` selects: by label, by definition, or the
# first if `risk` is NULL.
match_risk <- function(risk, risks, call) {
  index <- if (is.null(risk)) {
    1
  } else if (rlang::is_string(risk)) {
    match(risk, names(risks))
  } else {
    get_definition <- function(each) unclass(upgrade_risk(each))[c("kind", "from", "to", "table")]
    is_requested <- function(each) identical(get_definition(each), get_definition(risk))
    if (inherits(risk, "risk_measure")) Position(is_requested, risks) else NA
  }
  if (is.na(index)) {
    description <- if (inherits(risk, "risk_measure")) risk$label else describe_value(risk)
    abort_input(c(
      "{.arg risk} must be one of the risks that were bounded, not {description}.",
      i = "Choose from {.val {names(risks)}}."
    ), call)
  }
  names(risks)[[index]]
}

match_predictors <- function(among, predictors, call) {
  if (is.null(among)) {
    return(predictors)
  }
  if (inherits(among, "risk_certificate")) {
    among <- list_certified_predictors(upgrade_result(among))
  } else if (!is.character(among) && !is.factor(among)) {
    abort_argument("among", "the result of certify(), or names of predictors", among, call)
  }
  if (length(among) == 0) {
    abort_input(c(
      "{.arg among} is empty: no predictor is certified or named.",
      i = "Collect more rows, or relax the target."
    ), call)
  }
  among <- resolve_label_names(as.character(among), predictors)
  unknown <- setdiff(among, predictors)
  if (length(unknown) > 0) {
    abort_input(c(
      "{.arg among} has {.val {unknown}}, which {.arg bounds} lacks.",
      i = "Its predictors are {.val {predictors}}."
    ), call)
  }
  among
}
