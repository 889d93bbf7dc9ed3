# The workloads of tools/sanitize.sh. Each stops with an error if it finds a fault.

library(riskbound)
set.seed(1)
support <- c(0, 1)

stress_thread <- function() {
  losses <- lapply(sample(200:260, 120, TRUE), runif)
  risks <- list(expected_loss(), cvar(0.8), value_at_risk(0.5), weighted_risk(function(p) 2 * p))
  predictions <- data.frame(case = 1:500, model = gl(2, 500), truth = 1:500 > 300, p = runif(1000))
  rows <- matrix(runif(3000), 1000)
  strata <- rep(c("a", "b"), 500)
  run_other_verbs <- function() {
    list(
      metric_compare(predictions, "truth", prob = "p", model = "model", id = "case"),
      risk_monitor(rows, risks, 0.9, time = 1:1000 %/% 100, support = support),
      risk_compare(rows, risks[1:3], support = support, paired = FALSE),
      risk_ci(rows, risks[1:3], support = support, group = strata, mix = c(a = 0.4, b = 0.6)),
      risk_ci(rows, risks[[3]], population_size = 2000)
    )
  }
  run_analyses <- function(threads) {
    options(riskbound.threads = threads)
    riskbound:::core_clear_cache()
    tables <- lapply(list(NULL, kolmogorov_smirnov(), direct()), function(method) {
      list(
        risk_ci(losses, c(risks, list(gini())), support = support, method = method)$table,
        certify(losses, risks, 0.95, support = support, method = method)$table
      )
    })
    c(tables, lapply(run_other_verbs(), as.data.frame))
  }
  stopifnot(identical(run_analyses(4), run_analyses(1)))
}

# Calls the C++ bindings under gctorture(). Their arguments are built beforehand, for speed.
stress_gctorture <- function() {
  core <- asNamespace("riskbound")
  ignore_progress <- function(...) NULL
  samples <- risk_bound(list(runif(9), runif(12)), cvar(0.5), support = support)$samples
  custom <- list(kind = "custom", scores = function(u, i, n) u - i / n)
  stored_levels <- list(kind = "frozen", levels = list(1:9 / 100, 1:12 / 100))
  weighted <- weighted_risk(function(p) 2 * p)
  samples <- core$as_core_samples(samples)
  make_band_method <- function(statistic) {
    list(kind = "band", alpha = 0.05, statistic = statistic, sides = 1L)
  }
  bound_methods <- list(
    list(kind = "count_conditional", alpha = 0.05), make_band_method(berk_jones()),
    make_band_method(stored_levels)
  )
  specs <- lapply(bound_methods, function(bound_method) {
    list(
      risk = cvar(0.5), upper = bound_method, lower = make_band_method(berk_jones()), target = NULL
    )
  })
  scores <- matrix(runif(12), 4)
  call_bindings <- function() {
    list(
      core$core_crossing(1:5 / 20, 5:9 / 9, ignore_progress), core$core_kernel_names(),
      core$core_invert(custom, 1, 0.05, 1L, NULL, ignore_progress),
      core$core_invert(berk_jones(), 20, 0.05, 2L, c(0, 3, 21), ignore_progress),
      core$core_analyse(samples, specs, 2L, ignore_progress), core$core_extent(scores),
      core$core_steps(samples),
      core$core_cdf_limits(samples, bound_methods[[2]], 1:2, 1:2 / 3, ignore_progress),
      core$core_tabulate_weight(function(p, size) p, FALSE, c(0, 1)),
      core$core_weight_above(weighted, 0:4 / 4),
      core$core_set_losses(scores, scores > 0.5, 1:3 / 4, "hamming", ignore_progress),
      core$core_number_units(c(5L, 2L, 5L), c(2, 1)), core$core_totals(1:3 / 4, c(1L, 2L, 1L), 2L)
    )
  }
  expected <- call_bindings()
  compiler::enableJIT(0)
  gctorture(TRUE)
  actual <- call_bindings()
  gctorture(FALSE)
  stopifnot(identical(actual, expected))
}

stress_interrupt <- function() {
  values <- runif(1e7)
  wide <- matrix(values, 500)
  run_short_task <- function() risk_bound(wide[, 1:4], cvar(0.9), support = support)$bound
  expected <- run_short_task()
  long_tasks <- list(
    inversion = function() invert_statistic(berk_jones(0.2), 1e7, 1e-12, sides = 2),
    crossing = function() crossing_probability(seq_len(2e7) / 2e7 * 0.9995),
    threads = function() risk_ci(wide, var_interval(0.3, 0.8), method = direct()),
    dispersion = function() risk_ci(values, atkinson(0.5), support = support),
    pairs = function() risk_compare(wide[, 1:200], cvar(0.5), support = support),
    unpaired = function() {
      risk_compare(
        wide[, 1:500], var_interval(0.5, 0.9),
        paired = FALSE, baseline = "1", method = direct()
      )
    },
    anytime = function() {
      risk_compare(wide[, 1:200], cvar(0.5), support = support, method = anytime())
    },
    looks = function() {
      risk_monitor(values[1:1e6], expected_loss(), 0.6, time = 1:1e6 %/% 100, support = support)
    },
    grid = function() cdf_bound(values[1:3e6], id = 1:3e6 %/% 3, sides = 2),
    groups = function() {
      calibrate_abstention(values[1:2e5], values[1:2e5 + 2e5], cvar(0.5), 0.9,
        support = support, group = 1:2e5 %% 5000
      )
    },
    custom = function() {
      invert_statistic(custom_statistic(function(u, i, n) pbeta(u, i, n - i + 1)), 1e6)
    }
  )
  for (name in names(long_tasks)) {
    riskbound:::core_clear_cache()
    signal_time <- Sys.time() + 0.7
    system(sprintf("(sleep 0.7; kill -INT %d)", Sys.getpid()), wait = FALSE)
    delay <- tryCatch(
      {
        long_tasks[[name]]()
        Inf
      },
      interrupt = function(condition) as.double(Sys.time() - signal_time, units = "secs")
    )
    if (delay == Inf) stop("The task ", name, " ended before the interrupt: make it longer.")
    cat(sprintf("%-10s returned %.2f s after the interrupt\n", name, delay))
    stopifnot(delay < 1, identical(run_short_task(), expected))
  }
}

stress_memory <- function() {
  custom <- custom_statistic(function(u, i, n) u - i / n)
  many_samples <- risk_ci(matrix(runif(2e4), 2), expected_loss(), support = support)
  oversized_calls <- alist(
    invert_statistic(berk_jones(), 1e9), invert_statistic(custom, 1e7),
    crossing_probability(seq_len(1e9)), risk_bound(1:2, cvar(0.9), counts = c(1e12, 1)),
    cdf_bound(1:2, counts = c(1e9, 1), method = custom), risk_gap(many_samples),
    calibrate_threshold(0.5, TRUE, cvar(0.9), loss = "hamming", thresholds = seq_len(1e9))
  )
  for (call in oversized_calls) {
    time <- system.time(result <- tryCatch(eval(call), error = identity))[["elapsed"]]
    stopifnot(inherits(result, "riskbound_error"), time < 1)
  }
  huge <- risk_bound(1:1000, value_at_risk(0.5), counts = rep(1e9, 1000), method = berk_jones())
  stopifnot(huge$bound == 501)
}

match.fun(paste0("stress_", commandArgs(TRUE)[[1]]))()
