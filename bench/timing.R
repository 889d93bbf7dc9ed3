# Shared by the timing scripts.

# Returns the minimum elapsed time of `task()` in seconds, over at least `min_runs` runs that take
# at least `min_seconds` in total. The core's cache is cleared before each run.
measure_seconds <- function(task, min_runs = 3, min_seconds = 0.5) {
  times <- numeric()
  invisible(gc())
  while (length(times) < min_runs || sum(times) < min_seconds) {
    riskbound:::core_clear_cache()
    start <- Sys.time()
    task()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  min(times)
}

print_machine_info <- function() {
  kernels <- utils::tail(riskbound:::core_kernel_names(), 1)
  cat(R.version.string, "| kernels:", kernels, "| cores:", parallel::detectCores(), "\n\n")
}

# The unit of bench/sweep.R and bench/paths.R.
measure_sort_seconds <- function() {
  x <- runif(1e6)
  measure_seconds(function() sort(x))
}
