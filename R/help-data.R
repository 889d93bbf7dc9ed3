#' Test-set losses of three mortality models
#'
#' The losses of three models that predict death within ten years. The models were fitted to a
#' random half of the usable records of [survival::flchain] and evaluated on the other half. Each
#' loss is the squared error of the predicted probability (the Brier score), so it lies in `[0, 1]`
#' by construction.
#'
#' People who were censored before ten years are excluded, so the losses describe the population
#' whose ten-year outcome is known.
#'
#' @format A data frame with one row for each person in the test set, and five columns:
#' \describe{
#'   \item{age_only}{Numeric: the loss of a logistic regression on age.}
#'   \item{logistic}{Numeric: the loss of a logistic regression on age, sex and serum free light
#'     chains.}
#'   \item{tree}{Numeric: the loss of a deep classification tree on the same variables.}
#'   \item{sex}{A factor with levels `female` and `male`.}
#'   \item{age_band}{A factor with levels `50-59`, `60-69` and `70+`.}
#' }
#' @source The study of residents of Olmsted County, Minnesota, by Dispenzieri and colleagues (Mayo
#'   Clinic Proceedings 87:517-523, 2012), as distributed in the survival package.
#' @examples
#' colMeans(mortality_losses[c("age_only", "logistic", "tree")])
"mortality_losses"
