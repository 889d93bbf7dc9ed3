# Report sentences on ties, reversed scores and the unbounded error rate of a threshold rule. Rules
# saved by earlier releases lack these columns of `outcome`, and get no such sentences.

describe_ties <- function(x) {
  moved <- filter_outcome(x, !is.na(x$outcome[["skipped"]]))
  tied <- filter_outcome(x, x$outcome[["tie_count"]] > 0)
  c(
    if (nrow(moved) > 0) {
      paste0(
        "Skipped ", format_list(format_exactly(unique(moved$skipped)), 6),
        describe_outcome_groups(x, moved), ", which some scores equal in single precision. At the ",
        "selected threshold, `>` and `>=` agree on these observations, in either precision."
      )
    },
    if (nrow(tied) > 0) {
      paste0(
        "The threshold is tied, in single precision, with ",
        pluralise_count(sum(tied$tie_count), "score"),
        describe_outcome_groups(x, tied), ", and no untied one nearby qualifies. The guarantee ",
        "holds for `score > threshold` on scores of the same precision as these, as in predict(), ",
        "and may fail for `>=`."
      )
    }
  )
}

suggest_untied_grid <- function(x) {
  if (any(x$outcome[["tie_count"]] > 0)) {
    paste(
      "To avoid ties, fix `thresholds` between the possible scores in advance, such as `0:9 + 0.5`",
      "for the integers 0 to 10."
    )
  }
}

describe_reversal <- function(x) {
  reversed <- filter_outcome(x, x$outcome[["is_reversed"]])
  if (nrow(reversed) > 0 && x$kind == "answers") {
    paste0(
      "The confidence scores appear reversed", describe_outcome_groups(x, reversed),
      ": they are lower for the better answers. Check that `loss` agrees with `better`; if so, ",
      "use `1 - confidence`, or `-confidence` if it is not a probability."
    )
  } else if (nrow(reversed) > 0) {
    paste0(
      "The scores appear reversed", describe_outcome_groups(x, reversed), ": they are lower for ",
      if (x$kind == "flags") "events than for non-events" else "true labels than for false ones",
      ". Check ", if (x$kind == "flags" && !x$by_class) "`event`" else "the column names",
      "; otherwise use `1 - scores`, or `-scores` if they are not probabilities."
    )
  }
}

# A binary loss is minimised by flagging every row or none, so this sentence reports the estimate of
# the opposite error rate.
describe_other_error_rate <- function(x) {
  bounds_false_negatives <- any(x$loss %in% c("false negative", "false omission", "miscoverage"))
  bounds_false_positives <- any(x$loss %in% c("false positive", "false discovery"))
  other <- if (bounds_false_negatives) "false positive" else "false negative"
  column <- paste0(sub(" ", "_", other), "_rate")
  rows <- filter_outcome(x, x$outcome$chosen & !is.na(x$outcome[[column]]))
  if (bounds_false_negatives == bounds_false_positives || nrow(rows) == 0) {
    return(NULL)
  }
  rates <- paste0(
    format_proportion(rows[[column]]), " (", binary_loss_terms[other, "measure"], " ",
    format_proportion(1 - rows[[column]]), ")",
    if (!is.null(names(x$threshold))) paste(" for", rows$group)
  )
  paste0(
    "The ", other, " rate is not controlled. Its estimate",
    if (has_imputed_values(x)) " from the labelled observations",
    if (has_ids(x$samples)) ", pooled over clusters",
    if (has_weights(x$samples)) ", by weight",
    if (has_ids(x$samples) || has_weights(x$samples)) ",", " is ", format_list(rates, 6), "."
  )
}
