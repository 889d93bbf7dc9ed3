# The scale of the user's values. Between input and display every value is a loss (lower is
# better); a score is negated on input and on output. Only this file depends on that direction.

# `support` is on the user's scale. `histogram` is TRUE for bucketed input, whose buckets may
# include either edge. read_scale() adds `is_binary = TRUE` for logical values on [0, 1].
new_scale <- function(support, better = "lower", name = NULL, unit = NULL, histogram = FALSE) {
  list(support = support, better = better, name = name, unit = unit, histogram = histogram)
}

# The display name of the values, or NULL. A formula's `cbind(a, b)` names predictors instead.
get_scale_name <- function(scale) {
  if (!is.null(scale$name) && !startsWith(scale$name, "cbind(")) scale$name
}

check_better <- function(better, call) {
  check_choice(better, "better", c("lower", "higher"), call)
}

is_score <- function(scale) {
  scale$better == "higher"
}

# Converts `x` from the user's scale to losses, or back.
orient_values <- function(scale, x) {
  if (is_score(scale)) -x else x
}

# The minimum and maximum possible loss.
get_loss_support <- function(scale) {
  if (is_score(scale)) -rev(scale$support) else scale$support
}

# Whether each of `targets`, on the user's scale, is at or beyond the worst end of the support.
are_trivial_targets <- function(scale, targets) {
  orient_values(scale, targets) >= get_loss_support(scale)[[2]]
}

# Converts the `table` of observations to records of losses. For scores, a bin's lower edge (`low`)
# becomes its `upper_endpoint`.
orient_records <- function(scale, table) {
  is_reflected_bin <- is_score(scale) && !is.null(table$low)
  sources <- c(if (is_reflected_bin) c("low", "value") else c("value", "low"), "mean")
  index <- match(names(table), sources, nomatch = 0L)
  if (is_score(scale)) {
    table[index > 0] <- lapply(table[index > 0], `-`)
  }
  `attr<-`(table, "names", replace(names(table), index > 0, loss_columns[index]))
}

# Converts confidence limits on a risk of the losses to `lower` and `upper` on the user's scale.
orient_limits <- function(scale, lower, upper) {
  if (is_score(scale)) list(lower = -upper, upper = -lower) else list(lower = lower, upper = upper)
}

# Converts quantile `levels` of the losses to cumulative probabilities on the user's scale, or back.
orient_levels <- function(scale, levels) {
  if (is_score(scale)) 1 - levels else levels
}

choose_by_direction <- function(scale, loss, score) {
  if (is_score(scale)) score else loss
}

# Formats the bound `x`, rounded conservatively: up for losses and down for scores.
format_bound <- function(scale, x, digits) {
  format_number(x, digits, orient_values(scale, 1))
}

loss_columns <- c("upper_endpoint", "lower_endpoint", "bin_mean")
