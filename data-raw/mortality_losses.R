# Makes data/mortality_losses.rda. Run from the package's root.

horizon_days <- 3652
people <- survival::flchain
people$died <- people$death == 1 & people$futime <= horizon_days
people <- people[people$died | people$futime > horizon_days, ]

set.seed(20221227)
is_training <- sample(rep_len(c(TRUE, FALSE), nrow(people)))
training <- people[is_training, ]
held_out <- people[!is_training, ]

full_formula <- died ~ age + sex + log(kappa) + log(lambda)
predict_logistic <- function(formula) {
  predict(glm(formula, binomial, training), held_out, type = "response")
}
tree <- rpart::rpart(full_formula, training, method = "class", cp = 0, minbucket = 5, xval = 0)
compute_brier_loss <- function(probability) unname((probability - held_out$died)^2)

mortality_losses <- data.frame(
  age_only = compute_brier_loss(predict_logistic(died ~ age)),
  logistic = compute_brier_loss(predict_logistic(full_formula)),
  tree = compute_brier_loss(predict(tree, held_out)[, "TRUE"]),
  sex = factor(held_out$sex, c("F", "M"), c("female", "male")),
  age_band = cut(held_out$age, c(50, 60, 70, Inf), c("50-59", "60-69", "70+"), right = FALSE)
)
save(mortality_losses, file = "data/mortality_losses.rda", compress = "xz", version = 2)
