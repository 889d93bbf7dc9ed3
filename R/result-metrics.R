# The results of metric_ci(), metric_compare() and certify_metrics(). They keep no observations:
# `samples` has only an `index`, a `design` and `missing`. Their other fields are:
#
#   quantities  see metric-quantities.R; each also has its `scale`
#   rows        for each row of the table, the indices of its `sample` and `quantity`
#   by          the names of the `by` columns
#   classes     NULL, or the class `labels`, the `event`, whether they are `declared`, and
#               `is_one_against_rest`
#   has_repeated_ids, remark

new_metric_result <- function(class, columns, rows, table, quantities, analysis, ...) {
  predictions <- table$predictions
  samples <- table$samples
  samples$missing <- if (any(rows$n_missing > 0)) table$input$spec$missing else "error"
  result <- new_result(c(class, "metric_result"),
    table = columns, analysis = analysis, samples = samples,
    quantities = lapply(quantities, function(quantity) quantity[names(quantity) != "term"]),
    rows = rows[intersect(c("sample", "quantity", "n_missing", "opposite_bound"), names(rows))],
    methods = rows$method, notes = rows$note, by = names(table$by),
    classes = if (!is.null(predictions$classes)) {
      list(
        labels = predictions$classes, event = predictions$event, declared = predictions$is_declared,
        is_one_against_rest = predictions$is_one_against_rest
      )
    },
    has_repeated_ids = table$has_repeated_ids, remark = predictions$remark, ...
  )
  result$samples$design$summarise <- NULL
  result
}

# `analysis` with a risk for each quantity, so that the divisions of `delta` count them.
set_quantity_risks <- function(analysis, table) {
  modify_spec(analysis, risks = lapply(table$quantities, `[[`, "risk"))
}

# Calls `compute(quantity, data)` for each quantity. Returns the `quantities` with their scales, and
# the `rows` of the values, sorted by row number and then by quantity.
map_quantities <- function(table, call, compute) {
  results <- map_with_progress(length(table$quantities), "Metrics", function(index) {
    quantity <- table$quantities[[index]]
    data <- read_quantity_values(quantity, table, call)
    quantity$scale <- data$scale
    if (!is.null(quantity$criterion)) {
      quantity$target <- check_criterion_target(quantity, data$scale, call)
    }
    rows <- compute(quantity, data)
    missing_counts <- count_by_sample(table, data$is_missing)
    n_missing <- missing_counts[rows$sample]
    # A dropped case is missing for both samples of a pair, and counts once.
    if (!is.null(rows[["second"]]) && imputes_values(data, table)) {
      n_missing <- n_missing + missing_counts[rows$second]
    }
    list(quantity = quantity, rows = new_frame(rows, quantity = index, n_missing = n_missing))
  })
  list(
    quantities = lapply(results, `[[`, "quantity"),
    rows = interleave_rows(lapply(results, `[[`, "rows"))
  )
}

interleave_rows <- function(results) {
  rows <- vctrs::vec_rbind(!!!results)
  vctrs::vec_slice(rows, order(sequence(vctrs::list_sizes(results))))
}

# The table of a result: the `leading_columns`, any `by` labels of `rows`, and then `...`.
tabulate_metric_rows <- function(rows, table, leading_columns, call, ...) {
  by <- if (!is.null(table$by)) {
    vctrs::vec_slice(table$by, as.integer(table$samples$index$group)[rows$sample])
  }
  columns <- new_frame(
    leading_columns, by, ...,
    n_missing = if (table$input$spec$missing != "error") rows$n_missing,
    n_ids = if (has_ids(table$samples)) rows$units, n_effective = rows$effective_size,
    n_blocks = if (is_serial_design(table$samples$design)) rows$units
  )
  duplicates <- names(columns)[duplicated(names(columns))]
  if (length(duplicates) > 0) {
    abort_input(c(
      "{.arg by} has the column {.field {duplicates}}, whose name the result already uses.",
      i = if ("model" %in% duplicates) "Give it as {.code model = model}." else "Rename it."
    ), call)
  }
  columns
}

get_quantity_field <- function(quantities, name) {
  vapply(quantities, function(quantity) quantity[[name]] %||% NA_character_, "")
}

# The `class` column, or NULL unless the metrics are repeated for each class.
get_class_column <- function(table, rows) {
  classes <- get_quantity_field(table$quantities, "class")
  if (length(unique(classes[!is.na(classes)])) > 1) classes[rows$quantity]
}

get_model_column <- function(table, samples) {
  get_labels(table$samples$index$predictor, samples)
}

new_metric_ci <- function(table, analysis, call) {
  analysis <- allocate_alpha(set_quantity_risks(analysis, table), table$samples, call)
  alpha <- analysis$alpha / (2 * length(table$quantities))
  samples <- seq_len(nrow(table$samples$index))
  computed <- map_quantities(table, call, function(quantity, data) {
    limits <- new_evaluator(quantity, data, table, "both", analysis, call)(samples, alpha)
    check_pooled_quantity(limits, quantity, data, table, "both", analysis, call)
    new_frame(limits, sample = samples)
  })
  rows <- computed$rows
  columns <- tabulate_metric_rows(
    rows, table, list(model = get_model_column(table, rows$sample)), call,
    metric = get_quantity_field(table$quantities, "name")[rows$quantity],
    class = get_class_column(table, rows), rows[c("n", "estimate", "lower", "upper", "method")]
  )
  new_metric_result("metric_ci", columns, rows, table, computed$quantities, analysis)
}

new_metric_certificate <- function(table, analysis, call) {
  analysis <- allocate_alpha(set_quantity_risks(analysis, table), table$samples, call)
  samples <- seq_len(nrow(table$samples$index))
  computed <- map_quantities(table, call, function(quantity, data) {
    evaluate <- new_evaluator(quantity, data, table, quantity$side, analysis, call)
    limits <- evaluate(samples, analysis$alpha, quantity$target)
    check_pooled_quantity(limits, quantity, data, table, quantity$side, analysis, call)
    new_frame(limits, sample = samples)
  })
  rows <- computed$rows
  predictor <- table$samples$index$predictor[rows$sample]
  rows$p_adjusted <- adjust_predictor_p_values(rows, table$samples, analysis)[predictor]
  rows$certified <- rows$p_adjusted <= analysis$delta
  tests <- get_row_tests(rows, table$samples, analysis)
  failure_alpha <- allocate_failure_alpha(analysis, table$samples)
  quantity_rows <- split(seq_len(nrow(rows)), rows$quantity)
  results <- map_with_progress(length(quantity_rows), "Deciding", function(index) {
    quantity <- computed$quantities[[index]]
    indices <- quantity_rows[[index]]
    get_evaluator <- function(side) {
      new_evaluator(
        quantity, read_quantity_values(quantity, table, call), table, side, analysis, call
      )
    }
    decide_criterion(
      vctrs::vec_slice(rows, indices), vctrs::vec_slice(tests, indices), quantity, get_evaluator,
      analysis$alpha, failure_alpha
    )
  })
  rows <- interleave_rows(results)
  rows$note[rows$decision == "pass"] <- NA
  columns <- tabulate_metric_rows(
    rows, table, list(model = as.character(predictor)), call,
    criterion = get_quantity_field(table$quantities, "criterion")[rows$quantity],
    class = get_class_column(table, rows), rows[c("n", "estimate")],
    target = vapply(computed$quantities, `[[`, 0, "target")[rows$quantity],
    rows[c("p_value", "p_adjusted", "certified", "bound", "decision")]
  )
  new_metric_result("metric_certificate", columns, rows, table, computed$quantities, analysis,
    levels = tests$alpha
  )
}

# `margins` has one for each quantity. A comparison also has the fields `baseline`, `margin` and
# `ranks`, and its `rows$sample` is that of the first model.
new_metric_comparison <- function(table, pairs, baseline, margins, analysis, call) {
  analysis <- set_quantity_risks(analysis, table)
  index <- table$samples$index
  allocation <- allocate_comparison_alpha(
    analysis, analysis$risks[1], TRUE, table$samples, list_empty_predictors(table$samples),
    baseline, call
  )
  computed <- map_quantities(table, call, function(quantity, data) {
    compare_quantity(quantity, data, table, pairs, allocation$pair_alpha, analysis, call)
  })
  check_metric_margins(margins, computed$quantities, call)
  rows <- computed$rows
  signs <- ifelse(get_quantity_field(table$quantities, "better") == "lower", 1, -1)[rows$quantity]
  loss_differences <- orient_intervals(rows, signs)
  is_non_inferior <- loss_differences$upper <= margins[rows$quantity] & !is.na(rows$estimate)
  columns <- tabulate_metric_rows(
    rows, table[names(table) != "by"],
    list(
      first = get_model_column(table, rows$sample), second = get_model_column(table, rows$second),
      within = get_labels(index$group, rows$sample)
    ),
    call,
    metric = get_quantity_field(table$quantities, "name")[rows$quantity],
    class = get_class_column(table, rows), rows[c("estimate", "lower", "upper")],
    proved = rows$lower > 0 | rows$upper < 0,
    no_worse = if (!is.null(baseline)) is_non_inferior
  )
  new_metric_result("metric_comparison", columns, rows, table, computed$quantities, analysis,
    baseline = baseline, margin = margins,
    ranks = rank_metric_samples(rows, loss_differences, table)
  )
}

# Every model would be non-inferior with a margin as wide as the metric's range.
check_metric_margins <- function(margins, quantities, call) {
  widths <- vapply(quantities, function(quantity) diff(quantity$scale$support), 0)
  index <- match(TRUE, margins >= widths)
  if (!is.na(index)) {
    abort_input(c(
      "The {.arg margin} of {.val {quantities[[index]]$name}} must be below the width of its range,
       {format_exactly(widths[[index]])}, not {format_exactly(margins[[index]])}.",
      i = if (widths[[index]] == 1) suggest_proportion(margins[[index]])
    ), call)
  }
}

# A row for each of `pairs`, with the limits on the difference in `quantity`, and the estimates of
# its `sample` and of the `second`.
compare_quantity <- function(quantity, data, table, pairs, alpha, analysis, call) {
  worst_side <- if (quantity$better == "higher") "lower" else "upper"
  estimates <- estimate_quantity(quantity, data, table, worst_side, analysis, call)
  subtract_pairs <- function(estimates) estimates[pairs$first] - estimates[pairs$second]
  differences <- subtract_pairs(estimates)
  width <- subtract_rounding_up(data$scale$support[[2]], data$scale$support[[1]])
  limits <- new_frame(
    sample = pairs$first, second = pairs$second, first_estimate = estimates[pairs$first],
    second_estimate = estimates[pairs$second],
    estimate = replace(differences, is.nan(differences), NA),
    lower = -width, upper = width, method = paste("paired", direct_label),
    units = count_retained_units(data, table)[pairs$first],
    note = if (width == Inf) explain_missing_support(quantity, data$scale) else NA_character_
  )
  is_observed <- !is.na(limits$first_estimate) & !is.na(limits$second_estimate)
  limits$note[!is_observed] <- explain_empty_denominator(
    get_quantity_definition(quantity), table, "For one model or both, there"
  )
  if (any(is_observed)) {
    intervals <- compute_metric_differences(
      quantity, data, table, vctrs::vec_slice(pairs, is_observed), alpha, analysis, call
    )
    limits$lower[is_observed] <- pmax(intervals$lower, -width) + 0
    limits$upper[is_observed] <- pmin(intervals$upper, width) + 0
    limits$method <-
      replace(rep(intervals$method[[1]], nrow(limits)), is_observed, intervals$method)
  }
  check_pooled_quantity(limits, quantity, data, table, "both", analysis, call, subtract_pairs)
  limits
}

# The confidence interval for the rank of each model, from the differences in `rows`.
# `loss_differences` has their limits, positive if the first model is worse.
rank_metric_samples <- function(rows, loss_differences, table) {
  quantity_count <- length(table$quantities)
  size <- nrow(table$samples$index) * quantity_count
  first <- (rows$sample - 1) * quantity_count + rows$quantity
  second <- (rows$second - 1) * quantity_count + rows$quantity
  estimates <- c(rows$first_estimate, rows$second_estimate)
  cells <- new_frame(
    sample = (seq_len(size) - 1) %/% quantity_count + 1,
    quantity = rep_len(seq_len(quantity_count), size)
  )
  new_frame(
    model = get_model_column(table, cells$sample),
    group = get_labels(table$samples$index$group, cells$sample),
    metric = get_quantity_field(table$quantities, "name")[cells$quantity],
    class = get_class_column(table, cells),
    estimate = replace(rep(NA_real_, size), c(first, second), estimates),
    compute_rank_limits(loss_differences, first, second, size, table$samples)
  )
}
