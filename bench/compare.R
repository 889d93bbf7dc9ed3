# The margins and the coverage of risk_compare(), and a leaderboard if a file is given.
# Run from the package's root: Rscript bench/compare.R [FILE]
# FILE is a CSV with the columns `question` and `sample`, and a column of 0/1 passes for each model.
# Exits with status 1 if a target is missed, or limits fail significantly more often than delta.
library(riskbound)
source("bench/timing.R")
options(width = 120)
set.seed(1)

delta <- 0.05
shapes <- list(
  "Uniform" = c(1, 1), "Beta(2, 5)" = c(2, 5), "Beta(2, 20)" = c(2, 20), "Beta(0.3, 3)" = c(0.3, 3)
)
risks <- list(mean = expected_loss(), cvar = cvar(0.9), var = value_at_risk(0.9))

# Returns two columns of uniforms from a Gaussian copula with this `correlation`. Each of `ids`
# clusters has `rows` rows, with a latent intraclass correlation of 0.5.
draw_levels <- function(ids, correlation, rows = 1) {
  draw <- function(n) {
    first <- stats::rnorm(n)
    cbind(a = first, b = correlation * first + sqrt(1 - correlation^2) * stats::rnorm(n))
  }
  shared <- draw(ids)[rep(seq_len(ids), each = rows), ]
  stats::pnorm((shared + draw(ids * rows)) / sqrt(2))
}

get_half_width <- function(result) (result$upper - result$lower) / 2

# The margin of the paired normal interval for the mean and CVaR, and that of risk_gap() for VaR.
compute_reference_margins <- function(x) {
  compute_normal_margin <- function(terms) {
    stats::qnorm(1 - delta / 2) * stats::sd(terms[, 1] - terms[, 2]) / sqrt(nrow(terms))
  }
  excess <- apply(x, 2, function(loss) pmax(loss - stats::quantile(loss, 0.9, type = 1), 0) / 0.1)
  unpaired <- risk_gap(risk_ci(x, risks$var, support = c(0, 1), method = direct()))
  c(
    mean = compute_normal_margin(x), cvar = compute_normal_margin(excess),
    var = get_half_width(unpaired)
  )
}

ratios <- sapply(shapes, function(shape) {
  margins <- rowMeans(dims = 2, replicate(20, {
    x <- stats::qbeta(draw_levels(3000, 0.7), shape[[1]], shape[[2]])
    comparisons <- lapply(risks, function(risk) risk_compare(x, risk, support = c(0, 1)))
    cbind(vapply(comparisons, get_half_width, 0), compute_reference_margins(x))
  }))
  margins[, 1] / margins[, 2]
})
margins <- data.frame(
  over = c("paired normal", "paired normal", "risk_gap()"), ratios,
  overall = exp(rowMeans(log(ratios))), target = c(1.15, 1.7, 0.75), check.names = FALSE
)
cat("Margins on 3,000 pairs, at latent correlation 0.7\n")
print(margins, digits = 3)
missed <- any(margins$overall > margins$target)

# Both predictors have the same quantile function, so every proved difference is false.
distributions <- list(
  "Continuous" = function(p) stats::qbeta(p, 2, 5),
  "Five grades" = function(p) floor(5 * p) / 4,
  "Failures, 10%" = function(p) 1 * (p > 0.9),
  "Gap at the level" = function(p) ifelse(p > 0.9, p, p / 10),
  "Rare disaster" = function(p) ifelse(p > 0.99, 1, p / 10)
)
designs <- data.frame(
  ids = c(60, 1000, 1000, 200), rows = c(1, 1, 1, 5), correlation = c(0.7, 0.95, -0.5, 0.7)
)
replicates <- 100
coverage_delta <- 0.2

# For each risk, the proportion of replicates in which risk_compare() proves a difference.
simulate_error_rates <- function(distribution, ids, rows, correlation) {
  proved <- replicate(replicates, {
    x <- distribution(draw_levels(ids, correlation, rows))
    id <- if (rows > 1) rep(seq_len(ids), each = rows)
    vapply(risks, function(risk) {
      risk_compare(x, risk, delta = coverage_delta, support = c(0, 1), id = !!id)$proved
    }, NA)
  })
  rowMeans(proved)
}

coverage <- do.call(rbind, lapply(names(distributions), function(name) {
  fixed <- list(distribution = distributions[[name]])
  error_rates <- do.call(mapply, c(list(simulate_error_rates, MoreArgs = fixed), designs))
  data.frame(law = name, designs, t(error_rates))
}))
cat("\nShare of", replicates, "samples with a false difference, at delta =", coverage_delta, "\n")
print(coverage, row.names = FALSE)
cells <- as.matrix(coverage[names(risks)])
allowed <- stats::qbinom(1 - 0.01 / length(cells), replicates, coverage_delta) / replicates
missed <- missed || any(cells > allowed)

file <- commandArgs(trailingOnly = TRUE)
if (length(file) > 0) {
  runs <- utils::read.csv(file, check.names = FALSE)
  passes <- runs[setdiff(names(runs), c("question", "sample"))]
  rates <- rowsum(as.matrix(passes), runs$question) / as.vector(table(runs$question))
  pairs <- utils::combn(ncol(rates), 2)
  run_t_tests <- function() {
    apply(pairs, 2, function(pair) {
      stats::t.test(rates[, pair[[1]]], rates[, pair[[2]]], paired = TRUE)$p.value
    })
  }
  run_comparison <- function() {
    risk_compare(passes, expected_loss(), id = runs$question, support = c(0, 1), better = "higher")
  }
  leaderboard <- data.frame(
    row.names = c("risk_compare()", "Bonferroni t-tests"),
    proved = c(sum(run_comparison()$proved), sum(run_t_tests() <= delta / ncol(pairs))),
    of = ncol(pairs),
    seconds = c(measure_seconds(run_comparison), measure_seconds(run_t_tests))
  )
  cat("\n")
  print_machine_info()
  print(leaderboard, digits = 3)
  missed <- missed || leaderboard$proved[[1]] < 360 ||
    leaderboard$seconds[[1]] > 3 * leaderboard$seconds[[2]]
}
quit(status = as.integer(missed))
