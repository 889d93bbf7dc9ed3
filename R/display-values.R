# Formats the estimates, limits and targets of a result `x` for reading. `risks` has the label of
# each value's risk.

# Whether each value is a proportion of logical data, and so is displayed as a percentage.
are_proportions <- function(x, risks) {
  vapply(x$analysis$risks, is_proportion, NA, x$samples$scale)[risks]
}

# `direction` is as for format_number(), or NULL to format the values exactly. `style` is "cell"
# for a table, whose title has any unit, or "text" for a sentence. A difference of proportions is in
# percentage points. `targets` are NULL, or the targets or margins that `values` are compared with.
format_values <- function(x, values, risks, digits, direction = 0, style = "cell",
                          is_difference = FALSE, targets = NULL) {
  is_percentage <- rep_len(are_proportions(x, risks), length(values)) & is.finite(values)
  text <- if (is.null(direction)) {
    format_exactly(values)
  } else {
    # A proportion near 1 gets a digit for each further leading 9, so it does not round to 100%.
    is_near_one <- is_percentage & values > 0.999 & values < 1
    extra_digits <- replace(numeric(length(values)), is_near_one, -log10(1 - values[is_near_one]))
    digits <- pmin(15, digits + pmax(0, floor(extra_digits) - 2))
    format_beside_targets(values, digits, direction, targets)
  }
  text[is_percentage] <- sprintf("%.15g", 100 * as.double(text[is_percentage]))
  text <- format_readably(text)
  suffix <- if (!is_difference) "%" else if (style == "cell") " pp" else " percentage points"
  text[is_percentage] <- sub("^(-?1 percentage point)s", "\\1", paste0(text[is_percentage], suffix))
  if (style == "text") append_unit(x, text, risks) else text
}

# Formats one-sided bounds, rounded outward. `...` is passed to format_values().
format_bounds <- function(x, bounds, risks, digits, ...) {
  format_values(x, bounds, risks, digits, orient_values(x$samples$scale, 1), ...)
}

# The target or margin that the limits of each of `rows` are compared with, or NULL.
get_row_targets <- function(x, rows) {
  if (inherits(x, "risk_comparison")) get_row_margins(x, rows) else rows[["target"]]
}

# The `lower` and `upper` limits of `rows`, rounded outward. `...` is passed to format_values().
format_intervals <- function(x, rows, digits, ...) {
  targets <- get_row_targets(x, rows)
  list(
    lower = format_values(x, rows$lower, rows$risk, digits, -1, ..., targets = targets),
    upper = format_values(x, rows$upper, rows$risk, digits, 1, ..., targets = targets)
  )
}

# A phrase such as "between 1 and 2 secs" for each of `rows`. An infinite limit is left out.
describe_intervals <- function(x, rows, digits, is_difference = FALSE) {
  limits <- format_intervals(x, rows, digits, style = "text", is_difference = is_difference)
  two_sided <- paste("between", sub(" .*", "", limits$lower), "and", limits$upper)
  ifelse(
    (rows$lower == -Inf) == (rows$upper == Inf),
    ifelse(limits$lower == limits$upper, limits$upper, two_sided),
    ifelse(rows$upper == Inf, paste("at least", limits$lower), paste("at most", limits$upper))
  )
}

# A phrase such as " (estimate 90)" for each of `rows`; empty where there is no estimate, or
# where the interval of a census is that one value.
describe_estimates <- function(x, rows, digits, is_difference = FALSE) {
  text <- format_values(x, rows$estimate, rows$risk, digits, 0, "text", is_difference)
  is_worst_case <- are_shifted(x$analysis$risks)[rows$risk]
  # A difference of two worst cases is not the difference in any one population.
  is_omitted <- is.na(rows$estimate) | (is_worst_case & is_difference)
  is_omitted[are_censuses(rows) & rows[["lower"]] == rows[["upper"]]] <- TRUE
  noun <- ifelse(is_worst_case, "worst-case estimate", "estimate")
  unname(ifelse(is_omitted, "", paste0(" (", noun, " ", sub(" percentage", "", text), ")")))
}
