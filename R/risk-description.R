# Text descriptions of risk measures.

# Whether `risk` is the mean of logical values.
is_proportion <- function(risk, scale) {
  isTRUE(scale$is_binary) && (risk$unshifted %||% risk)$kind == "mean"
}

# Whether `risk` is a quantile among the best values. Finance writes "1% VaR" for the other tail.
is_best_tail_quantile <- function(risk) {
  risk <- risk$unshifted %||% risk
  risk$kind == "quantile" && risk$from < 0.5
}

# Describes `risk` on the user's scale, where the worst scores are the lowest. `of` names the
# values, and `name` is the user's name for the risk. `scope` completes the clause that states the
# shift of an under_shift() risk.
describe_risk <- function(risk, scale, of = NULL, scope = NULL, name = NULL) {
  variable <- get_scale_name(scale)
  measure <- if (is_proportion(risk, scale) && (is.null(of) || identical(of, variable))) {
    paste("proportion", if (is.null(variable)) "of TRUE values" else dQuote(variable, FALSE))
  } else {
    paste(c(describe_weight(risk$unshifted %||% risk, scale), of), collapse = " of ")
  }
  details <- c(
    if (!is.null(name)) measure,
    if (is_best_tail_quantile(risk)) paste(choose_by_direction(scale, "lower", "upper"), "tail"),
    if (!is.null(risk$ratio)) {
      paste0("under any shift with likelihood ratio at most ", format_exactly(risk$ratio), scope)
    }
  )
  paste0(name %||% measure, if (length(details) > 0) paste0(" (", toString(details), ")"))
}

# Whether `risk` is displayed as a CVaR. A score has no "value at risk", and finance writes
# "5% CVaR" for the worst 5%, so those are described as tail means.
is_named_cvar <- function(risk, scale) {
  risk$kind == "cvar" && risk$from >= 0.5 && !is_score(scale)
}

describe_tail_mean <- function(risk, scale) {
  tail <- choose_by_direction(scale, "highest", "lowest")
  paste("mean of the", tail, format_percent(1 - risk$from))
}

describe_weight <- function(risk, scale) {
  levels <- format_percent(get_level_interval(risk, mirrored = is_score(scale)))
  switch(risk$kind,
    mean = "mean",
    quantile = paste(levels[[1]], "quantile"),
    cvar = if (is_named_cvar(risk, scale)) {
      paste(levels[[1]], "CVaR")
    } else {
      describe_tail_mean(risk, scale)
    },
    interval = paste("mean between the", levels[[1]], "and", levels[[2]], "quantiles"),
    weighted = paste("weighted mean of the", levels[[1]], "to", levels[[2]], "quantiles"),
    gini = "Gini index",
    atkinson = paste0("Atkinson index (epsilon = ", risk$epsilon, ")")
  )
}

# A sentence that defines `risk`, if its description could be misread, and otherwise NULL.
explain_risk <- function(risk, scale) {
  risk <- risk$unshifted %||% risk
  if (is_named_cvar(risk, scale)) {
    paste0(
      "The ", describe_weight(risk, scale), " (expected shortfall) is the ",
      describe_tail_mean(risk, scale), " of values."
    )
  } else if (is_best_tail_quantile(risk)) {
    paste0(
      "The ", describe_weight(risk, scale), " marks off the best ", format_percent(risk$from),
      " of values, not the worst. For the worst ", format_percent(risk$from), ", use ",
      format_call_label("value_at_risk", round(1 - risk$from, 15)), "."
    )
  }
}

#' @export
print.risk_measure <- function(x, ...) {
  scale <- new_scale(NULL)
  description <- paste0("<risk measure> ", x$label, ": for losses, the ", describe_risk(x, scale))
  writeLines(c(description, explain_risk(x, scale)))
  invisible(x)
}
