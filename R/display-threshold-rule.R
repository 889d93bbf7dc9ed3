# A threshold rule's report.

# `threshold`, `bound` and `target` are NA if they have one value for each of several groups or
# losses.
#' @export
get_result_overview.threshold_rule <- function(x) {
  get_scalar <- function(values) if (length(values) == 1) unname(values) else NA_real_
  new_frame(
    threshold = get_scalar(x$threshold), bound = get_scalar(x$bound), target = get_scalar(x$target),
    risk = names(x$analysis$risks), loss = toString(x$loss), n = min(x$outcome$n),
    thresholds = get_grid_size(x), delta = x$analysis$delta, method = toString(unique(x$methods)),
    n_effective = if (has_weights(x$samples)) min(x$outcome$n_effective)
  )
}

#' @export
get_result_table.threshold_rule <- function(x) {
  x$table %||% build_rule_table(x)
}

get_grid_size <- function(x) {
  if (is.null(x$table)) length(x$tests$grid$thresholds) else nrow(x$table) %/% nrow(x$outcome)
}

get_rule_title <- function(x) {
  grid <- pluralise_count(get_grid_size(x), "threshold")
  if (all(is.na(x$threshold))) {
    return(paste0("None selected of ", grid, "; the closest is shown"))
  }
  end <- if (x$least_conservative == "smallest") "Smallest" else "Largest"
  paste0(
    if (is.null(x$target)) "Best bound of " else paste(end, "certified of "), grid,
    if (!all(is.na(x$outcome[["skipped"]]))) ", skipping ties",
    if (!is.null(names(x$threshold))) paste(", for each", get_group_noun(x)),
    if (anyNA(x$threshold)) "; where there is none, the closest is shown"
  )
}

# Returns a paragraph that defines the event and the binary losses, or NULL.
describe_binary_losses <- function(x) {
  if (x$kind != "flags") {
    return(NULL)
  }
  terms <- binary_loss_terms[x$loss, ]
  sentences <- c(
    if (x$by_class) "Each class in turn is the event.",
    if (!is.null(x$event)) paste0("The event is ", dQuote(x$event, FALSE), "."),
    if (is_mean_rule(x)) {
      paste0(
        "The ", x$loss, " rate is the proportion of ", terms$denominator, " that are ",
        terms$failure, "."
      )
    } else {
      paste0(
        "The loss \"", x$loss, "\" is 1 for ", terms$denominator, " that are ", terms$failure,
        ", and 0 for other ", terms$denominator, "."
      )
    }
  )
  paste(sentences, collapse = " ")
}

# Returns a paragraph that names the bound methods and testing procedures.
describe_rule_methods <- function(x) {
  procedures <- unique(procedure_labels[x$procedures])
  paste0(
    describe_methods(x), " The confidence level allows for the search over all thresholds",
    if (length(procedures) > 0) paste0(" (multiple testing by ", format_list(procedures), ")"), "."
  )
}

describe_counts <- function(x) {
  outcome <- x$outcome
  excluded_count <- sum((outcome$input_size - outcome$n)[x$loss[outcome$loss] == "miscoverage"])
  if (x$kind != "sets") {
    paste0(
      "n is the number of ", format_list(get_denominator_names(x)),
      if (length(x$loss) > 1) ", respectively", ". The proportion ", get_size_label(x),
      if (has_weights(x$samples)) " is a weighted" else " is an", " estimate, with no guarantee."
    )
  } else if (x$by_class) {
    "n is the number of cases of the class; set_size is the proportion of all sets that hold it."
  } else if (excluded_count > 0) {
    paste0(
      "Outside the denominator of miscoverage: ", pluralise_count(excluded_count, "observation"),
      " without a true label", if (has_imputed_values(x)) " after imputation", "."
    )
  }
}

describe_weighting <- function(x) {
  nouns <- unique(get_denominator_names(x))
  if (has_ids(x$samples) && !has_weights(x$samples) && !is.null(nouns)) {
    paste0(
      "Clusters have equal weight regardless of size, so the guarantee is not for the pooled ",
      paste(nouns, collapse = " or "), "."
    )
  }
}

describe_rule_shift <- function(x) {
  nouns <- paste(unique(get_denominator_names(x)), collapse = " or ")
  if (is_shifted(x) && nzchar(nouns)) {
    paste0(
      "The likelihood ratio limits the shift among ", nouns, ". If they become rarer, a shift of ",
      "all cases within that ratio can exceed it among them."
    )
  }
}

describe_rule_assumptions <- function(x) {
  samples <- mark_proportions(x)$samples
  samples$missing <- "error"
  scope <- if (length(x$threshold) > 1) paste0("for each ", get_group_noun(x), ", ")
  c(describe_assumption(samples, scope = scope), describe_rule_missing(x))
}

describe_trivial_target <- function(x) {
  scale <- x$samples$scale
  # A named loss is at most 1, even if the support is wider.
  if (x$loss[[1]] != "loss") scale$support <- pmin(scale$support, 1)
  if (!is.null(x$target) && any(are_trivial_targets(scale, x$target))) {
    paste(
      if (length(x$target) > 1) "A" else "The",
      "target is at or beyond the worst possible value, so any losses would meet it."
    )
  }
}

# Returns the indices of at most `max_count` groups, preferring those without a threshold.
select_displayed_groups <- function(x, max_count) {
  sort(utils::head(order(!is.na(x$threshold)), max_count))
}

# Returns the row indices of `x$outcome` for the group indices `groups`.
get_outcome_rows <- function(x, groups) {
  as.vector(outer(seq_along(x$loss), (groups - 1) * length(x$loss), "+"))
}

# The label of each of `losses` in a table, such as "false negative rate (1 - recall)".
get_measure_labels <- function(x, losses) {
  if (x$kind == "flags" && is_mean_rule(x)) {
    return(paste0(losses, " rate (1 - ", binary_loss_terms[losses, "measure"], ")"))
  }
  # A named loss is not a logical variable, whatever its scale.
  if (x$kind != "answers") x$samples$scale$is_binary <- NULL
  label <- unname(get_risk_labels(x))
  if (x$loss[[1]] == "loss") label else rename_mean_miscoverage(x, paste(label, "of", losses))
}

format_rule_table <- function(x, rows, digits) {
  bounds <- format_rule_bound(x, rows, digits)
  shows_decision <- !is.null(x$target) && anyNA(x$threshold)
  is_set_size <- x$kind == "sets" && !x$by_class
  sizes <- if (is_set_size) format_number(rows$size, 3) else format_proportion(rows$size)
  new_frame(
    group = if (!is.null(names(x$threshold))) rows$group,
    threshold = format_exactly(replace(rows$threshold, rows$n == 0, NA)),
    rlang::set_names(list(sizes), get_size_label(x)),
    risk = get_measure_labels(x, x$loss[rows$loss]),
    n = format_count(rows$n), ids = if (has_ids(x$samples)) format_count(rows$n_ids),
    effective = if (has_weights(x$samples)) format_count(rows$n_effective),
    estimate = format_values(mark_proportions(x), rows$estimate, 1, digits, style = "text"),
    bound = if (is.null(x$target)) bounds,
    certified_target = if (!is.null(x$target) && !shows_decision) bounds,
    target = if (shows_decision) bounds,
    certified = if (shows_decision) ifelse(rows$chosen, "yes", "no")
  )
}

#' @export
build_result_report.threshold_rule <- function(x, digits, n) {
  groups <- select_displayed_groups(x, max(1, floor(n / length(x$loss))))
  explanations <- lapply(groups[is.na(x$threshold[groups])], function(group) {
    explain_uncertified_group(x, x$outcome[get_outcome_rows(x, group), ])
  })
  is_truncated <- length(groups) < length(x$threshold)
  report <- new_report(
    get_rule_title(x), format_rule_table(x, x$outcome[get_outcome_rows(x, groups), ], digits),
    if (is_truncated) {
      paste0(
        "Showing ", length(groups), " of ", format_count(length(x$threshold)), " ",
        get_group_noun(x, 2), "."
      )
    },
    unique(unlist(explanations)), describe_trivial_target(x), describe_ties(x),
    describe_binary_losses(x), describe_other_error_rate(x), x$matching, describe_counts(x),
    describe_weighting(x), describe_rule_shift(x), describe_rule_methods(x),
    describe_rule_assumptions(x),
    lead = format_result_sentence(x, digits)
  )
  report$hints <- c(if (is_truncated) "$threshold has every threshold.", suggest_untied_grid(x))
  report
}
