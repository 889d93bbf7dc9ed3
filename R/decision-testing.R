# Multiple testing procedures, which control the family-wise error rate at `delta`.

procedure_labels <- c(
  holm = "Holm's procedure", bonferroni = "Bonferroni's correction",
  fixed_sequence = "a fixed sequence", fallback = "the fallback procedure"
)

adjust_p_values <- function(p_values, procedure, is_start = rep(TRUE, length(p_values))) {
  switch(procedure,
    holm = ,
    bonferroni = stats::p.adjust(p_values, procedure),
    fixed_sequence = cummax(p_values),
    fallback = adjust_fallback_p_values(p_values, is_start),
    abort_unknown("procedure", procedure)
  )
}

# Returns the smallest `delta` at which the fallback procedure rejects each hypothesis;
# vignette("decisions") has the proof. Each start has weight 1, and a rejected hypothesis passes its
# weight to the next. A stack holds runs of earlier hypotheses: a run passes on `run_weights` once
# `delta` reaches its `run_delta`. The nearest run, which has the lowest `run_delta`, is on top.
adjust_fallback_p_values <- function(p_values, is_start) {
  adjusted <- run_delta <- run_weights <- numeric(length(p_values))
  scaled <- p_values * sum(is_start)
  top <- 0
  for (index in seq_along(p_values)) {
    weight <- as.double(is_start[[index]])
    merged_delta <- 0
    while (top > 0 && (weight == 0 || run_delta[[top]] < scaled[[index]] / weight)) {
      weight <- weight + run_weights[[top]]
      merged_delta <- run_delta[[top]]
      top <- top - 1
    }
    top <- top + 1
    run_weights[[top]] <- weight
    run_delta[[top]] <- if (weight == 0) Inf else max(merged_delta, scaled[[index]] / weight)
    adjusted[[index]] <- run_delta[[top]]
  }
  pmin(1, adjusted)
}

# Returns each predictor's p-value: the largest of its `row_p_values`, which has an element for each
# sample and risk. It is 1 for a predictor that lacks a group.
combine_row_p_values <- function(row_p_values, samples, analysis) {
  predictor <- rep(as.integer(samples$index$predictor), each = length(analysis$risks))
  ranked <- order(predictor, -row_p_values)
  replace(row_p_values[ranked[!duplicated(predictor[ranked])]], !has_every_group(samples), 1)
}

are_starts <- function(samples, analysis) {
  is.null(analysis$starts) | get_predictor_names(samples) %in% analysis$starts
}

# Returns each predictor's adjusted p-value. Only those for which is_tested() holds enter the
# adjustment.
adjust_predictor_p_values <- function(limits, samples, analysis) {
  p_values <- combine_row_p_values(limits$p_value, samples, analysis)
  tested <- is_tested(samples, analysis)
  is_start <- are_starts(samples, analysis)
  replace(p_values, tested, adjust_p_values(p_values[tested], analysis$procedure, is_start[tested]))
}

# Returns the level at which `procedure` tested each hypothesis, as `delta * weight / divisor`. The
# `weight` is 0 if an ordered procedure did not reach it. Under Holm's procedure, tied p-values
# share the smaller level, and all hypotheses that were not rejected have the stopping level.
get_test_fractions <- function(p_values, is_rejected, procedure, is_start) {
  count <- length(p_values)
  if (procedure %in% c("holm", "bonferroni")) {
    earlier_count <- pmin(rank(p_values, ties.method = "min") - 1, sum(is_rejected))
    return(list(weight = 1, divisor = count - earlier_count * (procedure == "holm")))
  }
  if (procedure == "fixed_sequence") {
    is_start <- seq_len(count) == 1
  }
  run <- cumsum(c(TRUE, !is_rejected[-count]))
  list(weight = stats::ave(as.double(is_start), run, FUN = cumsum), divisor = sum(is_start))
}

# Returns, for each row of a certificate's `table`, the `alpha` at which its predictor was tested (0
# if it was not), and whether the row's own p-value `is_rejected` at that level.
get_row_tests <- function(table, samples, analysis) {
  predictor <- rep(as.integer(samples$index$predictor), each = length(analysis$risks))
  tested <- is_tested(samples, analysis)
  fractions <- get_test_fractions(
    combine_row_p_values(table$p_value, samples, analysis)[tested],
    table$certified[match(which(tested), predictor)], analysis$procedure,
    are_starts(samples, analysis)[tested]
  )
  weight <- replace(numeric(length(tested)), tested, fractions$weight)[predictor]
  divisor <- replace(rep(1, length(tested)), tested, fractions$divisor)[predictor]
  # The operations are those of adjust_p_values(), so that rounding cannot make the two disagree.
  is_rejected <- weight > 0 & table$p_value * divisor / weight <= analysis$delta
  new_frame(alpha = analysis$delta * weight / divisor, is_rejected = is_rejected)
}
