# The values of one quantity, and the samples that they form.

# Returns the `values` of `quantity` for the observations of `table`, with their `scale`, and
# whether each `is_missing`, which is a scalar FALSE if none is. Observations that are absent from
# the data are missing. A ratio's values are the codes of core_encode_outcomes(). An AUC's are
# scores, with `is_event`, and with `auc_samples` for its "lower" and "upper" limits.
read_quantity_values <- function(quantity, table, call) {
  metric <- get_quantity_definition(quantity)
  predictions <- table$predictions
  unit_scale <- new_scale(c(0, 1), quantity$better)
  data <- if (metric$kind == "mean") {
    read_mean_values(quantity, metric, table, call)
  } else if (metric$kind == "auc") {
    parsed <- predictions$get_event_scores(quantity$class)
    list(values = drop(parsed$scores), is_event = drop(parsed$labels), scale = unit_scale)
  } else {
    event <- match(quantity$class, predictions$classes)
    list(
      values = core_encode_outcomes(predictions$truth, predictions$estimate, event),
      scale = c(unit_scale, is_binary = TRUE)
    )
  }
  check_values_independent(data, metric, table, call)
  if (!is.null(table$source_rows)) {
    data$values <- data$values[table$source_rows]
    data$is_event <- data$is_event[table$source_rows]
  }
  data$is_missing <- FALSE
  has_outcome_codes <- metric$kind %in% c("ratio", "average")
  if (has_outcome_codes) {
    if (anyNA(list(predictions$truth, predictions$estimate, table$source_rows), recursive = TRUE)) {
      data$values[is.na(data$values)] <- missing_outcome_code
      data$is_missing <- is_incomplete_outcome[data$values]
    }
  } else if (anyNA(data$values) || anyNA(data$is_event)) {
    data$is_missing <- is.na(data$values) | is.na(data$is_event %||% FALSE)
  }
  if (!is.null(table$cases) && any(are_dropped(data, table))) {
    # A case is dropped for all models, so that they are compared on one population.
    data$is_missing <- table$cases %in% table$cases[data$is_missing]
    if (has_outcome_codes) data$values[data$is_missing] <- missing_outcome_code
  }
  if (metric$kind == "auc") {
    lower <- build_auc_samples(data, table, "lower", call)
    upper <- if (imputes_values(data, table)) build_auc_samples(data, table, "upper", call)
    data$auc_samples <- list(lower = lower, upper = upper %||% lower)
  }
  data
}

# Applies check_runs_tests() to each series of `data` that must be i.i.d. for `metric`.
# `data` is in the order of the rows.
check_values_independent <- function(data, metric, table, call) {
  observations <- table$source_observations
  spec <- table$input$spec
  if (!is.null(spec$max_lag) || is.null(find_time_column(spec$data, observations))) {
    return(invisible())
  }
  get_outcomes <- function(metric) {
    replace(impute_outcomes(metric, 0), is_incomplete_outcome, NA)[data$values]
  }
  series <- switch(metric$kind,
    mean = list(data$values),
    ratio = list(get_outcomes(metric)),
    average = lapply(lapply(metric$components, get_metric_definition), get_outcomes),
    auc = lapply(
      c(TRUE, FALSE), function(class) replace(data$values, !data$is_event %in% class, NA)
    )
  )
  for (values in series) {
    observations$table$value <- values
    check_runs_tests(observations, spec, call)
  }
}

# Whether each observation of `data` is omitted, or a scalar FALSE if none is.
are_dropped <- function(data, table) {
  if (table$input$spec$missing == "drop") data$is_missing else FALSE
}

# The number of independent units of each sample that have an observation which is not dropped.
count_retained_units <- function(data, table) {
  is_dropped <- are_dropped(data, table)
  columns <- table$observations$table
  if (is.null(columns$block) && !(table$has_repeated_ids && any(is_dropped))) {
    return(table$samples$index$units - count_by_sample(table, is_dropped))
  }
  # Block 0 holds the observations in gaps.
  unit <- columns$block %||% columns$id
  is_retained <- unit > 0 & !is_dropped
  core_number_units(as.integer(unit[is_retained]), count_by_sample(table, is_retained))$counts
}

# Cross-tabulates the outcome codes of the paired samples `first` and `second`, without the dropped
# observations. `cells` has the row of the result for each of the 81 pairs of codes, or NA to omit
# it. The result has a column for each pair of samples.
count_outcome_pairs <- function(data, table, first, second, cells = 1:81) {
  cell_count <- max(cells, na.rm = TRUE)
  if (table$input$spec$missing == "drop") cells[rep(is_incomplete_outcome, 9)] <- NA
  offsets <- table$sample_offsets
  sizes <- table$samples$index$record_count[first]
  counts <-
    core_count_outcome_pairs(data$values, offsets[first], offsets[second], sizes, cells, cell_count)
  matrix(counts, cell_count)
}

# A matrix of the number of observations with each outcome code, with a column for each sample.
count_outcomes <- function(data, table) {
  samples <- seq_along(table$sample_offsets)
  count_outcome_pairs(data, table, samples, samples, rep(1:9, 9))
}

# The values of a mean or of a column, which the input pipeline checks against their support.
read_mean_values <- function(quantity, metric, table, call) {
  input <- table$input
  predictions <- table$predictions
  name <- quantity$column %||% metric$value_name %||% quantity$name
  if (identical(metric$inputs, "prob")) {
    check_class_probabilities(get_class_probabilities(predictions)$scores, quantity$name, call)
  }
  values <- if (is.null(quantity$column)) {
    metric$get_values(predictions)
  } else {
    evaluate_column(quantity$term, input$spec$data, name, call)
  }
  column <- concatenate_columns(values, name, call)
  observations <- table$source_observations
  observations$table$value <- column$values
  observations$source[c("arg", "is_logical", "unit", "name")] <- list(
    name, column$is_logical, column$unit %||% if (is.null(quantity$column)) predictions$unit,
    if (!is.null(quantity$column)) {
      get_variable_name(values, rlang::quo_get_expr(quantity$term)) %||% name
    }
  )
  term <- quantity$term %||% rlang::quo(list(
    !!!lapply(c(input$terms[c("truth", "estimate")], input$terms$prob), rlang::quo_squash)
  ))
  env <- rlang::quo_get_env(quantity$term %||% input$terms$truth)
  spec <- modify_spec(input$spec,
    x = rlang::new_formula(rlang::quo_squash(term), 1, env), better = quantity$better,
    support = find_support(input$support, quantity$column %||% quantity$metric) %||% metric$range
  )
  scale <- resolve_values(observations, spec, call)$scale
  if (!is.null(metric$range)) {
    scale$support[[1]] <- max(scale$support[[1]], metric$range[[1]])
  }
  list(values = column$values, scale = scale)
}

# The samples of `data`, from read_quantity_values(), on whose losses an upper limit is the limit at
# `side` ("lower" or "upper") of the mean or ratio `metric`. Missing values take the worst case for
# that side. With "both", the scale keeps its direction.
build_metric_samples <- function(data, metric, table, side, analysis, call) {
  observations <- table$observations
  spec <- table$input$spec
  scale <- orient_scale(data$scale, side)
  values <- data$values
  is_dropped <- are_dropped(data, table)
  if (metric$kind == "ratio") {
    values <- impute_outcomes(metric, as.double(side != "lower"))[values]
    if (side == "both" && imputes_values(data, table)) {
      # Only a denominator that is known is the same for both limits.
      if (any(data$values %% 3L == 0L)) abort_unknown_truth(metric, call)
      observations$table$low <- impute_outcomes(metric, 0)[data$values]
    }
    observations$table$count <- as.double(!is.na(values) & !is_dropped)
    # Missing values are already imputed or dropped.
    spec <- modify_spec(spec, missing = "error")
    observations <- weight_cluster_rows(observations, table, is_dropped)
  } else {
    if (any(is_dropped)) values[is_dropped] <- NA
    if (!is.null(metric$inverse)) {
      values <- metric$inverse(values)
      scale$support <- transform_outward(metric$inverse, scale$support, c(-1, 1))
    }
    reversed <- c(best = "worst", worst = "best")
    if (scale$better != data$scale$better && any(observations$design$per_id %in% reversed)) {
      observations$design$per_id <- reversed[[observations$design$per_id]]
    }
  }
  observations$table$value <- values
  observations$scale <- scale
  build_samples(observations, spec, modify_spec(analysis, sides = 1L + (side == "both")), call)
}

orient_scale <- function(scale, side) {
  replace(scale, "better", switch(side, lower = "higher", upper = "lower", both = scale$better))
}

# As build_metric_samples(), except that a ratio of i.i.d. observations is reduced to counts.
build_unpaired_samples <- function(data, metric, table, side, analysis, call) {
  is_counted <- metric$kind == "ratio" && is_iid_design(table$observations$design) &&
    !is_anytime(analysis$method)
  if (!is_counted) {
    return(build_metric_samples(data, metric, table, side, analysis, call))
  }
  counts <- count_outcomes(data, table)
  outcomes <- impute_outcomes(metric, as.double(side != "lower"))
  codes <- which(!is.na(outcomes))
  blocks <- replace(table$observations$blocks, "size", as.double(length(codes)))
  records <- new_frame(value = rep.int(outcomes[codes], ncol(counts)), count = c(counts[codes, ]))
  new_samples(records, blocks, orient_scale(data$scale, side), new_independent_design())
}

imputes_values <- function(data, table) {
  table$input$spec$missing == "worst" && any(data$is_missing)
}

# A sum of `1 / size` over more rows than this can exceed `weight_tolerance` by rounding.
max_exact_cluster_size <- 1000

# Gives each row of an unweighted cluster the weight 1 / size. Every ratio is then one of the same
# confusion matrix, that of a random row of a random cluster.
weight_cluster_rows <- function(observations, table, is_dropped) {
  design <- observations$design
  is_unweighted <- inherits(design, "clustered_design") && is.null(design$max_weight)
  if (!table$has_repeated_ids || !is_unweighted) {
    return(observations)
  }
  record_counts <- table$samples$index$record_count
  numbering <- core_number_units(observations$table$id, record_counts)
  cluster <- numbering$units + rep.int(as.integer(get_offsets(numbering$counts)), record_counts)
  size <- pmax(1, tabulate(cluster[!is_dropped], sum(numbering$counts)))
  rounding_allowance <- (size > max_exact_cluster_size) * size * .Machine$double.eps
  observations$table$weight <- ((1 - rounding_allowance) / size)[cluster]
  observations$design <- new_clustered_design(design$id_name, 1)
  observations
}

# `table` with every row as an independent observation of equal weight.
pool_metric_table <- function(table) {
  table$observations <- pool_observations(table$observations)
  table$samples$design <- table$observations$design
  table$has_repeated_ids <- FALSE
  table
}

# The AUC samples of `data`. A missing score is imputed so as to move the AUC toward `side`, unless
# it is dropped.
build_auc_samples <- function(data, table, side, call) {
  if (imputes_values(data, table)) {
    if (anyNA(data$is_event)) abort_unknown_truth(get_metric_definition("roc_auc"), call)
    is_imputed_high <- data$is_event[data$is_missing] == (side == "upper")
    data$values[data$is_missing] <- ifelse(is_imputed_high, Inf, -Inf)
  }
  is_dropped <- are_dropped(data, table)
  new_auc_samples(
    split_observations(data$values, table, is_dropped),
    split_observations(data$is_event, table, is_dropped), call
  )
}

abort_unknown_truth <- function(metric, call) {
  abort_input(c(
    "With {.code missing = \"worst\"}, the {metric$noun} needs {.arg truth} in every row, and in
     a comparison a row for every id and model.",
    i = "Use {.code missing = \"drop\"}, or add the absent rows with {.code NA} as the prediction."
  ), call)
}
