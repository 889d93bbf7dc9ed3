# The answer rate, error rate and run time of certified thresholds.
#
# Run: Rscript bench/thresholds.R FILE [RUNS]
#   FILE  A CSV file with a column `label`, which counts the classes from 0, and then a column of
#         probabilities for each class. Its rows are the population.
#   RUNS  The samples drawn for each line (default: 200).
library(riskbound)
source("bench/timing.R")
options(width = 120)
set.seed(1)

arguments <- commandArgs(trailingOnly = TRUE)
if (!length(arguments) %in% 1:2) stop("Usage: Rscript bench/thresholds.R FILE [RUNS]")
runs <- as.integer(c(arguments, 200)[[2]])
delta <- 0.05

# A population is a uniform distribution on `confidence`, with an `error_rate` for each value.
read_population <- function(file) {
  table <- utils::read.csv(file)
  scores <- as.matrix(table[names(table) != "label"])
  is_wrong <- max.col(scores, "first") - 1 != table$label
  list(confidence = apply(scores, 1, max), error_rate = is_wrong)
}

make_population <- function(get_error_rate) {
  confidence <- (1:10000 - 0.5) / 10000
  list(confidence = confidence, error_rate = get_error_rate(confidence))
}

draw_sample <- function(population, n) {
  rows <- sample(length(population$confidence), n, replace = TRUE)
  is_wrong <- stats::runif(n) < population$error_rate[rows]
  list(confidence = population$confidence[rows], wrong = is_wrong)
}

# For each threshold, the proportion of `population` that is answered, and its error rate.
evaluate_thresholds <- function(population, thresholds) {
  ranked <- order(population$confidence, decreasing = TRUE)
  count <- length(ranked) - findInterval(thresholds, sort(population$confidence))
  errors <- c(0, cumsum(population$error_rate[ranked]))[count + 1]
  list(answered = count / length(ranked), error = errors / pmax(1, count))
}

# The thresholds that the package's fallback procedure certifies.
run_fallback <- function(rows, target) {
  rule <- calibrate_abstention(rows$confidence, rows$wrong,
    target = target, delta = delta, method = direct()
  )
  as.data.frame(rule)$threshold[rule$certified]
}

# The thresholds that Holm's procedure certifies, on a fixed grid.
run_holm <- function(rows, target) {
  grid <- 0:99 / 100
  answered <- outer(rows$confidence, grid, ">")
  p_values <- stats::pbinom(colSums(answered & rows$wrong), colSums(answered), target)
  grid[stats::p.adjust(p_values, "holm") <= delta]
}

# Returns mean answer rates over `runs` samples of size `n`. `false` is the proportion of samples in
# which any certified threshold has an error rate above `target`.
run_study <- function(name, population, n, target) {
  results <- replicate(runs, {
    rows <- draw_sample(population, n)
    fallback_rates <- evaluate_thresholds(population, run_fallback(rows, target))
    holm_rates <- evaluate_thresholds(population, run_holm(rows, target))
    c(
      fallback = max(0, fallback_rates$answered), holm = max(0, holm_rates$answered),
      false = any(fallback_rates$error > target)
    )
  })
  all_rates <- evaluate_thresholds(population, unique(c(-Inf, population$confidence)))
  best <- max(0, all_rates$answered[all_rates$error <= target])
  data.frame(scores = name, n, target, best, t(rowMeans(results)))
}

from_file <- read_population(arguments[[1]])
quadratic <- make_population(function(confidence) (1 - confidence)^2 / 2)
linear <- make_population(function(confidence) (1 - confidence) / 5)
flat <- make_population(function(confidence) rep(0.1001, length(confidence)))
# The error among answered rows is 0.1 + sin(30 * answered) / 400, so this is its derivative.
oscillating <- make_population(function(confidence) {
  angle <- 30 * (1 - confidence)
  0.1 + (sin(angle) + angle * cos(angle)) / 400
})

cat("Mean share answered, in", runs, "samples\n")
print(digits = 3, row.names = FALSE, rbind(
  run_study("file", from_file, 4000, 0.01),
  run_study("file", from_file, 1000, 0.02),
  run_study("even, quadratic error", quadratic, 1000, 0.1),
  run_study("even, quadratic error", quadratic, 4000, 0.05),
  run_study("even, linear error", linear, 300, 0.1),
  run_study("even, linear error", linear, 4000, 0.05),
  run_study("all just miss", flat, 4000, 0.1),
  run_study("crosses 9 times", oscillating, 4000, 0.1)
))

cat("\nOn 1e6 binary rows, in multiples of the time of sort()\n")
print_machine_info()
scores <- stats::rbeta(1e6, 0.3, 1)
is_event <- stats::runif(1e6) < scores
is_wrong <- !is_event
make_binary_task <- function(loss) {
  function() calibrate_threshold(scores, is_event, loss = loss, target = 0.1, method = direct())
}
tasks <- list(
  recall = make_binary_task("false_negative"), precision = make_binary_task("false_discovery"),
  abstention = function() calibrate_abstention(scores, is_wrong, target = 0.1, method = direct())
)
print(vapply(tasks, measure_seconds, 0) / measure_seconds(function() sort(scores)), digits = 2)
