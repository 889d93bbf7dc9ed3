# Runs the input pipeline on a predictions table. A metric table is a list of:
#
#   input                see new_metric_input()
#   source_observations  observations without values, one for each row of the data
#   observations         those sorted by sample and, in a comparison, by case
#   source_rows          NULL, or the row of the data for each of `observations`, NA if it is absent
#   cases                in a comparison, the index of the case of each of `observations`
#   samples              samples without records, whose `index` has a row for each model and group
#   sample_offsets       the number of `observations` before each sample
#   by                   NULL, or a data frame of the `by` labels, with a row for each group
#   has_repeated_ids     whether an id has several rows in one sample
#   predictions          see metric-predictions.R
#   quantities           see metric-quantities.R

# `terms` has the quosures of the verb's column arguments, and `...` its other input arguments.
new_metric_input <- function(data, terms, expressions, env, call, support, ...) {
  check_predictions_table(data, call)
  check_support_list(support, call)
  args <- rlang::set_names(c("truth", "estimate", "model", "id", "weights"))
  selected <- lapply(args, function(arg) select_term(terms[[arg]], data, arg, call))
  selected$prob <- select_terms(terms$prob, data, "prob", call)
  selected$by <- select_by_terms(terms$by, selected$model, data, call)
  # check_labels_declared() reads the expressions of the labels from a formula.
  model_terms <- if (!is.null(selected$model)) list(selected$model)
  sides <- lapply(list(model_terms, selected$by), function(terms) {
    derived <- Find(derives_levels_from_data, terms)
    if (length(terms) > 0) rlang::quo_squash(derived %||% quote(labels)) else 1
  })
  formula <- rlang::new_formula(quote(value), rlang::call2("|", !!!sides), env)
  sampling_terms <- Filter(Negate(is.null), selected[c("id", "weights")])
  spec <- new_input_spec(formula, sampling_terms, expressions, env, call, data, ...)
  list(spec = spec, terms = selected, support = support)
}

# `quantities` is NULL for the default metrics. `is_paired` pairs the models' observations by id.
read_metric_table <- function(input, quantities, event, analysis, call, is_paired = FALSE) {
  table <- read_metric_layout(input, analysis, is_paired, call)
  columns <- evaluate_prediction_columns(input$terms, input$spec$data, call)
  if (is.null(quantities)) {
    check_column_supplied(columns$truth, "truth", "Every metric", call)
    allows_auc <- is.null(find_auc_conflict(table, analysis))
    names <- list_default_metrics(columns, event, input$support, allows_auc, call)
    quantities <- lapply(names, new_metric_quantity)
  }
  check_support_used(input$support, quantities, call)
  for (quantity in quantities) check_quantity_design(quantity, table, analysis, call)
  table$predictions <- read_predictions(columns, quantities, event, input$spec$missing, call)
  table$quantities <- assign_event_classes(quantities, table$predictions, call)
  check_classes_declared(table, analysis, call)
  check_per_id_directions(table, call)
  table
}

# The number of classes divides `delta`, so under anytime() it cannot grow between analyses.
check_classes_declared <- function(table, analysis, call) {
  has_class_rows <- length(unique(unlist(lapply(table$quantities, `[[`, "class")))) > 1
  if (is_anytime(analysis$method) && has_class_rows && !table$predictions$is_declared) {
    abort_input(c(
      "With {.fn anytime} and a row for each class, {.arg truth} must be a factor.",
      i = "Give it every class that could occur as its levels, or name one class as {.arg event}."
    ), call)
  }
}

# With `per_id` "best" or "worst", criteria in opposite directions would reduce one column in
# opposite ways.
check_per_id_directions <- function(table, call) {
  per_id <- table$samples$design$per_id
  columns <- Filter(function(quantity) !is.null(quantity$column), table$quantities)
  names <- unlist(lapply(unique(lapply(columns, `[`, c("column", "better"))), `[[`, "column"))
  if (any(per_id %in% c("best", "worst")) && anyDuplicated(names) > 0) {
    abort_input(c(
      "With {.code per_id = \"{per_id}\"}, {.field {names[anyDuplicated(names)]}} cannot have
       criteria in both directions: they would select different values as a cluster's {per_id}.",
      i = "Use {.code per_id = max} or {.code per_id = min}."
    ), call)
  }
}

# Reads the models, groups, ids and weights.
read_metric_layout <- function(input, analysis, is_paired, call) {
  spec <- input$spec
  data <- spec$data
  design <- read_design(spec, analysis, call)
  by_columns <- lapply(input$terms$by, evaluate_column, data, "by", call)
  by <- if (length(by_columns) > 0) combine_by_columns(by_columns, call)
  model <- evaluate_column(input$terms$model, data, "model", call)
  columns <- list(
    id = evaluate_column(spec$id, data, "id", call),
    weights = evaluate_term(spec$weights, data, call)
  )
  check_not_null(spec["weights"], columns, call)
  rows <- list(values = seq_len(nrow(data)), lengths = nrow(data), names = "1")
  observations <- tabulate_observations(rows, columns, "data", call)
  observations$table$predictor <- if (!is.null(model)) encode_labels(model, "model", call)
  observations$table$group <- by$group
  observations$source$value_labels$predictor <- attr(model, "labels", exact = TRUE)
  case_order <- if (is_paired) order_complete_cases(observations$table)
  check_shared_groups(observations$table, is_paired, case_order, call)
  # Models that all have every id cannot depend on the losses, but anytime() needs a factor.
  has_fixed_models <- is.factor(model) || (!is.null(case_order) && !is_anytime(analysis$method))
  observations$source$factors <- c(
    if (has_fixed_models) "predictor", if (isTRUE(by$is_declared)) "group"
  )
  observations <- resolve_sampling(observations, design, spec, analysis, call)
  sorted <- sort_by_sample(
    if (is_paired) pair_metric_rows(observations, case_order, spec, call) else observations, call
  )
  blocks <- sorted$blocks
  is_clustered <- !is.null(spec$id) && is.null(case_order)
  unit_counts <- if (is_clustered) core_number_units(sorted$table$id, blocks$size)$counts
  index <- new_frame(
    predictor = blocks$predictor, group = blocks$group, record_count = blocks$size,
    n = blocks$size, n_missing = 0, units = unit_counts %||% blocks$size
  )
  table <- list(
    input = input, source_observations = observations, observations = sorted, by = by$labels,
    source_rows = if (nrow(blocks) > 1) sorted$table$value,
    cases = if (is_paired) get_case_indices(sorted),
    samples = as_samples(index, NULL, new_scale(c(-Inf, Inf)), observations$design, "error"),
    sample_offsets = get_offsets(blocks$size), has_repeated_ids = any(index$units < index$n)
  )
  if (is_serial_design(design)) {
    check_serial_assumptions(observations, spec, call)
    table$samples$design$has_groups <- is_grouped(table$samples)
    table$samples$design$has_models <- nlevels(blocks$predictor) > 1
  }
  # Once the rows are paired by position, the ids of single rows are redundant.
  if (is_paired && has_iid_rows(table)) {
    table$observations <- pool_observations(sorted)
  }
  table
}

pool_observations <- function(observations) {
  observations$table$id <- NULL
  modify_spec(observations, design = new_independent_design())
}

# If every id has one row of `table` for each model, all with one group and weight, returns the row
# indices by model and then by id. Otherwise returns NULL. It needs no sort and no hash table.
order_complete_cases <- function(table) {
  id_count <- max(table$id)
  if (as.double(id_count) * nlevels(table$predictor) != nrow(table)) {
    return(NULL)
  }
  cells <- (as.integer(table$predictor) - 1L) * id_count + table$id
  rows <- replace(integer(nrow(table)), cells, seq_along(cells))
  is_shared <- function(column) {
    values <- unclass(column)[rows]
    isTRUE(all(values == values[seq_len(id_count)]))
  }
  if (min(rows) > 0 && is_shared(table$group) && is_shared(table$weight)) rows
}

# Returns `observations` in which every model has the same cases in the same order. An absent id
# becomes a missing value, which each metric then drops or imputes.
pair_metric_rows <- function(observations, case_order, spec, call) {
  if (is.null(case_order)) {
    missing <- if (spec$missing == "error") "error" else "worst"
    return(pair_observations(observations, modify_spec(spec, missing = missing), call))
  }
  models <- levels(observations$table$predictor)
  observations$table$predictor <- NULL
  modify_spec(observations,
    table = vctrs::vec_slice(observations$table, case_order),
    blocks = new_blocks(new_label_factor(models), length(case_order) / length(models))
  )
}

# A label that depends on the model, such as its predicted class, would pair only the cases on which
# the models agree. An id with several rows for one model is a cluster, which may span groups.
check_shared_groups <- function(table, is_paired, case_order, call) {
  if (!is_paired || !is.null(case_order) || is.null(table$group)) {
    return(invisible())
  }
  groups <- unclass(table$group)
  row <- match(TRUE, groups != groups[match(table$id, table$id)])
  if (!is.na(row) && !vctrs::vec_duplicate_any(table[c("predictor", "id")])) {
    abort_input(c(
      "Row {row} has a different {.arg by} label from another model's row with the same {.arg id}.",
      i = "{.arg by} must describe the case, and not depend on a model's prediction."
    ), call)
  }
}

# The index of the case of each of the sorted `observations`. A case is an id within a group.
get_case_indices <- function(observations) {
  blocks <- observations$blocks
  if (nlevels(blocks$group) < 2) {
    return(observations$table$id)
  }
  group <- rep.int(as.integer(blocks$group), blocks$size)
  vctrs::vec_group_id(new_frame(group = group, id = observations$table$id))
}

evaluate_prediction_columns <- function(terms, data, call) {
  prob <- lapply(terms$prob, evaluate_column, data, "prob", call, length(terms$prob) == 1)
  # The text of an expression, such as `1 - .pred_0`, is not the name of a class.
  is_expression <- length(prob) == 1 &&
    (!rlang::quo_is_symbol(terms$prob[[1]]) || NCOL(prob[[1]]) > 1 || is.list(prob[[1]]))
  list(
    truth = evaluate_column(terms$truth, data, "truth", call),
    estimate = evaluate_column(terms$estimate, data, "estimate", call),
    prob = if (is_expression) prob[[1]] else if (length(prob) > 0) vctrs::new_data_frame(prob)
  )
}

check_column_supplied <- function(column, arg, subject, call) {
  if (is.null(column)) {
    description <- switch(arg,
      truth = "the true classes or numbers",
      estimate = "the predicted classes or numbers",
      prob = "the event's probabilities or scores",
      model = "the models' names",
      id = "the cases' identifiers, by which rows are paired"
    )
    abort_input("{subject} needs {.arg {arg}}, the column of {description}.", call)
  }
}

# Returns the predictions in the `columns` that `quantities` use, or NULL if they use none.
read_predictions <- function(columns, quantities, event, missing, call) {
  names <- unlist(lapply(quantities, `[[`, "metric"))
  inputs <- vapply(names, function(name) get_metric_definition(name)$inputs, "")
  if (length(inputs) == 0) {
    return(NULL)
  }
  args <- ifelse(inputs == "prob", "prob", "estimate")
  for (name in names) {
    check_column_supplied(columns$truth, "truth", quote_text(name), call)
    check_column_supplied(columns[[args[[name]]]], args[[name]], quote_text(name), call)
  }
  if (any(inputs == "number") && !all(inputs == "number")) {
    abort_input(c(
      "{.val {names[inputs == 'number']}} and {.val {names[inputs != 'number']}} cannot be
       combined.",
      i = "{.arg truth} holds either numbers or classes."
    ), call)
  }
  columns <- columns[unique(c("truth", args))]
  if (missing == "error") {
    for (arg in names(columns)) check_column_complete(columns[[arg]], arg, call)
  }
  if (inputs[[1]] == "number") {
    read_numeric_predictions(columns, call)
  } else {
    read_class_predictions(columns, event, call)
  }
}

check_column_complete <- function(column, arg, call) {
  if (has_value_labels(column)) column <- decode_missing(column)
  if (anyNA(unclass(column), recursive = TRUE) || anyNA(levels(column))) {
    is_missing <- if (is.factor(column)) is.na(as.character(column)) else is.na(column)
    rows <- which(rowSums(as.matrix(is_missing)) > 0)
    if (length(rows) > 0) {
      abort_input(c(
        "{.arg {arg}} is missing in {pluralise_count(length(rows), 'row')}, the first of which is
         row {rows[[1]]}.",
        i = "Use {.code missing = \"worst\"} for limits that hold whatever the values are, or
             {.code missing = \"drop\"} to cover only the cases that would be observed."
      ), call)
    }
  }
}

# Whether each observation of `table` is an independent unit, and all have equal weight.
has_iid_rows <- function(table) {
  design <- table$samples$design
  is_iid_design(design) ||
    (inherits(design, "clustered_design") && !table$has_repeated_ids && is.null(design$max_weight))
}

uses_direct_method <- function(analysis) {
  (analysis$method$kind %||% "direct") == "direct"
}

# The text of the argument for which there is no bound on the AUC, or NULL.
find_auc_conflict <- function(table, analysis) {
  spec <- table$input$spec
  if (!is.null(spec$weights)) {
    "`weights`"
  } else if (declares_serial_dependence(spec)) {
    "`max_lag`"
  } else if (!has_iid_rows(table)) {
    "an `id` that has several rows for one model"
  } else if (!uses_direct_method(analysis)) {
    paste0("`method = ", analysis$method$label, "`")
  }
}

check_quantity_design <- function(quantity, table, analysis, call) {
  metric <- get_quantity_definition(quantity)
  is_mean <- metric$kind == "mean" && is.null(metric$transform)
  if (!is.null(table$samples$design$per_id) && !is_mean) {
    abort_input(c(
      "{.val {quantity$name}} is not a mean of one value for each row, so {.arg per_id} can only be
       {.val rows}.",
      i = "Leave out {.arg per_id}, or leave out this metric."
    ), call)
  }
  conflict <- if (metric$kind == "auc") find_auc_conflict(table, analysis)
  if (!is.null(conflict)) {
    abort_input(c(
      "{.val roc_auc} cannot be combined with {conflict}: no proof covers the two together.",
      i = "Use {.val brier_class}, or independent rows of equal weight with the default method."
    ), call)
  }
}

# Splits `x`, which has an element for each observation, into a vector for each sample, without the
# elements for which `is_dropped` is TRUE.
split_observations <- function(x, table, is_dropped) {
  sizes <- table$samples$index$record_count - count_by_sample(table, is_dropped)
  if (any(is_dropped)) x <- x[!is_dropped]
  if (length(sizes) == 1) {
    return(list(x))
  }
  Map(function(offset, size) x[seq.int(offset + 1, length.out = size)], get_offsets(sizes), sizes)
}

# The number of observations in each sample for which the logical `is_selected` is TRUE.
count_by_sample <- function(table, is_selected) {
  sizes <- table$samples$index$record_count
  if (any(is_selected)) sum_by_run(is_selected, sizes) else 0 * sizes
}
