# Samples of many sizes, so that threads run band inversions concurrently.
uneven_samples <- withr::with_seed(1, lapply(rep(seq(20, 600, by = 37), 2), runif))

analyse_uneven_samples <- function() {
  core_clear_cache()
  risks <- list(expected_loss(), cvar(0.8), weighted_risk(function(p) 2 * p))
  lapply(list(
    risk_bound(uneven_samples, risks, support = c(0, 1)),
    risk_bound(uneven_samples, risks, support = c(0, 1), method = direct()),
    risk_ci(uneven_samples, risks, support = c(0, 1), method = kolmogorov_smirnov()),
    certify(uneven_samples, cvar(0.8), 0.96, support = c(0, 1))
  ), as.data.frame)
}

test_that("results do not depend on the number of threads", {
  expect_identical(
    withr::with_options(list(riskbound.threads = 2), analyse_uneven_samples()),
    withr::with_options(list(riskbound.threads = 1), analyse_uneven_samples())
  )
  withr::local_options(riskbound.threads = 0)
  expect_input_error(risk_bound(1:9, cvar(0.5)), "riskbound.threads")
})

test_that("forked workers give the same results, after threads have run", {
  skip_on_os("windows")
  skip_if_not_installed("parallel")
  expected <- analyse_uneven_samples()
  forked <- parallel::mclapply(1:2, function(i) analyse_uneven_samples(), mc.cores = 2)
  expect_identical(forked, list(expected, expected))
})

test_that("no call reads, changes or creates the random seed", {
  withr::local_pdf(NULL)
  call_all_verbs <- function() {
    analyse_uneven_samples()
    for (result in make_example_results()) {
      capture_print(result)
      plot(result)
    }
    suppressWarnings(risk_sample_size(cvar(0.5), pilot = 1:9, target = 9, support = c(0, 10)))
  }
  withr::local_seed(1)
  original_seed <- get(".Random.seed", globalenv())
  call_all_verbs()
  expect_identical(get(".Random.seed", globalenv()), original_seed)
  rm(".Random.seed", envir = globalenv())
  call_all_verbs()
  expect_false(exists(".Random.seed", globalenv()))
})

test_that("direct limits and narrow bands on 1e12 rows need little memory", {
  skip_on_cran()
  skip_if_not(file.exists("/proc/self/status"))
  skip_if(nzchar(Sys.getenv("ASAN_OPTIONS")), "The sanitizer holds on to freed memory.")
  script <- withr::local_tempfile(lines = c(
    "library(riskbound)",
    "get_peak_memory <- function() grep('VmHWM', readLines('/proc/self/status'), value = TRUE)",
    "run_verb <- function(risk, verb = risk_ci) as.data.frame(verb(",
    "  c(0, 0.5, 0.7), risk, counts = c(9e11, 9e10, 1e10), support = 0:1, method = direct()",
    "))",
    "start <- get_peak_memory()",
    "tail <- run_verb(cvar(0.999999))",
    "others <- list(run_verb(var_interval(0.5, 0.5000001)), run_verb(cvar(0.5), risk_bound))",
    "end <- get_peak_memory()",
    "cat(diff(as.double(gsub('\\\\D', '', c(start, end)))), tail$lower, tail$upper - 0.7)"
  ))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  output <- scan(text = system2(file.path(R.home("bin"), "Rscript"), script, TRUE), quiet = TRUE)
  expect_lt(output[[1]], 100 * 1024)
  expect_close(output[2:3], c(0.7, 1.3366e-6), 1e-4)
})
