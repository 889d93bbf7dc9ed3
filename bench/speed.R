# Times the package against a baseline in one run, on a cold cache, and prints the ratios.
# Install the package and qqconf, then run from the package's root, on an idle machine:
#   Rscript bench/speed.R [pattern]
# Sizes and error rates are jittered, so that no timing depends on an input used for tuning.

library(riskbound)
timing <- new.env()
source("bench/timing.R", local = timing)
support <- c(0, 1)
jitter_n <- function(n) round(n * runif(1, 0.98, 1.02))
delta <- 1e-4 * runif(1, 0.7, 1.4)
pattern <- c(commandArgs(TRUE), "")[[1]]

# Times `task` and `baseline`, if `name` matches `pattern`, and prints their ratio. `goal` is the
# minimum speed-up if `faster`, and otherwise the maximum ratio of times.
compare_times <- function(name, task, baseline, goal, faster = FALSE) {
  if (!grepl(pattern, name)) {
    return(invisible())
  }
  times <- c(
    timing$measure_seconds(task), timing$measure_seconds(baseline, min_runs = 1, min_seconds = 2)
  )
  ratio <- if (faster) times[[2]] / times[[1]] else times[[1]] / times[[2]]
  cat(sprintf(
    "%-52s %9.2f ms %10.2f ms %8.2fx %-8s aim %6gx %s\n", name, 1000 * times[[1]],
    1000 * times[[2]], ratio, if (faster) "faster" else "the time", goal,
    if (if (faster) ratio >= goal else ratio <= goal) "met" else "MISSED"
  ))
}

make_invert_task <- function(n, statistic = berk_jones(), sides = 1) {
  force(n)
  function() invert_statistic(statistic, n, delta, sides)
}
make_qbeta_task <- function(n) function() qbeta(1e-6, 1:n, n:1)
make_bound_task <- function(x, risk, ...) function() risk_bound(x, risk, support = support, ...)
make_sort_task <- function(x) function() apply(x, 2, sort)

timing$print_machine_info()
for (case in list(c(500, 200), c(2000, 500), c(1e4, 3000))) {
  n <- jitter_n(case[[1]])
  compare_times(
    paste0("Berk-Jones, n = ", n, ": qqconf"), make_invert_task(n),
    function() qqconf::get_bounds_one_sided(delta, n), case[[2]],
    faster = TRUE
  )
}
for (case in list(c(2000, 120), c(1e4, 250))) {
  n <- jitter_n(case[[1]])
  compare_times(
    paste0("Two sides, n = ", n, ": qqconf"), make_invert_task(n, sides = 2),
    function() qqconf::get_bounds_two_sided(delta, n, method = "search"), case[[2]],
    faster = TRUE
  )
}

million <- round(1e6 * runif(1, 0.96, 1))
full_band_task <- make_invert_task(million)
compare_times("Berk-Jones, n = 1e6: qbeta()", full_band_task, make_qbeta_task(million), 0.25)
compare_times("Berk-Jones, n = 1e7: n = 1e6", make_invert_task(10 * million), full_band_task, 13)
compare_times(
  "Two sides, n = 1e6: one side", make_invert_task(million, sides = 2), full_band_task, 3
)
compare_times(
  "Kolmogorov-Smirnov, n = 1e6: Berk-Jones", make_invert_task(million, kolmogorov_smirnov()),
  full_band_task, 0.5
)
for (n in c(jitter_n(2000), jitter_n(1e5))) {
  for (statistic in list(berk_jones(0.9), berk_jones(0.85, 0.95))) {
    compare_times(
      paste0(format(statistic), ", n = ", n, ": whole"), make_invert_task(n, statistic),
      make_invert_task(n), 1.5
    )
  }
}

losses <- matrix(rbeta(1e4 * 500, 2, 5), 1e4)
compare_times(
  "CVaR, 10,000 x 500: column sorts", make_bound_task(losses, cvar(0.9)), make_sort_task(losses),
  10, TRUE
)
compare_times(
  "Mean, 10,000 x 500: column sorts", make_bound_task(losses, expected_loss()),
  make_sort_task(losses), 4,
  TRUE
)

long <- data.frame(loss = rbeta(1e6, 2, 5), sample = sample(1000, 1e6, TRUE, runif(1000, 0.2, 1.8)))
compare_times(
  "Long table, 1e6 rows, 1,000 samples: tapply(sort)",
  make_bound_task(loss ~ sample, cvar(0.9), data = long),
  function() tapply(long$loss, long$sample, sort), 5
)

losses <- matrix(rbeta(500 * jitter_n(2000), 2, 5), 500)
compare_times(
  "Direct CVaR, 2,000 samples of 500: column sorts",
  make_bound_task(losses, cvar(0.9), method = direct()),
  make_sort_task(losses), 0.4
)
compare_times(
  "Direct certify(), the same: column sorts",
  function() certify(losses, cvar(0.9), 0.7, support = support, method = direct()),
  make_sort_task(losses), 0.6
)
for (case in list(list(expected_loss(), 0.5), list(cvar(0.9), 1))) {
  compare_times(
    paste0("Direct ", format(case[[1]]), ", n = 1e6: sort()"),
    make_bound_task(long$loss, case[[1]], method = direct()), function() sort(long$loss), case[[2]]
  )
}

# The paper's band, on the interval of the risk, is the baseline for the direct bounds.
compare_with_band <- function(name, run) {
  for (case in list(list(expected_loss(), berk_jones()), list(cvar(0.7), berk_jones(0.7)))) {
    compare_times(
      paste0("Direct ", format(case[[1]]), ", ", name, ": band"),
      function() run(case[[1]], direct()), function() run(case[[1]], case[[2]]), 3
    )
  }
}
generators <- list(continuous = function(n) rbeta(n, 2, 5), binary = function(n) rbinom(n, 1, 0.03))
for (n in c(20, 100, 500)) {
  for (kind in names(generators)) {
    # Drawn only if the case is run.
    delayedAssign("predictors", matrix(generators[[kind]](n * 1e5), n))
    compare_with_band(paste("1e5 samples of", n, kind), function(risk, method) {
      risk_bound(predictors, risk, support = support, method = method)
    })
  }
}
pilot <- rbeta(500, 2, 5)
compare_with_band("sample size", function(risk, method) {
  target <- 1.1 * as.data.frame(risk_bound(pilot, risk, support = support, method = direct()))$bound
  # It may warn that the pilot is small.
  suppressWarnings(
    risk_sample_size(risk, pilot = pilot, target = target, support = support, method = method)
  )
})

logits <- matrix(rnorm(1e6, sd = 2), 1e4, dimnames = list(NULL, paste0("class_", 1:100)))
scores <- exp(logits) / rowSums(exp(logits))
truth <- colnames(scores)[max.col(logits + rnorm(1e6))]
for (target in list(NULL, 0.56)) {
  compare_times(
    paste0("Thresholds, 10,000 x 100 x 500", if (!is.null(target)) ", target", ": sort()"),
    function() calibrate_threshold(scores, truth, cvar(0.9), target = target),
    function() sort(scores), 4
  )
}

compare_with_band("thresholds", function(risk, method) {
  calibrate_threshold(scores, truth, risk, method = method)
})

id <- sample(1e5, 1e6, TRUE)
weight <- runif(1e6, 0.1, 3)
large_cases <- list(
  list("var_interval(0.6, 0.9)", 2, make_bound_task(long$loss, var_interval(0.6, 0.9))),
  list("weighted_risk()", 6, make_bound_task(long$loss, weighted_risk(function(p) 2 * p))),
  list("Mean in 1e5 ids", 2, make_bound_task(long$loss, expected_loss(), id = id)),
  list("CVaR in 1e5 ids", 6, make_bound_task(long$loss, cvar(0.9), id = id)),
  list(
    "Weighted mean", 2,
    make_bound_task(long$loss, expected_loss(), weights = weight, max_weight = 3)
  ),
  list("Weighted CVaR", 6, make_bound_task(long$loss, cvar(0.9), weights = weight, max_weight = 3)),
  list("Anytime CVaR", 3, make_bound_task(long$loss, cvar(0.9), method = anytime()))
)
for (case in large_cases) {
  compare_times(
    paste0(case[[1]], ", n = 1e6: sort()"), case[[3]], function() sort(long$loss), case[[2]]
  )
}

values <- rbeta(1e5, 2, 5)
counts <- rpois(1e5, 1e5)
for (risk in list(expected_loss(), cvar(0.9))) {
  compare_times(
    paste0("1e10 counted rows, ", format(risk), ": qbeta()"),
    make_bound_task(values, risk, counts = counts),
    make_qbeta_task(1e5), 10
  )
}

# Memory is measured in a fresh process, where Linux reports its peak.
for (n in c(1e6, 1e7)[grepl(pattern, "Memory")]) {
  script <- sprintf(
    "x <- riskbound::invert_statistic(riskbound::berk_jones(), %g, %g)
     cat(grep('VmHWM', readLines('/proc/self/status'), value = TRUE))", n, delta
  )
  peak <- system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(script)), stdout = TRUE)
  cat(
    sprintf(
      "Memory of all of R, Berk-Jones, n = %g: %.0f MB\n", n,
      as.double(gsub("\\D", "", peak)) / 1024
    )
  )
}
