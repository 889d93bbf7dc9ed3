# Margins and coverage for `weights` and `mix`.
# Run from the package's root: Rscript bench/weights.R [FILE]
# FILE has a `label` column, from 0, and a column of scores for each class.
# Exits with status 1 on a violation.
library(riskbound)
source("bench/batches.R")
set.seed(1)
support <- c(0, 1)
z <- stats::qnorm(0.95)

compute_margin <- function(...) {
  bound <- risk_bound(..., support = support)
  bound$bound - bound$estimate
}

# The margins on the mean and CVaR, divided by the normal ones. A fifth of the rows have weight 3
# and larger losses; the others have weight 0.5.
compute_margin_ratios <- function(shape, n = 8000) {
  is_heavy <- stats::runif(n) < 0.2
  w <- ifelse(is_heavy, 3, 0.5)
  x <- stats::qbeta(stats::pnorm(stats::rnorm(n) + 0.7 * is_heavy), shape[[1]], shape[[2]])
  compute_normal_margin <- function(terms) {
    z * sqrt(sum((w * (terms - stats::weighted.mean(terms, w)))^2)) / sum(w)
  }
  threshold <- risk_bound(x, value_at_risk(0.9), weights = w, max_weight = 3)$estimate
  c(
    mean = compute_margin(x, expected_loss(), weights = w, max_weight = 3) /
      compute_normal_margin(x),
    cvar = compute_margin(x, cvar(0.9), weights = w, max_weight = 3) /
      compute_normal_margin(pmax(x - threshold, 0) / 0.1)
  )
}
shapes <- list(c(1, 1), c(2, 5), c(2, 20), c(0.3, 3))
ratios <- sapply(shapes, function(shape) rowMeans(replicate(20, compute_margin_ratios(shape))))
cat("Weights, 8,000 rows: margin over the normal margin (targets 1.15 and 1.8)\n")
print(round(exp(rowMeans(log(ratios))), 2))

for (file in commandArgs(TRUE)) {
  cases <- utils::read.csv(file)
  is_wrong <- max.col(cases[names(cases) != "label"], "first") - 1 != cases$label
  classes <- sort(unique(cases$label))
  mix <- stats::setNames(seq_along(classes) / sum(seq_along(classes)), classes)
  ratio <- mean(replicate(50, {
    rows <- sample(nrow(cases), 2000)
    class <- cases$label[rows]
    normal_margin <- z * sqrt(sum(mix^2 * tapply(is_wrong[rows], class, stats::var) / table(class)))
    compute_margin(is_wrong[rows], expected_loss(), group = class, mix = mix) / normal_margin
  }))
  cat("Mix of", length(classes), "classes, 2,000 rows (target 2.2):", round(ratio, 2), "\n")
}

# The error rate of each limit. It is large so that few replicates can detect undercoverage.
alpha <- 0.1
replicates <- 250
risks <- list(mean = expected_loss(), var = value_at_risk(0.8), cvar = cvar(0.8))

# In each setting, `draw()` returns a sample and `quantile` is the target's quantile function.
settings <- list(
  "Weights that rise with the loss" = list(
    draw = function() {
      loss <- stats::runif(300)
      vctrs::data_frame(loss = loss, weights = loss)
    },
    quantile = sqrt, arguments = list(max_weight = 1)
  ),
  # 60% of samples have no row of weight 100, though such rows hold a quarter of the total weight.
  "A rare heavy weight" = list(
    draw = function() {
      is_heavy <- stats::runif(150) < 1 / 301
      loss <- (stats::runif(150) + is_heavy) / 2
      vctrs::data_frame(loss = loss, weights = ifelse(is_heavy, 100, 1))
    },
    quantile = stats::approxfun(c(0, 0.75, 1), c(0, 0.5, 1)), arguments = list(max_weight = 100)
  ),
  "Group sizes far from the mix" = list(
    draw = function() {
      group <- rep(1:4, c(300, 100, 30, 20))
      vctrs::data_frame(loss = (group - stats::runif(450)) / 4, group = group)
    },
    quantile = stats::approxfun(c(0, 0.1, 0.3, 0.6, 1), 0:4 / 4),
    arguments = list(mix = stats::setNames(1:4 / 10, 1:4))
  )
)

failures <- sapply(settings, function(setting) {
  tables <- replicate(replicates, setting$draw(), FALSE)
  sapply(risks, function(risk) {
    truth <- mean(setting$quantile(risk$from + (risk$to - risk$from) * stats::ppoints(1e5)))
    limits <- rlang::inject(bound_tables(tables, risk, 2 * alpha, !!!setting$arguments))
    max(sum(limits$upper < truth), sum(limits$lower > truth))
  })
})
cat("\nWorst failure rate of a limit, over its error rate, in", replicates, "samples\n")
print(t(failures) / replicates / alpha)

# Valid limits exceed `max_failures` with probability under 0.001.
max_failures <- stats::qbinom(1e-3 / (2 * length(failures)), replicates, alpha, lower.tail = FALSE)
quit(status = as.integer(any(failures > max_failures)))
