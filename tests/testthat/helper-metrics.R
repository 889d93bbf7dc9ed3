# Predictions of the models "old" and "new", which is the better, for the same `n` cases.
make_predictions <- function(n = 300, seed = 1) {
  set.seed(seed)
  is_event <- runif(n) < 0.4
  signal <- ifelse(is_event, 1.2, -1.2) + rnorm(n)
  sex <- sample(c("F", "M"), n, TRUE)
  predict_cases <- function(model, noise) {
    risk <- plogis(signal + rnorm(n, sd = noise))
    data.frame(
      model = model, case = seq_len(n), sex = sex, truth = is_event, risk = risk,
      estimate = risk > 0.5, latency = pmin(rexp(n, 1 / 80), 999)
    )
  }
  rbind(predict_cases("new", 0.2), predict_cases("old", 1.5))
}

class_metrics <- c("accuracy", "bal_accuracy", "sens", "spec", "ppv", "npv", "f_meas")

# The `class_metrics` of logical `truth` and `estimate`, from the weighted confusion matrix.
compute_class_metrics <- function(truth, estimate, weights = rep(1, length(truth))) {
  get_proportion <- function(x, subset) sum((weights * x)[subset]) / sum(weights[subset])
  sens <- get_proportion(estimate, truth)
  spec <- get_proportion(!estimate, !truth)
  ppv <- get_proportion(truth, estimate)
  c(
    get_proportion(truth == estimate, TRUE), (sens + spec) / 2, sens, spec, ppv,
    get_proportion(!truth, !estimate), 2 / (1 / sens + 1 / ppv)
  )
}

compute_rank_auc <- function(truth, scores) {
  mean(sign(outer(scores[truth], scores[!truth], "-"))) / 2 + 0.5
}

bound_auc <- function(scores, is_event, ...) {
  compute_auc_limits(new_auc_samples(list(scores), list(is_event), NULL), ...)
}

bound_auc_difference <- function(first_scores, second_scores, is_event, ...) {
  samples <- new_auc_samples(list(first_scores, second_scores), list(is_event, is_event), NULL)
  compute_auc_difference_limits(samples[1], samples[2], ...)
}

# Every way to replace the NAs of the logical `x`.
list_completions <- function(x) {
  completions <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), sum(is.na(x)))))
  lapply(seq_len(nrow(completions)), function(row) replace(x, is.na(x), completions[row, ]))
}

load_model_data <- function(name) {
  testthat::skip_if_not_installed("modeldata")
  as.data.frame(get(utils::data(list = name, package = "modeldata", envir = environment())))
}
