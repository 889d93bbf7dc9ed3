# Report sentences on the groups of a threshold rule `x` that have no threshold.

# Returns sentences on why a group has no threshold, and what would certify its closest one. `rows`
# are the group's rows of `outcome`.
explain_uncertified_group <- function(x, rows) {
  group_text <- describe_outcome_groups(x, rows)
  if (rows$input_size[[1]] == 0) {
    return(paste0(
      "There are no ", get_observation_noun(x), "s", group_text, ". ",
      suggest_empty_label_fix(x$analysis)
    ))
  }
  if (!all(is.na(rows$note)) || is.null(x$target) || is.null(x$procedures)) {
    return(unique(rows$note[!is.na(rows$note)]))
  }
  is_empty <- (rows$n_effective %||% rows$n) == 0
  if (any(is_empty)) {
    nouns <- rep_len(get_denominator_names(x) %||% "cases", nrow(rows))[is_empty]
    return(paste0(
      "There are no ", paste(unique(nouns), collapse = " or "),
      if (has_weights(x$samples)) " with a positive weight", group_text,
      " at the closest threshold, so the risk cannot be estimated."
    ))
  }
  paste0(
    "The closest threshold", group_text, " is ", format_exactly(rows$threshold[[1]]), ". ",
    describe_required_sample_size(x, rows)
  )
}

describe_required_sample_size <- function(x, rows) {
  input_size <- rows$input_size[[1]]
  targets <- orient_values(x$samples$scale, x$target[rows$loss])
  meets_target <- all(orient_values(x$samples$scale, rows$estimate) <= targets)
  if (isTRUE(rows$is_unreachable[1])) {
    return(paste(
      "Its estimate meets the target, but the testing sequence stops before it, so a larger sample",
      "may not help. For a new sample, restrict `thresholds` to the range around it."
    ))
  }
  required_size <- max(rows[["required_size"]] %||% estimate_required_sizes(x, rows))
  if (has_weights(x$samples) && meets_target) {
    "Its estimate meets the target, so a larger new sample may certify it."
  } else if (is.na(required_size)) {
    "Even its estimate misses the target, so a larger sample may not help."
  } else if (required_size == Inf) {
    paste(
      "Even if its estimate is the true value, a sample", max_planning_multiple,
      "times as large may not certify it."
    )
  } else if (required_size <= input_size) {
    "A slightly larger new sample might certify it, as might a grid that is narrowed in advance."
  } else {
    rounded_size <- as.double(format_number(required_size, 2, 1))
    paste0(
      "If its estimate is the true value, about ", format_count(rounded_size), " new ",
      get_observation_noun(x), "s would give ", format_percent(planning_power), " power",
      if (nrow(rows) > 1) " for each loss", ", against the ", format_count(input_size), " given",
      if (has_ids(x$samples)) ", if the number of clusters grows in proportion", ". ",
      qualify_required_sample_size(x, rows)
    )
  }
}

# The estimate at a selected threshold is biased. At the best end of the support, the true value
# can only be worse.
qualify_required_sample_size <- function(x, rows) {
  scale <- x$samples$scale
  if (all(orient_values(scale, rows$estimate) <= get_loss_support(scale)[[1]])) {
    "That is a best case: these data selected the threshold, and its true risk cannot be better."
  } else {
    "That may be optimistic, since the threshold was selected on these data."
  }
}
