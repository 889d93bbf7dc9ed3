# Evaluates `expr` with the progress callback invoked at every poll, so that nothing depends on
# time. Returns the `name`, `done` and `total` of each update. `on_update` receives the same values.
record_progress <- function(expr, on_update = function(...) NULL) {
  period <- core_set_observer_period(0)
  withr::defer(core_set_observer_period(period))
  withr::local_options(riskbound.threads = 1)
  updates <- list()
  make_recorder <- function(name) {
    function(done, total) {
      updates[[length(updates) + 1]] <<- new_frame(name = name, done = done, total = total)
      on_update(name, done, total)
    }
  }
  namespace <- asNamespace("riskbound")
  rlang::env_binding_unlock(namespace, "new_progress_callback")
  withr::defer(rlang::env_binding_lock(namespace, "new_progress_callback"))
  rlang::local_bindings(new_progress_callback = make_recorder, .env = namespace)
  force(expr)
  vctrs::vec_rbind(!!!updates)
}

# Every task has one update before it starts, so any others come from inside it.
count_updates_in_last_task <- function(updates, name) {
  sum(utils::tail(rle(updates$done[updates$name == name])$lengths, 1)) - 1
}

test_that("one pair reports progress while it is compared, and can be cancelled then", {
  withr::local_seed(1)
  losses <- matrix(runif(400), ncol = 2)
  for (risk in list(expected_loss(), value_at_risk(0.5), cvar(0.5))) {
    for (method in list(anytime(), direct())) {
      compare <- function() risk_compare(losses, risk, support = c(0, 1), method = method)
      updates <- record_progress(compare())
      expect_gte(count_updates_in_last_task(updates, "Comparing"), 2)

      remaining_count <- nrow(updates[updates$name == "Comparing", ])
      cancel_at_last_update <- function(name, done, total) {
        remaining_count <<- remaining_count - (name == "Comparing")
        if (remaining_count == 0) rlang::abort("Cancelled.", class = "cancelled")
      }
      expect_error(record_progress(compare(), cancel_at_last_update), class = "cancelled")
    }
  }
})

test_that("one weighted, clustered or anytime sample reports progress", {
  withr::local_seed(2)
  losses <- runif(200)
  designs <- list(
    list(), list(id = rep(1:100, 2)), list(weights = runif(200, 0.5, 1), max_weight = 1)
  )
  for (risk in list(expected_loss(), cvar(0.5))) {
    for (design in designs) {
      arguments <- c(list(losses, risk, support = c(0, 1), method = anytime()), design)
      updates <- record_progress(do.call(risk_bound, arguments))
      expect_gte(sum(updates$name == "Bounding"), 4)
    }
  }
})

test_that("a pass over many records reports progress", {
  count_updates <- function(n) {
    losses <- seq_len(n) / n
    nrow(record_progress(
      risk_compare(cbind(a = losses, b = losses), value_at_risk(1 - 1e-9), method = anytime())
    ))
  }
  expect_gte(count_updates(2^18) - count_updates(2^18 - 1), 2)
})

test_that("subtasks report progress to the enclosing task", {
  # A boundary of this length is split into two subtasks.
  expect_gt(nrow(record_progress(crossing_probability(1:2e4 / 2e4 * 0.9))), 2)
})

test_that("the progress bar has a spinner, and follows a change of total", {
  withr::local_options(
    cli.progress_show_after = 0, cli.progress_handlers_only = "cli", cli.dynamic = FALSE
  )
  render_updates <- function(done, total) {
    progress <- new_progress_callback("Comparing")
    mapply(function(done, total) {
      progress(done, total)
      bar <- environment(progress)$bar
      utils::tail(capture_messages(cli::cli_progress_update(0, id = bar, force = TRUE)), 1)
    }, done, total)
  }
  lines <- cli::ansi_strip(suppressMessages(render_updates(c(0, 0, 0, 30), c(1, 2, 2, 40))))
  expect_no_match(lines[[1]], "%")
  expect_match(lines[[4]], "Comparing.* 75%")
  expect_true(all(substr(lines, 1, 1) %in% cli::get_spinner()$frames))
})

test_that("the phases of one call share the delay before a progress bar is shown", {
  withr::local_options(cli.progress_show_after = 2)
  # Stands for a verb, whose phases create their bars at the times `starts`.
  run_phases <- function(starts) vapply(starts, get_progress_delay, 0)
  environment(run_phases) <- asNamespace("riskbound")
  expect_identical(run_phases(c(10, 11.5, 13)), c(2, 0.5, 0))
  expect_identical(run_phases(14), 2)
})
