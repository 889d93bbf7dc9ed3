# Phrases that every report shares.

# The maximum number of table rows whose limits one sentence states.
max_stated_rows <- 3

get_bound_relation <- function(scale) {
  choose_by_direction(scale, "at most", "at least")
}

get_value_name <- function(scale) {
  name <- get_scale_name(scale) %||% choose_by_direction(scale, "loss", "score")
  if (is.null(scale$unit)) name else paste0(name, " (", scale$unit, ")")
}

# A phrase that names what under_shift() reweights. A subpopulation is stated because a shift of the
# whole population can reweight it by more than the ratio.
describe_shift_scope <- function(x) {
  design <- x$samples$design
  is_rule <- inherits(x, "threshold_rule")
  denominators <- if (is_rule) unique(get_denominator_names(x))
  paste0(
    # `per_id` makes each cluster one observation, so a shift reweights whole clusters.
    if (!is.null(design$per_id)) " for each cluster",
    if (!is.null(denominators)) paste(" among", paste(denominators, collapse = " or ")),
    if (is_grouped(x$samples) && !(is_rule && x$by_class)) " within the group"
  )
}

# Whether each of `risks` comes from under_shift().
are_shifted <- function(risks) {
  vapply(risks, function(risk) !is.null(risk$unshifted), NA)
}

is_shifted <- function(x) {
  any(are_shifted(x$analysis$risks))
}

# A phrase for each risk of the result `x`, to follow "the". It starts with the risk's list name, if
# there is one and `use_names`. `of` is the name of the measured variable, or NULL.
describe_risks <- function(x, of = get_scale_name(x$samples$scale), use_names = TRUE) {
  scale <- x$samples$scale
  scope <- describe_shift_scope(x)
  unlist(Map(function(risk, name) {
    # make.unique() adds a suffix to a repeated label.
    is_default <- startsWith(name, risk$label) || name == describe_risk(risk, scale)
    describe_risk(risk, scale, of, scope, if (use_names && !is_default) name)
  }, x$analysis$risks, names(x$analysis$risks)))
}

# The display name of each risk, named by its label: its description, unless the user named it. A
# table also keeps the label if the description is long or ambiguous; a figure has room for it.
get_risk_labels <- function(x, is_table = TRUE) {
  risks <- x$analysis$risks
  descriptions <- describe_risks(x, NULL, use_names = FALSE)
  fits <- nchar(descriptions) <= 40 & !vctrs::vec_duplicate_detect(descriptions) &
    !descriptions %in% names(risks)
  keeps_label <- names(risks) != vapply(risks, `[[`, "", "label") | (is_table & !fits)
  replace(descriptions, TRUE, make.unique(ifelse(keeps_label, names(risks), descriptions)))
}

# Appends the scale's unit, if any, to `text`. `risks` optionally gives the risk label of each
# element, so that dispersion measures get no unit.
append_unit <- function(x, text, risks = NULL) {
  unit <- x$samples$scale$unit
  has_unit <- if (is.null(risks)) TRUE else !are_dispersion(x$analysis$risks[risks])
  if (is.null(unit)) text else replace(text, has_unit, paste(text, unit)[has_unit])
}

# The start of every claim: the confidence level, any anytime validity, and the `population`
# covered.
format_claim_prefix <- function(x, population = describe_population(x$samples)) {
  paste0(
    "With ", format_confidence(x$analysis$delta),
    if (is_anytime(x$analysis$method)) " (anytime-valid)", ", ", population
  )
}

# A phrase on the population that a guarantee covers, given the design and the missing values.
describe_population <- function(samples) {
  missing_count <- sum(samples$index$n_missing)
  missing_clause <- switch(samples$missing,
    error = "",
    drop = paste0(
      "among only the cases that are not missing (", format_count(missing_count), " dropped), "
    ),
    worst = paste0("whatever the ", pluralise_count(missing_count, "missing value"), " may be, ")
  )
  paste0(missing_clause, describe_design_population(samples))
}

# Stratum weights apply after missing values are dropped, and so describe the complete cases.
describe_design_population <- function(samples) {
  description <- describe_design(samples$design)
  (if (samples$missing == "drop") description$reweighted) %||% description$population
}

describe_group_scope <- function(groups) {
  if (length(groups) == 0 || anyNA(groups)) {
    ""
  } else if (length(groups) > 1) {
    paste(" in each of", pluralise_count(length(groups), "group"))
  } else {
    paste(" in group", groups)
  }
}

# A sentence saying that `claim`, such as "true value is at most its bound", holds simultaneously
# for all rows of `x$table`.
format_joint_claim <- function(x, claim, prefix = format_claim_prefix(x)) {
  row_count <- nrow(x$table)
  if (row_count == 1) {
    return(paste0(prefix, "the ", claim, "."))
  }
  quantifier <- if (row_count == 2) "both" else paste("all", format_count(row_count))
  paste0(prefix, "every ", claim, ", simultaneously for ", quantifier, ".")
}

describe_omitted_intervals <- function(count) {
  if (count > 0) paste(", simultaneously with", pluralise_count(count, "more interval"))
}

# A table's title, such as "Simultaneous confidence intervals for loss". `noun` is singular.
format_limits_title <- function(x, noun, subject = get_value_name(x$samples$scale)) {
  limits <- if (nrow(x$table) > 1) paste0("simultaneous ", noun, "s") else noun
  paste0(toupper(substr(limits, 1, 1)), substring(limits, 2), " for ", subject)
}

# For an anytime method, a caution that the cases that finish first are a biased sample; otherwise
# NULL.
describe_unfinished_cases <- function(x) {
  is_monitor <- inherits(x, "risk_monitor")
  if (is_anytime(x$analysis$method) && !(is_monitor && get_allowed_lateness(x) > 0)) {
    paste(
      "If some outcomes are still pending, do not analyse only the finished cases:",
      if (is_monitor) "set allowed_lateness, pass" else "pass",
      if (inherits(x, "threshold_rule")) "the outcomes of unfinished cases" else "unfinished cases",
      "as NA with missing = \"worst\", or include only the cases begun before the first",
      "unfinished one."
    )
  }
}

# Sentences on the direction of under_shift()'s ratio and on its estimate, or NULL. For the estimate
# of a difference, see describe_shifted_differences().
explain_shift <- function(x) {
  if (is_shifted(x)) {
    c(
      "The likelihood ratio is a case's probability after the shift divided by that before it.",
      if (!inherits(x, c("risk_gap", "risk_comparison"))) {
        "A shifted measure is estimated for the worst population within that ratio."
      }
    )
  }
}

# Sentences that define the risks of `x` whose description could be misread, or NULL.
explain_risks <- function(x) {
  sentences <- c(
    unique(unlist(lapply(x$analysis$risks, explain_risk, x$samples$scale))), explain_shift(x)
  )
  if (length(sentences) > 0) paste(sentences, collapse = " ")
}

# A paragraph that defines the risk labels of a table, and names the methods. It may be NULL.
describe_methods <- function(x) {
  phrases <- describe_risks(x, NULL, use_names = FALSE)
  is_defined <- get_risk_labels(x) != phrases
  definitions <- paste(dQuote(names(phrases), FALSE), "is the", phrases)[is_defined]
  sentences <- c(
    if (any(is_defined)) paste0("Here ", format_list(definitions, 6), "."), explain_risks(x),
    format_method_list(x)
  )
  if (length(sentences) > 0) paste(sentences, collapse = " ")
}

# A phrase such as "for each model and group, " if `samples` has several, and otherwise NULL.
describe_sample_scope <- function(samples) {
  counts <- c(length(get_predictor_names(samples)), length(get_group_names(samples)))
  nouns <- c("model", "group")[counts > 1]
  if (length(nouns) > 0) paste0("for each ", format_list(nouns), ", ")
}

# One sentence on what a guarantee assumes about the design, support and buckets, then any on how
# buckets and missing values were counted. `more_clauses` are further assumptions. `scope` names the
# samples within which observations are independent; clusters are independent across samples.
describe_assumption <- function(samples, more_clauses = NULL,
                                scope = describe_sample_scope(samples)) {
  scale <- samples$scale
  design <- describe_design(samples$design)
  clauses <- c(
    paste0(
      design$scope %||% if (!has_ids(samples)) scope, design$assumption[[1]],
      ", not used to fit or tune the model"
    ),
    design$assumption[-1],
    if (any(is.finite(scale$support)) && !isTRUE(scale$is_binary)) {
      paste0("every possible value lies in [", toString(format_exactly(scale$support)), "]")
    },
    if (scale$histogram) "the buckets hold every observation", more_clauses
  )
  missing_text <- pluralise_count(sum(samples$index$n_missing), "missing value")
  c(
    paste0("Assumptions: ", paste(clauses, collapse = "; "), "."), design$more,
    if (scale$histogram) {
      "Each limit uses the bucket edges least favourable to it, and the estimate the worse edges."
    },
    switch(samples$missing,
      worst = paste0(
        "Counted as the worst possible value: ", missing_text, ".",
        if (has_best_case_imputation(samples)) {
          " A limit for which the best possible value is less favourable uses that instead."
        }
      ),
      drop = paste0(
        "Dropped: ", missing_text, ". The guarantee covers only cases that would be observed."
      )
    )
  )
}

has_imputed_records <- function(samples) {
  samples$missing == "worst" || length(samples$design$empty_strata) > 0
}

# A phrase such as "999 observations in 333 clusters" for one `row` of a table.
describe_sample_size <- function(row) {
  paste0(
    pluralise_count(row$n, paste0(if (!is.null(row$n_unlabelled)) "labelled ", "observation")),
    if (isTRUE(are_censuses(row))) " (the whole population)",
    if (!is.null(row$n_ids)) paste(" in", pluralise_count(row$n_ids, "cluster")),
    if (!is.null(row$n_blocks)) {
      paste0(" (", pluralise_count(row$n_blocks, "independent block"), ")")
    },
    if (!is.null(row$n_unlabelled)) paste(" and", format_count(row$n_unlabelled), "unlabelled"),
    if (!is.null(row$n_effective)) paste0(" (effective size ", format_count(row$n_effective), ")")
  )
}

# The paragraphs that replace the table at the console when `x` has one row. `opening` precedes
# the sample size, and `...` are further paragraphs.
describe_single_row <- function(x, digits, opening, ...) {
  c(
    format_result_sentence(x, digits), describe_population_count(x), explain_risks(x), ...,
    paste(collapse = " ", c(
      paste0(opening, " from ", describe_sample_size(x$table), "."), format_method_list(x)
    )),
    .subset2(x, "remark"), describe_assumption(x$samples)
  )
}

# A sentence on the named predictors that have no rows in some group, or at all, with the
# `consequence` for them. NULL if there are none.
describe_incomplete_predictors <- function(samples, consequence) {
  incomplete <- get_predictor_names(samples)[!has_every_group(samples)]
  if (has_predictor_names(samples) && length(incomplete) > 0) {
    cause <- if (is_grouped(samples)) "Lacking a group" else "Without observations"
    paste0(cause, ", so ", consequence, ": ", format_list(incomplete, 5), ".")
  }
}
