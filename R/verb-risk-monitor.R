#' Sequential monitoring of a risk against a target
#'
#' `risk_monitor()` performs an interim analysis (a *look*) at each distinct `time`. Each analysis
#' gives an anytime-valid confidence interval, based on all the observations so far, and a verdict.
#' `update()` adds later observations, with the same result as a single call on all the data. The
#' probability that *any* interval or verdict at *any* analysis is false is at most `delta`.
#'
#' | Verdict | Meaning |
#' |---|---|
#' | `"breached"` | An alarm: the risk in some window was significantly worse than the target. |
#' | `"met"` | There is no alarm, and the confidence bound from all the data meets the target. |
#' | `"undecided"` | Neither of these holds, or `"met"` is withheld. |
#'
#' An alarm persists until a `reset`. `"met"` is withheld while recent observations point against
#' the target, and from a series with no observations in the latest analysis. A *series* is one risk
#' measure of one model in one group. Batches may be cut anywhere, even with hindsight.
#'
#' An alarm on a mean needs the best possible value: for latencies, give at least
#' `support = c(0, Inf)`. `"met"` needs the worst possible value.
#'
#' The intervals are the confidence sequence of [risk_ci()] with [anytime()], from a summary that
#' does not grow with the rows and widens them by about 5% or less. The labels that the first call
#' declares, as columns or as the levels of a factor, share `delta / 2` for their intervals and
#' `0.4 * delta` for their alarms. The rest is a reserve for new labels and resets. Labels need no
#' declaration, but each then gets a smaller part of `delta`, and so a wider interval.
#'
#' @section Delayed outcomes:
#' `time` is the time at which a case *began*, not the time at which its outcome arrived. Failures
#' often arrive later than successes, so ordering by arrival would give a false `"met"` followed by
#' a false alarm. Set `allowed_lateness` to the longest delay. Alternatively, create the monitor
#' with `missing = "worst"` and pass unfinished cases as `NA`; they cannot be filled in later.
#'
#' An observation of a time that has been analysed is *late*, and is an error. Call `risk_monitor()`
#' again on all the data; the earlier verdicts, from incomplete data, were not valid. If lateness is
#' independent of the loss, `late = "merge"` instead adds such observations to the intervals from
#' the next analysis on. They enter no window.
#'
#' @section After a repair:
#' `update(monitor, reset = "checkout")` clears the alarms of that group or model, and restarts its
#' intervals. It then excludes every case whose `time` is at most the newest one seen before that
#' call, including pending ones. Decide on a reset before looking at any later loss.
#'
#' @section Drift and serial dependence:
#' The intervals and the verdict `"met"` assume that all observations come from one distribution.
#' After a change, they describe neither the latest nor future observations.
#'
#' For [expected_loss()] and [value_at_risk()], the false alarm probability is controlled under any
#' drift or dependence, provided that each observation meets the target conditionally on the earlier
#' ones. An alarm is then evidence that the target was missed at some time in the window. For other
#' risk measures it is controlled only if the observations in the window are i.i.d., because a
#' mixture of two periods can have a worse CVaR than either.
#'
#' If failures occur in bursts, the intervals are too narrow, and a burst can raise an alarm
#' although the long-run risk meets the target. A monitor does not test for serial dependence, which
#' it could not tell from a change. There are two remedies:
#'
#' * `max_lag`. Each model's rows form blocks of `2 * max_lag` observations between gaps of
#'   `max_lag`, in order of `time`. Rows with equal times must come in one call, in the order in
#'   which they began. Blocks continue across updates. Only complete blocks count, in `n` and the
#'   estimates too.
#' * Clusters that are longer than a burst and are defined independently of the losses, such as
#'   sessions or hours: `id = session, weights = 1, max_weight = 500`, for sessions of at most 500
#'   observations. With these weights, the estimand remains the risk per observation. With `id`
#'   alone, clusters have equal weight, so a long outage counts no more than a short session. Give
#'   all the observations of a cluster the `time` at which it began.
#'
#' With `missing = "worst"`, missing values count against `"met"` but never toward an alarm. With
#' [under_shift()], an alarm means that the target is missed even under the most favourable shift.
#'
#' @section Adding observations:
#' `update()` accepts the same forms of `x` as `risk_monitor()`. A monitor created from a formula
#' and `data` stores the formula, any `time`, `counts`, `id` and `weights` expressions that refer to
#' columns, and the constants in them, so `update(monitor, new_rows)` is sufficient. A term that
#' calls a user-defined function is not stored, and must be given again. Empty input adds no interim
#' analysis. A batch that has only `NA`, zero counts or zero weights adds one, as it would in a
#' single call.
#'
#' In `update()`, `per_id` cannot change the monitor's estimand. If the pooled estimate falls
#' outside the confidence limits, pass `per_id = "rows"` to confirm that clusters should have equal
#' weight.
#'
#' Pass only new observations; for a counter, pass only the increase since the last scrape. Without
#' `time`, it is an error if a batch duplicates stored observations to a degree that is unlikely by
#' chance, or if a cumulative histogram contains the whole stored histogram. If such a batch really
#' is new, give the index of its interim analysis as `time`. With `time`, the same test applies to
#' pending rows, which later ones add to and never replace, and to an exact retry of any batch. It
#' cannot detect every duplicate, such as one with constant losses or few `counts`. Rows of a time
#' already analysed are always an error, unless `late = "merge"`.
#'
#' A new label starts a new series. Durations are converted to the monitor's unit. [buckets()] may
#' hold a histogram for each `time`, with only that period's counts. A database table is read in one
#' grouped query, except with `id` or `weights`. `update()` never modifies `object`.
#'
#' @section Size:
#' A monitor can be saved with [saveRDS()]. It holds a table row for each analysis and series, the
#' pending observations, and a bounded summary of the others. With `id` it also holds the cluster
#' identifiers. With `id` or `max_lag`, a risk other than the mean needs a summary of each cluster
#' or block, so the size and the time of an update grow with their number.
#'
#' A series' limits, and its estimate of a risk other than the mean, are recomputed once it has
#' gained 64 observations or 0.1% of its size, or 8 in batches that miss the target of a risk other
#' than the mean or a quantile. Until then the earlier ones are repeated.
#'
#' The first `update()` of a monitor from release 0.2.0 replaces its observations by summaries. Its
#' past verdicts and its confidence sequences are kept. Its windows start afresh, with the part of
#' `delta` that it had not spent.
#'
#' @inheritParams riskbound-losses
#' @inheritParams certify
#' @inheritParams risk_bound
#' @param time `NULL`, or a numeric, date or date-time vector that gives the start time of each
#'   case, or a single time for all of them. It is evaluated in `data`. `NULL` treats all of `x` as
#'   one interim analysis, and numbers the analyses from 1.
#' @param object An object of class `risk_monitor`.
#' @param allowed_lateness A number from 0 to 1e18 in the unit of `time` (days for dates, seconds
#'   for date-times), or a duration. Time `t` is analysed once the newest `time` is at least
#'   `t + allowed_lateness`. Until then its observations are pending, and may arrive in any order.
#' @param late `"error"` or `"merge"`: what to do with observations of a time already analysed.
#' @param reset `NULL`, `TRUE` for every series, or a vector with the labels of the groups or models
#'   to restart. It applies before `x` is added, and `x` may be left out.
#' @return An object of class `risk_monitor`; see [riskbound-results] for its methods.
#'   `as.data.frame()` has one row for each interim analysis and series that had started, with the
#'   columns `predictor`, `group`, `risk`, `time`, `n`, `estimate`, `lower`, `upper` and `verdict`.
#'   The object also has these components:
#'
#'   * `$verdict`: the present verdict of each series, in the order of `summary()`.
#'   * `$breaches`: a data frame with one row for each alarm so far, which is `active` until a
#'     reset. The window that raised it runs from `since` to `time`, and `n` and `estimate` refer to
#'     that window. `since` is not an estimate of the change point, which may be earlier or later.
#'   * `$n_pending`: the number of observations that await an interim analysis.
#' @seealso `vignette("monitoring")` for an example, and `vignette("decisions")` for the proof,
#'   which is this package's own and has not been peer reviewed.
#' @eval format_references("waudby_smith_ramdas")
#' @examples
#' # The error rate increases from 2% to 15% after 30 days. The target is 5%.
#' set.seed(1)
#' cases <- data.frame(day = as.Date("2025-01-01") + rep(0:39, each = 100))
#' cases$wrong <- runif(4000) < rep(c(0.02, 0.15), c(3000, 1000))
#' january <- cases$day < "2025-01-31"
#'
#' monitor <- risk_monitor(wrong ~ 1, expected_loss(), 0.05, data = cases[january, ], time = day)
#' monitor$verdict
#' monitor <- update(monitor, cases[!january, ])
#' monitor
#' plot(monitor)
#'
#' # After a repair, the monitor starts again and keeps the past alarm.
#' update(monitor, reset = TRUE)$breaches
#' @concept sequential testing
#' @concept anytime-valid
#' @concept anytime valid
#' @concept confidence sequence
#' @concept e-process
#' @concept interim analysis
#' @concept drift detection
#' @concept model monitoring
#' @concept false alarm
#' @export
risk_monitor <- function(x, risk, target, ..., data = NULL, time = NULL, allowed_lateness = 0,
                         delta = 0.05, support = NULL, better = "lower", missing = "error",
                         group = NULL, counts = NULL, id = NULL, per_id = NULL, weights = NULL,
                         max_weight = NULL, max_lag = NULL) {
  call <- environment()
  check_formula_first(x, risk, ...)
  if ("mix" %in% ...names()) {
    abort_mix_combination("risk_monitor()", call)
  }
  check_no_dots(...)
  risks <- as_risks(risk, call)
  analysis <- new_analysis_spec(risks, anytime(), delta, call, sides = 2L)
  input <- new_input_spec(
    x, rlang::enquos(group = group, counts = counts, id = id, weights = weights, time = time),
    substitute(list(x = x, data = data, support = support, max_weight = max_weight)),
    parent.frame(), call, data, support, better, missing, per_id, max_weight,
    max_lag = max_lag
  )
  input <- collect_bucket_table(input, call)
  # A database table is binned at the targets, and has no durations.
  if (is_database_input(input)) {
    analysis <- modify_spec(analysis, targets = check_targets(target, risks, NULL, call))
  }
  first <- read_first_rowset(input, analysis, call)
  scale <- first$observations$scale
  analysis <- modify_spec(analysis, targets = check_targets(target, risks, scale$unit, call))
  allowed_lateness <- check_allowed_lateness(allowed_lateness, first$timing, call)
  template <- new_input_template(input, scale, allowed_lateness, call)
  extend_monitor(new_monitor(first, input, analysis, template, call), first, input, "error", call)
}

#' @rdname risk_monitor
#' @importFrom stats update
#' @export
update.risk_monitor <- function(object, x, ..., data = NULL, time = NULL, group = NULL,
                                counts = NULL, id = NULL, per_id = NULL, weights = NULL,
                                late = "error", reset = NULL) {
  call <- environment()
  check_no_monitor_settings(...names(), call)
  check_no_dots(...)
  check_choice(late, "late", c("error", "merge"), call)
  monitor <- restart_monitor(migrate_monitor(upgrade_result(object), call), reset, call)
  if (!is.null(per_id)) {
    monitor <- confirm_per_id(monitor, per_id, call)
  }
  if (missing(x) && !is.null(data)) {
    x <- data
    data <- NULL
  } else if (missing(x) && !missing(reset)) {
    return(monitor)
  }
  settings <- monitor$template$settings
  input <- new_input_spec(
    x, rlang::enquos(group = group, counts = counts, id = id, weights = weights, time = time), NULL,
    NULL, call, data, settings$support, settings$better, settings$missing, settings$per_id,
    settings$max_weight,
    is_update = TRUE
  )
  if (!inherits(data %||% x, "tbl_lazy") && is_empty_batch(input, call)) {
    return(monitor)
  }
  input <- apply_input_template(input, monitor$template, names(match.call()), parent.frame(), call)
  input <- collect_bucket_table(input, call)
  read <- read_next_rowset(monitor, input, call)
  if (is.null(read)) {
    return(monitor)
  }
  extend_monitor(monitor, read, input, late, call)
}

# Aborts if `names`, those of the `...` of update(), include an argument of risk_monitor().
check_no_monitor_settings <- function(names, call) {
  settings <- intersect(names, names(formals(risk_monitor)))
  if (length(settings) > 0) {
    abort_input(c(
      "{.arg {settings}} {?is/are} fixed when a monitor is created, and kept by {.fn update}.",
      i = "For another value, call {.fn risk_monitor} again. Choose it without looking at the
           observations that the new monitor will analyse."
    ), call)
  }
}

# `per_id` must be the monitor's own, and confirms that its clusters have equal weight.
confirm_per_id <- function(monitor, per_id, call) {
  stored <- monitor$template$settings$per_id %||% "rows"
  if (!is.function(stored)) {
    monitor$template$settings$per_id <- check_choice(per_id, "per_id", stored, call)
  } else if (!identical(per_id, stored, ignore.environment = TRUE)) {
    abort_input("{.arg per_id} must be the monitor's own function, or be left out.", call)
  }
  monitor$samples$design$is_default_weighting <- NULL
  monitor
}
