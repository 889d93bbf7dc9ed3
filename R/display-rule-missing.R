# Phrases on the missing values of a threshold rule `x`.

# Returns the `treatment`, and the `counts` of observations without a score, a label and a loss.
count_rule_missing <- function(x) {
  summary <- .subset2(x, "missing")
  list(
    treatment = summary$treatment %||% x$samples$missing,
    counts = c(
      score = summary$score_count %||% 0, label = summary$label_count %||% 0,
      loss = sum(x$samples$index$n_missing)
    )
  )
}

# Whether the estimates of `x` include imputed labels or losses.
has_imputed_values <- function(x) {
  missing <- count_rule_missing(x)
  missing$treatment == "worst" && any(missing$counts[c("label", "loss")] > 0)
}

# The noun for what `outcome$input_size` counts.
get_observation_noun <- function(x) {
  missing <- count_rule_missing(x)
  is_subset <- missing$treatment == "drop" && any(missing$counts[c("score", "label")] > 0)
  if (is_subset) "retained observation" else "observation"
}

get_score_noun <- function(x) {
  if (x$kind == "answers") "confidence" else "score"
}

# A clause for the start of a claim, or "" if no value is missing.
describe_missing_scope <- function(x) {
  missing <- count_rule_missing(x)
  counts <- missing$counts
  if (missing$treatment == "drop" && sum(counts) > 0) {
    return(paste0("among complete cases only (", format_count(sum(counts)), " dropped), "))
  }
  paste0(
    "", if (counts[["label"]] > 0) "whatever the missing labels may be, ",
    if (counts[["loss"]] > 0) {
      paste0("whatever the ", pluralise_count(counts[["loss"]], "missing value"), " may be, ")
    },
    if (counts[["score"]] > 0) {
      paste0("treating a missing ", get_score_noun(x), " as below the threshold, ")
    }
  )
}

# Sentences on how the missing values were treated, or NULL.
describe_rule_missing <- function(x) {
  missing <- count_rule_missing(x)
  is_present <- missing$counts > 0
  if (!any(is_present)) {
    return(NULL)
  }
  nouns <- c(get_score_noun(x), "label", "value")[is_present]
  subjects <- paste(
    vapply(missing$counts[is_present], pluralise_count, "", "observation"), "with a missing", nouns
  )
  if (missing$treatment == "drop") {
    return(paste0(
      "Dropped: ", format_list(subjects),
      ". The guarantee covers only cases that would be complete."
    ))
  }
  treatments <- c(
    "Treated as below every threshold, as in predict(): ",
    "Counted as the worst case at each threshold, also in n and the estimate: ",
    "Counted as the worst possible value: "
  )
  paste0(treatments[is_present], subjects, ".", collapse = " ")
}
