# Progress, threads and errors of calls to the C++ core.

# The spinner moves even while no task completes. A single task has no proportion to show.
progress_format <- paste0(
  "{cli::pb_spin} {cli::pb_name}{cli::pb_bar} ",
  "{if (is.na(cli::pb_total)) cli::pb_elapsed else paste(cli::pb_percent, '| ETA:', cli::pb_eta)}"
)

# The `start` time of the first progress bar of the latest call that had one, and a weak reference
# to the `frame` of that call.
progress_clock <- new.env(parent = emptyenv())

# The seconds for which a new progress bar stays hidden. The phases of the outermost call to this
# package share one `cli.progress_show_after`, since each alone may be shorter than that.
get_progress_delay <- function(now = proc.time()[["elapsed"]]) {
  namespace <- topenv()
  frame <- Find(function(frame) identical(topenv(frame), namespace), sys.frames())
  if (is.null(progress_clock$frame) || !identical(rlang::wref_key(progress_clock$frame), frame)) {
    progress_clock$frame <- rlang::new_weakref(frame)
    progress_clock$start <- now
  }
  max(0, getOption("cli.progress_show_after", 2) - (now - progress_clock$start))
}

# Returns the progress callback, which the core calls a few times a second. The first call creates
# the progress bar, so a short computation has none. The bar closes when `frame` exits. `total`
# changes between the phases of a computation.
new_progress_callback <- function(name, frame = parent.frame()) {
  force(frame)
  bar <- NULL
  function(done, total) {
    bar <<- bar %||% rlang::with_options(
      cli::cli_progress_bar(
        name,
        format = progress_format, auto_terminate = FALSE, current = FALSE, .envir = frame
      ),
      cli.progress_show_after = get_progress_delay()
    )
    cli::cli_progress_update(id = bar, set = done, total = if (total > 1) total else NA)
  }
}

# Evaluates `expr`, converting C++ exceptions to R errors by type, which Rcpp stores as the first
# class. Errors from a user-defined function propagate unchanged.
with_core_errors <- function(expr, call) {
  withCallingHandlers(expr, `C++Error` = function(error) {
    switch(sub(".*::", "", class(error)[[1]]),
      CalibrationError = abort_input("{conditionMessage(error)}", call),
      bad_alloc = cli::cli_abort("There is not enough memory for this computation.", call = call),
      system_error = cli::cli_abort(c(
        "A thread could not be started: {conditionMessage(error)}.",
        i = "Try {.code options(riskbound.threads = 1)}."
      ), call = call),
      abort_internal(conditionMessage(error), call)
    )
  })
}

get_thread_count <- function(call) {
  check_number(getOption("riskbound.threads", 2), "riskbound.threads", 1, 1024, call, whole = TRUE)
}

# Returns `compute(progress_callback)`, with a progress bar called `name` and C++ errors converted.
run_core <- function(name, compute, call) {
  with_core_errors(compute(new_progress_callback(name)), call)
}
