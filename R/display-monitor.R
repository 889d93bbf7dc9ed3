# Formats a monitor as text: its latest interim analysis, and its active alarms.

# The monitor `x` with `table` and `notes` reduced to the present state of each series, and with the
# columns `n_missing` and `target` added. That is its latest interim analysis, unless it has had no
# observations since it started or restarted.
slice_latest_analysis <- function(x) {
  samples <- x$samples
  series_count <- length(x$verdict)
  indices <- nrow(x$table) - series_count + seq_len(series_count)
  is_empty <- rep(!has_observations(samples), each = length(x$analysis$risks))
  rows <- vctrs::vec_slice(x$table, replace(indices, indices < 1, NA))
  rows[series_keys] <- list_series_labels(samples, x$analysis)
  if (any(is_empty)) {
    rows[is_empty, intersect(c("n", "n_ids", "n_blocks", "n_effective"), names(rows))] <- 0
    rows[is_empty, c("estimate", "lower", "upper")] <- as.list(c(NA, samples$scale$support))
  }
  rows$verdict <- x$verdict
  rows$n_missing <- rep(samples$index$n_missing, each = length(x$analysis$risks))
  rows$target <- rep_len(x$analysis$targets, series_count)
  notes <- x$notes[replace(indices, indices < 1, NA)]
  notes[rows$verdict == "breached" & notes %in% withheld_notes] <- NA
  notes[is_empty] <- paste0(
    "No ", if (is_serial_design(samples$design)) "complete blocks" else "observations",
    " of this series have been analysed",
    ifelse(is.na(match_restarts(x, rows)[is_empty]), ".", " since the reset.")
  )
  x$table <- rows
  x$notes <- notes
  x
}

# For each of the table's `rows`, the index of its sample's latest restart in `x$restarts`, or NA.
match_restarts <- function(x, rows) {
  keys <- c("predictor", "group")
  restarts <- .subset2(x, "restarts") %||% rows[0, keys]
  nrow(restarts) + 1 - vctrs::vec_match(rows[keys], restarts[rev(seq_len(nrow(restarts))), keys])
}

verdict_order <- c("met", "undecided", "breached")

# The rank of each series of `latest`, from best to worst: by verdict, and then by limit.
rank_series <- function(latest) {
  order(order(match(latest$verdict, verdict_order), get_interval_sort_key(latest)))
}

describe_times <- function(x, times) {
  prefix <- if (x$is_numbered) "analysis " else if (!is.object(times)) "time "
  paste0(prefix, format_times(times))
}

describe_time_point <- function(x, times) {
  paste(if (inherits(times, "Date")) "on" else "at", describe_times(x, times))
}

# Whether false alarms on each risk stay controlled under drift and dependence.
are_robust_to_drift <- function(risks) {
  vapply(risks, function(risk) risk$kind %in% c("mean", "quantile"), NA)
}

describe_time_range <- function(x, from, to) {
  ifelse(
    from == to, describe_time_point(x, to),
    paste("from", describe_times(x, from), "to", describe_times(x, to))
  )
}

# A single verdict as it is, or the counts of several, such as "1 breached, 2 met".
format_verdict_counts <- function(verdicts) {
  counts <- table(factor(verdicts, rev(verdict_order)))
  if (length(verdicts) == 1) verdicts else toString(paste(counts, names(counts))[counts > 0])
}

# Lists a claim for each of `rows`: a subject such as "the mean of loss for a in group b", followed
# by the words in `...`.
format_monitor_claims <- function(x, rows, ...) {
  claims <- paste(describe_row_subjects(x, rows), ...)
  omitted_count <- length(claims) - max_listed_claims + 1
  if (omitted_count <= 1) {
    return(format_list(claims))
  }
  paste0(
    toString(utils::head(claims, -omitted_count)), ", and similarly for ",
    format_count(omitted_count), " more series"
  )
}

format_target_claims <- function(x, rows) {
  format_monitor_claims(
    x, rows, "is", get_bound_relation(x$samples$scale), format_monitor_targets(x, rows)
  )
}

format_monitor_targets <- function(x, rows) {
  targets <- x$analysis$targets[match(rows$risk, names(x$analysis$risks))]
  format_values(x, targets, rows$risk, direction = NULL, style = "text")
}

# The maximum number of claims listed in one sentence.
max_listed_claims <- 4

#' @export
get_result_overview.risk_monitor <- function(x) {
  counts <- table(factor(x$verdict, verdict_order))
  new_frame(NextMethod(), looks = length(x$times), as.list(counts))
}

#' @export
format_result_sentence.risk_monitor <- function(x, digits) {
  paste(describe_verdicts(x), collapse = " ")
}

# A paragraph for each verdict that occurs in `x`. `detail` is appended to the one on alarms.
describe_verdicts <- function(x, detail = NULL) {
  latest <- slice_latest_analysis(x)
  rows <- latest$table
  scale <- x$samples$scale
  prefix <- sub("^With", "with", format_claim_prefix(x))
  alarms <- get_active_alarms(x)
  is_pooled <- !are_robust_to_drift(x$analysis$risks)[alarms$risk]
  is_single_batch <- alarms$since == alarms$time
  met <- vctrs::vec_slice(rows, rows$verdict == "met")
  # What is undecided is the true risk, and not its value for every choice of the missing values.
  population <- describe_population(replace(
    x$samples, "missing", if (x$samples$missing == "drop") "drop" else "error"
  ))
  describe_undecided <- function(is_selected, ...) {
    if (any(is_selected)) {
      claims <- format_target_claims(x, vctrs::vec_slice(rows, is_selected))
      paste0("Undecided: ", ..., if (nzchar(population)) ",", " ", population, claims, ".")
    }
  }
  c(
    if (nrow(alarms) > 0) {
      paste0("Breached: ", prefix, format_monitor_claims(
        x, alarms, "was", choose_by_direction(scale, "above", "below"), "its target of",
        format_monitor_targets(x, alarms),
        paste0(
          ifelse(is_pooled, "for the observations ", ifelse(is_single_batch, "", "at some point ")),
          describe_time_range(x, alarms$since, alarms$time)
        )
      ), ".", detail)
    },
    describe_undecided(
      latest$notes %in% withheld_notes[["warning"]],
      "there is no alarm, but recent observations point against the claim that"
    ),
    if (nrow(met) > 0) {
      paste0(
        "Met so far: ", prefix, format_target_claims(x, met),
        ", unless the distribution has changed. A recent deterioration may still be undetected."
      )
    },
    describe_undecided(
      latest$notes %in% withheld_notes[["unobserved"]],
      "the latest interim analysis has no observations to show whether it is still true that"
    ),
    describe_undecided(
      rows$verdict == "undecided" & !latest$notes %in% withheld_notes,
      "at ", format_confidence(x$analysis$delta), ", the data neither establish nor rule out that"
    ),
    unname(describe_impossible_alarms(x))
  )
}

# For each risk on which no data can raise an alarm, a sentence with the reason, by name.
describe_impossible_alarms <- function(x) {
  scale <- x$samples$scale
  risks <- x$analysis$risks
  needs_minimum <- vapply(risks, function(risk) get_tail_levels(risk, "lower")[[2]] == 1, NA)
  is_unbounded <- needs_minimum & get_loss_support(scale)[[1]] == -Inf
  is_always_met <- are_trivial_targets(scale, x$analysis$targets)
  reasons <- ifelse(
    is_always_met, "every possible value meets its `target`",
    paste("`support` has no finite", choose_by_direction(scale, "minimum", "maximum"))
  )
  sentences <- paste0("No alarm is possible on the ", describe_risks(x), ": ", reasons, ".")
  rlang::set_names(sentences, names(risks))[is_unbounded | is_always_met]
}

#' @export
build_result_report.risk_monitor <- function(x, digits, n) {
  latest <- slice_latest_analysis(x)
  times <- x$times
  alarms <- get_active_alarms(x)
  format_columns <- function(rows) {
    alarm_index <- vctrs::vec_match(rows[series_keys], alarms[series_keys])
    c(format_intervals(x, rows, digits), list(
      target = format_values(x, rows$target, rows$risk, direction = NULL), verdict = rows$verdict,
      window_start = if (!all(is.na(alarm_index))) {
        ifelse(is.na(alarm_index), "", format_times(alarms$since)[alarm_index])
      }
    ))
  }
  report <- build_sample_report(
    latest, paste0(
      "Monitor of ", get_value_name(x$samples$scale), " after ",
      format_count(length(times)), " interim ", if (length(times) == 1) "analysis" else "analyses",
      if (!x$is_numbered && length(times) > 0) {
        paste(", the last", describe_time_point(x, max(times)))
      },
      ": ", format_verdict_counts(x$verdict)
    ),
    rank_series(latest), format_columns,
    digits, n, describe_pending(x), describe_restarts(x), explain_monitor_table(x),
    lead = describe_verdicts(x, describe_alarms(x, digits)),
    assumptions = describe_monitor_assumptions(x)
  )
  c(report, list(hints = c(suggest_coarser_time(latest), suggest_clustering(x$samples))))
}

# Sentences on the window that raised each alarm. Used only if `x` has an active alarm.
describe_alarms <- function(x, digits) {
  alarms <- get_active_alarms(x)
  if (nrow(alarms) > 1) {
    return(paste(
      " Each alarm was raised at the end of its window, and stays raised until a reset.",
      "$breaches has the windows, with descriptive estimates."
    ))
  }
  paste0(
    " The alarm was raised at the end of that window (",
    pluralise_count(alarms$n, "observation"), "; descriptive estimate ",
    format_values(x, alarms$estimate, alarms$risk, digits, style = "text"),
    if (x$samples$missing == "worst") " if any missing values are the worst",
    "), and stays raised until a reset."
  )
}

describe_pending <- function(x) {
  count <- .subset2(x, "n_pending") %||% 0
  if (count > 0) {
    paste0(
      "Pending, and not yet in any limit or alarm: ", pluralise_count(count, "observation"), "."
    )
  }
}

describe_restarts <- function(x) {
  restarts <- .subset2(x, "restarts")
  if (is.null(restarts)) {
    return(NULL)
  }
  restarts <- vctrs::vec_slice(restarts, unique(match_restarts(x, restarts)))
  excluded_count <- .subset2(x, "n_excluded")
  cleared_count <- sum(!x$breaches$active)
  paste0(
    "Reset", format_list(
      paste0(describe_sample(x$samples, restarts), " after ", describe_times(x, restarts$time)),
      max_listed_claims
    ),
    ". A series excludes the cases that began before its reset, even those that were pending",
    if (!is.null(excluded_count)) paste0(" (", format_count(excluded_count), " so far)"), ".",
    if (cleared_count > 0) {
      paste0(" $breaches keeps ", pluralise_count(cleared_count, "cleared alarm"), ".")
    }
  )
}

explain_monitor_table <- function(x) {
  alarms <- get_active_alarms(x)
  rows <- slice_latest_analysis(x)$table
  is_whole_history <- alarms$n == rows$n[vctrs::vec_match(alarms[series_keys], rows[series_keys])]
  paste0(
    "The table's estimates and ", if (length(x$verdict) > 1) "simultaneous ",
    "anytime-valid confidence intervals pool all observations so far",
    if (!is.null(.subset2(x, "restarts"))) ", or since a reset",
    "; after a change they do not describe the latest.",
    if (is_serial_design(x$samples$design)) {
      paste0(
        " They use only complete blocks of ",
        pluralise_count(get_fixed_block_length(x$samples$design$max_lag), "observation"),
        ", and not the gaps between them."
      )
    },
    if (!all(is_whole_history)) {
      paste0(
        " They are not the basis of an alarm",
        if (any(is_whole_history)) " from a shorter window",
        ", and an interval may contain the target."
      )
    },
    if (is_shifted(x)) {
      " An alarm needs even the best shift to miss the target, so it may stay undecided."
    }
  )
}

describe_monitor_assumptions <- function(x) {
  risks <- x$analysis$risks
  is_robust <- are_robust_to_drift(risks)
  describe_scope <- function(mask) {
    if (!all(mask)) paste0(" on ", format_list(dQuote(get_risk_labels(x)[mask], FALSE), 4))
  }
  is_serial <- is_serial_design(x$samples$design)
  unit <- if (is_serial) "block" else describe_design(x$samples$design)$unit
  iid_clause <- paste("independent", if (is_serial) "blocks" else "draws", "from one distribution.")
  merged_count <- .subset2(x, "n_merged")
  # Release 0.2.0 started its windows at batch boundaries, and stored every observation.
  migration_time <- if (nrow(x$samples$records) > 0) max(x$times) else .subset2(x, "migration_time")
  assumptions <- describe_assumption(x$samples, c(
    "each case is dated by when it began, not by when its outcome arrived",
    if (!is.null(merged_count)) {
      paste0(
        "lateness is independent of the loss (", pluralise_count(merged_count, "late observation"),
        " merged into the limits)"
      )
    },
    if (!is.null(.subset2(x, "restarts"))) "each reset was decided before any later loss was seen",
    if (!is.null(migration_time)) {
      paste(
        "the batch boundaries up to", paste0(describe_times(x, migration_time), ","),
        "which an earlier release analysed, did not depend on the outcomes"
      )
    }
  ))
  c(assumptions, paste(collapse = " ", c(
    paste0("The intervals and the verdict \"met\" need ", iid_clause),
    if (any(is_robust)) {
      paste0(
        "False alarms", describe_scope(is_robust), " stay controlled even under drift or ",
        "dependence, if each ", unit, "'s distribution, given the earlier ones, meets the target."
      )
    },
    if (!all(is_robust)) {
      paste0(
        "False alarms", describe_scope(!is_robust),
        " are controlled only for ", iid_clause
      )
    }
  )))
}

# A hint if "met" is withheld because the average interim analysis has fewer observations than there
# are samples, as with raw timestamps. `latest` is from slice_latest_analysis().
suggest_coarser_time <- function(latest) {
  sizes <- latest$samples$index$n
  if (withheld_notes[["unobserved"]] %in% latest$notes && mean(sizes) < length(latest$times)) {
    paste("Each distinct `time` is an interim analysis, so most lack a series.", coarser_time_hint)
  }
}

# A hint on declaring clusters, or NULL if `samples` has ids or blocks. It includes `weights`,
# because `id` alone would change the estimand to one in which each cluster counts equally.
suggest_clustering <- function(samples) {
  if (has_ids(samples) || is_serial_design(samples$design)) {
    return(NULL)
  }
  paste(
    "If failures come in bursts,", if (samples$scale$histogram) "replace the buckets by rows and",
    "treat each session or hour as a cluster: for example,",
    if (has_weights(samples)) {
      paste(
        "`id = session, max_weight = 500` with the same `weights`, if no session's total weight",
        "can exceed 500."
      )
    } else {
      paste(
        "`id = session, weights = 1, max_weight = 500` if no session can have more than 500",
        "observations. The weights keep the risk per observation, not per session."
      )
    }
  )
}
