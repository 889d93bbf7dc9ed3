# Converts a saved result to the current format. Every function that reads a result calls it first.

upgrade_result <- function(x) {
  version <- .subset2(x, "format_version")
  if (identical(version, format_version)) {
    x
  } else if (identical(version, 2L)) {
    upgrade_format_2(unclass(x), class(x)[[1]])
  } else if (identical(version, 1L)) {
    upgrade_format_1(unclass(x), class(x)[[1]])
  } else {
    abort_unsupported_format()
  }
}

abort_unsupported_format <- function() {
  abort_input(c(
    "This version of riskbound cannot read the format of this result.",
    i = "It may come from a later release: update the package."
  ), NULL)
}

# `...` are pairs `new = "old"`. Fields that `x` lacks are skipped.
rename_fields <- function(x, ...) {
  old_names <- c(...)
  index <- match(names(x), old_names)
  names(x)[!is.na(index)] <- names(old_names)[index[!is.na(index)]]
  x
}

# Format 2 has the same values under other names, and a monitor's state among its other fields.
upgrade_format_2 <- function(old, class) {
  x <- rename_fields(old,
    analysis = "question", least_conservative = "boldest", event_index = "event_place",
    template = "recipe", batch_estimates = "own_estimates"
  )
  if (class != "inverted_statistic") {
    fields <- rename_fields(x$analysis, alpha = "share")
    x$analysis <- rlang::exec(
      modify_spec, new_analysis_spec(NULL, NULL, fields$delta, NULL), !!!fields
    )
    x$samples <- upgrade_format_2_samples(x$samples)
  }
  # A certificate's `bound` is computed on demand, and must invert the test that made its decision.
  if (class == "risk_certificate" && !is.null(x$samples$design$stratum_sizes)) {
    x$samples$design$saved_constructions <- list(
      mean = if (sum_labels[["bonferroni"]] %in% x$methods) "bonferroni" else "betting",
      quantile = "betting", cvar = "betting", interval = "betting"
    )
  }
  if (class == "threshold_rule") {
    x$outcome <- rename_fields(
      x$outcome, input_size = "given", required_size = "needed", is_unreachable = "stranded"
    )
    x["tests"] <- list(NULL)
  }
  if (class == "risk_monitor") {
    batch_sizes <- rename_fields(x$history$tallies,
      record_count = "entries", weight_sum = "mass", squared_weight_sum = "squares"
    )
    x[c("times", "is_numbered")] <- x$history[c("times", "numbered")]
    x$n_pending <- 0
    x$state <- list(
      kind = "history", batch_sizes = batch_sizes, ids = x$history$ids, alarms = x$proofs
    )
  }
  rlang::exec(new_result, class, !!!x[setdiff(names(x), c("history", "proofs", "format_version"))])
}

upgrade_format_2_samples <- function(old) {
  design <- rename_fields(
    old$design, stratum_weights = "shares", stratum_sizes = "sizes", empty_strata = "unseen"
  )
  class(design) <- c(class(design)[[1]], "riskbound_design")
  as_samples(
    rename_fields(old$index, record_count = "entries", effective_size = "effective"),
    rename_fields(
      old$rows, upper_endpoint = "worst", lower_endpoint = "best", bin_mean = "typical"
    ),
    old$scale, design, old$missing
  )
}
