# Formats the guarantee of a threshold rule `x` as sentences.

# Returns `x` with a binary scale if its loss is named. Such a loss is a proportion by definition,
# so its mean is displayed as a percentage, and its support is not an assumption.
mark_proportions <- function(x) {
  if (x$loss[[1]] != "loss") x$samples$scale$is_binary <- TRUE
  x
}

# Formats the bound of each row of `outcome`, which is the target if there is one.
format_rule_bound <- function(x, outcome, digits) {
  x <- mark_proportions(x)
  if (is.null(x$target)) {
    format_bounds(x, outcome$bound, 1, digits, style = "text")
  } else {
    format_values(x, unname(x$target[outcome$loss]), 1, digits, NULL, style = "text")
  }
}

# Formats an estimated `proportion` as a percentage, never rounding up to "100%".
format_proportion <- function(proportion) {
  percent <- 100 * proportion
  text <- ifelse(percent > 99.9, format_number(percent, 3, -1), format_number(percent, 3))
  ifelse(is.na(percent), "NA", paste0(text, "%"))
}

# Returns a clause such as "recall is at least 95%". `rows` has a row of `outcome` for each loss.
format_rule_claim <- function(x, rows, digits, shows_estimates = FALSE) {
  bounds <- format_rule_bound(x, rows, digits)
  estimates <- rows$estimate
  claims <- if (x$kind == "flags" && is_mean_rule(x)) {
    estimates <- 1 - estimates
    percents <- pmax(0, round(100 - as.double(gsub("[%,]", "", bounds)), 11))
    measures <- binary_loss_terms[x$loss, "measure"]
    paste0(measures, " is at least ", vapply(percents, format_number, "", 8, -1), "%")
  } else {
    risks <- vapply(x$loss, describe_rule_risk, "", x = x)
    paste(risks, "is", get_bound_relation(x$samples$scale), bounds)
  }
  if (shows_estimates) {
    estimate_rows <- new_frame(estimate = estimates, risk = 1)
    text <- describe_estimates(mark_proportions(x), estimate_rows, digits)
    if (has_imputed_values(x)) text <- sub("(estimate", "(worst-case estimate", text, fixed = TRUE)
    claims <- paste0(claims, text)
  }
  format_list(claims)
}

# Returns the end of a claim, with the threshold in `row` of `outcome`, and a sentence on its
# selection rate or mean set size in the calibration data.
describe_threshold <- function(x, row) {
  name <- .subset2(x, "score_name") %||% get_score_noun(x)
  # A bare "confidence" would be confused with the confidence level that starts the sentence.
  name <- sub("^confidence$", "confidence score", name)
  condition <- paste(name, "above", format_exactly(row$threshold))
  sample_text <- paste0(
    "the ", pluralise_count(row$input_size, get_observation_noun(x)),
    if (has_weights(x$samples)) ", by weight"
  )
  if (x$kind == "sets") {
    return(paste0(
      " when each prediction set holds the classes with ", condition, ". The mean set size is ",
      "estimated as ", format_number(row$size, 3), " from ", sample_text
    ))
  }
  paste0(
    " when cases with ", condition, " are ", get_size_label(x), ". This threshold ",
    if (x$kind == "flags") "flags " else "answers ", format_proportion(row$size), " of ",
    sample_text
  )
}

get_size_label <- function(x) {
  if (x$kind == "flags") "flagged" else get_size_column(x$kind)
}

# Returns the guarantee of a rule with groups. Without a target each group has its own bound, and
# the maximum holds for all.
describe_grouped_rule <- function(x, digits) {
  chosen <- filter_outcome(x, x$outcome$chosen)
  unchosen <- filter_outcome(x, !x$outcome$chosen)
  worst <- x$outcome$group == chosen$group[[which.max(chosen$bound)]]
  claim <- format_rule_claim(x, x$outcome[worst, ], digits)
  group_suffixes <- if (nrow(chosen) > 1) paste(" for", chosen$group)
  thresholds <- paste0(format_exactly(chosen$threshold), group_suffixes)
  paste0(
    format_claim_prefix(x, describe_rule_population(x)), claim,
    get_group_preposition(x), " ", if (nrow(chosen) > 1) "each of ",
    if (nrow(unchosen) == 0 && nrow(chosen) > 1) {
      paste("the", format_count(nrow(chosen)), get_group_noun(x, 2))
    } else {
      format_group_list(x, chosen$group)
    },
    ", at its own threshold: ", format_list(thresholds, 6), ".",
    if (nrow(unchosen) > 0) {
      paste0(" There is no threshold for ", format_group_list(x, unchosen$group), ".")
    }
  )
}

#' @export
format_result_sentence.threshold_rule <- function(x, digits) {
  paste(c(describe_rule_outcome(x, digits), describe_reversal(x)), collapse = " ")
}

describe_rule_outcome <- function(x, digits) {
  outcome <- x$outcome
  is_grouped <- !is.null(names(x$threshold))
  if (any(outcome$chosen) && is_grouped) {
    describe_grouped_rule(x, digits)
  } else if (any(outcome$chosen)) {
    claim <- format_rule_claim(x, outcome, digits, shows_estimates = TRUE)
    prefix <- format_claim_prefix(x, describe_rule_population(x))
    paste0(prefix, claim, describe_threshold(x, outcome[1, ]), ".")
  } else if (is.null(x$target)) {
    paste0("No threshold has an informative bound on ", describe_rule_risk(x, x$loss), ".")
  } else {
    paste0(
      "No threshold is certified: the data do not show, with ", format_confidence(x$analysis$delta),
      ", that ", describe_rule_population(x),
      format_rule_claim(x, outcome[seq_along(x$loss), ], digits), " at any ",
      if (length(x$loss) > 1) "one ", "threshold",
      if (is_grouped) paste(get_group_preposition(x), "any", get_group_noun(x)),
      ". This does not show that the target is missed."
    )
  }
}
