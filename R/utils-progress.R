# Progress of loops over metrics, samples and pairs.

# The seconds before a progress bar is created. Creating one, as cli::cli_progress_along() always
# does, takes about a millisecond.
bar_creation_delay <- 0.5

# As lapply() over the indices from 1 to `count`, with a progress bar called `name`.
map_with_progress <- function(count, name, compute) {
  report_progress <- new_progress_callback(name)
  start <- proc.time()[["elapsed"]]
  lapply(seq_len(count), function(index) {
    if (proc.time()[["elapsed"]] > start + bar_creation_delay) report_progress(index - 1, count)
    compute(index)
  })
}
