# The names, values and assumptions that the reports of the metric verbs share.

# The part of a result that format_values() and identify_method() read, for one `quantity` of `x`.
view_quantity <- function(x, quantity) {
  list(
    samples = list(scale = quantity$scale, design = x$samples$design),
    analysis = list(risks = list(quantity$risk), method = x$analysis$method)
  )
}

# As view_quantity(), where only the metrics that are conventionally percentages are proportions.
view_quantity_values <- function(x, quantity) {
  if (!is.null(quantity$metric)) {
    quantity$scale$is_binary <- get_quantity_definition(quantity)$is_percentage
  }
  view_quantity(x, quantity)
}

# Returns text for each of the `rows` of `x$table`. `format(view, quantity, indices)` is called for
# each quantity, with the indices of its elements in `rows`.
format_by_quantity <- function(x, rows, format) {
  text <- character(length(rows))
  groups <- vctrs::vec_group_loc(x$rows$quantity[rows])
  for (group in seq_len(nrow(groups))) {
    quantity <- x$quantities[[groups$key[[group]]]]
    indices <- groups$loc[[group]]
    text[indices] <- format(view_quantity_values(x, quantity), quantity, indices)
  }
  text
}

# Formats `values`, one for each of the `rows` of `x$table`. `...` is passed to format_values().
format_metric_values <- function(x, rows, values, digits, ...) {
  format_by_quantity(x, rows, function(view, quantity, indices) {
    format_values(view, values[indices], 1, digits, ...)
  })
}

# The `rows` of `x$table` as the functions of display-values.R take them with a view.
view_rows <- function(x, rows) {
  limits <- vctrs::vec_slice(x$table[setdiff(names(x$table), x$by)], rows)
  new_frame(limits, risk = 1L, target = .subset2(x, "margin")[x$rows$quantity[rows]])
}

# A phrase such as "sensitivity" for `quantity`, to follow "the".
describe_quantity <- function(quantity, x) {
  if (is.null(quantity$metric)) {
    return(describe_column_quantity(quantity, x$samples$design$per_id))
  }
  metric <- get_quantity_definition(quantity)
  labels <- x$classes$labels
  is_evident <- is.null(quantity$class) || (metric$kind == "average" && length(labels) == 2) ||
    (quantity$class %in% c("TRUE", "1") && length(labels) == 2)
  is_class_score <- is.null(quantity$class) && metric$inputs == "prob"
  paste0(
    metric$noun, if (!is_evident) paste0(" (event ", dQuote(quantity$class, FALSE), ")"),
    if (is_class_score && isTRUE(x$classes$is_one_against_rest)) {
      paste0(" (", dQuote(x$classes$event, FALSE), " against all other classes)")
    }
  )
}

# A criterion's direction decides which value of a cluster is its best, so the phrase names it.
describe_column_quantity <- function(quantity, per_id) {
  scale <- quantity$scale
  is_extreme <- any(per_id %in% c("best", "worst"))
  is_max <- identical(per_id, "best") == (quantity$better == "higher")
  if (!is_proportion(quantity$risk, scale)) {
    extreme <- if (is_extreme) paste("each cluster's", if (is_max) "maximum " else "minimum ")
    describe_risk(quantity$risk, scale, paste0(extreme, scale$name))
  } else if (is_extreme) {
    quantifier <- if (is_max) "any" else "every"
    paste("proportion of clusters with", scale$name, "in", quantifier, "row")
  } else {
    paste("proportion of cases with", scale$name)
  }
}

describe_row_quantities <- function(x, rows) {
  format_by_quantity(x, rows, function(view, quantity, indices) describe_quantity(quantity, x))
}

# A phrase such as "the sensitivity for a in group b" for each of the `rows` of `x$table`.
describe_metric_subjects <- function(x, rows) {
  index <- vctrs::vec_slice(x$samples$index, x$rows$sample[rows])
  paste0("the ", describe_row_quantities(x, rows), describe_sample(x$samples, index))
}

get_row_groups <- function(x, rows) {
  if (is_grouped(x$samples)) get_labels(x$samples$index$group, x$rows$sample[rows])
}

# A phrase on the population that the guarantee covers. Ids that only pair rows need no mention.
describe_metric_population <- function(x) {
  paste0(
    switch(x$samples$missing,
      error = "",
      worst = "whatever the missing values may be, ",
      drop = if (inherits(x, "metric_comparison")) {
        "among only the cases for which no model's value is missing, "
      } else {
        "among only the cases whose values are not missing, "
      }
    ),
    if (!has_case_ids(x) || has_weights(x$samples)) describe_design_population(x$samples)
  )
}

# Whether each id has one row in each sample.
has_case_ids <- function(x) {
  has_ids(x$samples) && !x$has_repeated_ids && is.null(x$samples$design$per_id)
}

# Whether the table of `x` has a row for each class.
has_class_rows <- function(x) {
  "class" %in% setdiff(names(x$table), x$by)
}

# A sentence that says what each criterion that the user named is about, or NULL.
explain_criterion_names <- function(x) {
  definitions <- unique(unlist(lapply(x$quantities, function(quantity) {
    if (!is.null(quantity$criterion) && !startsWith(quantity$criterion, quantity$name)) {
      subject <- describe_quantity(replace(quantity, "class", list(NULL)), x)
      paste(dQuote(quantity$criterion, FALSE), "tests the", subject)
    }
  })))
  if (length(definitions) > 0) paste0("Here ", format_list(definitions), ".")
}

format_metric_prefix <- function(x) {
  format_claim_prefix(x, describe_metric_population(x))
}

# A paragraph that defines the metrics and risks of `x`, and says what `n` counts.
explain_metrics <- function(x) {
  define_quantity <- function(quantity) {
    if (is.null(quantity$metric)) {
      return(explain_risk(quantity$risk, quantity$scale))
    }
    metric <- get_quantity_definition(quantity)
    noun <- if (metric$noun != quantity$name) paste("the", metric$noun)
    counted <- if (!inherits(x, "metric_comparison")) metric$denominator
    paste0(
      dQuote(quantity$name, FALSE), " is ", paste(c(noun, metric$meaning), collapse = ": "),
      if (!is.null(counted)) paste0(" (n counts ", counted, ")"),
      if (!is.null(quantity$scale$unit)) paste(", in", quantity$scale$unit), "."
    )
  }
  has_classes <- any(!is.na(get_quantity_field(x$quantities, "class")))
  paste(c(
    if (has_classes && !is.null(x$classes$event)) {
      paste0("The event is ", dQuote(x$classes$event, FALSE), ".")
    },
    if (has_class_rows(x)) "Each class is in turn the event, against all the others.",
    explain_criterion_names(x),
    unique(unlist(lapply(x$quantities, define_quantity)))
  ), collapse = " ")
}

describe_metric_assumptions <- function(x) {
  describe_support <- function(quantity) {
    scale <- quantity$scale
    metric <- get_quantity_definition(quantity)
    name <- metric$value_name %||% if (!is.null(quantity$column)) paste("value of", scale$name)
    is_declared <- any(is.finite(scale$support)) && !identical(scale$support, metric$range)
    if (!is.null(name) && is_declared && !isTRUE(scale$is_binary)) {
      paste0("every possible ", name, " lies in [", toString(format_exactly(scale$support)), "]")
    }
  }
  clauses <- c(
    if (has_case_ids(x)) "each cluster is one case",
    unique(unlist(lapply(x$quantities, describe_support))),
    if (has_class_rows(x) && !x$classes$declared) {
      paste("no class is possible besides these", length(x$classes$labels))
    }
  )
  c(
    describe_assumption(replace(x$samples, "missing", "error"), clauses),
    switch(x$samples$missing,
      worst = paste(
        "Each limit takes the missing values at their least favourable to it.",
        "An estimate takes them",
        switch(class(x)[[1]],
          metric_ci = "at their worst.",
          metric_certificate = "as its bound does.",
          metric_comparison = "at their worst for each model, and so favours the more complete."
        )
      ),
      drop = "The guarantee covers only cases that would be observed."
    )
  )
}

# The columns that identify the `rows` of `x$table` and give their sizes. `label` is a named list
# with the column that names each row's quantity.
format_metric_labels <- function(x, rows, label) {
  table <- vctrs::vec_slice(x$table[setdiff(names(x$table), x$by)], rows)
  format_size <- function(name) {
    sizes <- table[[name]]
    if (!is.null(sizes)) ifelse(is.na(sizes), "", format_count(sizes))
  }
  list(
    predictor = if (has_predictor_names(x$samples)) table[["model"]],
    group = get_row_groups(x, rows),
    label, class = if (!is.null(table[["class"]])) replace(table$class, is.na(table$class), ""),
    n = format_size("n"),
    ids = if (x$has_repeated_ids || is.null(table[["n"]])) format_size("n_ids"),
    effective = format_size("n_effective"), blocks = format_size("n_blocks"),
    missing = if (x$samples$missing != "error") format_size("n_missing")
  )
}

# The report of `x`, with at most `n` rows: those of lowest `priority`, in their order.
# `format_columns(rows)` returns a list of columns, and `...` are further paragraphs.
build_metric_report <- function(x, title, format_columns, n, lead, ..., priority = NULL) {
  row_count <- nrow(x$table)
  rows <- sort(order(priority %||% seq_len(row_count))[seq_len(min(n, row_count))])
  notes <- number_notes(x$notes[rows])
  table <- rlang::exec(new_frame, !!!format_columns(rows), note = notes$markers)
  explanation <- explain_metrics(x)
  new_report(
    paste0(title, if (length(x$by) > 0) paste(", by", paste(x$by, collapse = " / "))), table,
    if (length(rows) < row_count) {
      paste0(
        "Showing ", length(rows), " of ", format_count(row_count), " rows",
        if (!is.null(priority)) ", with priority to those that do not pass",
        ". as.data.frame() has them all."
      )
    },
    notes$footnotes, x$remark, explanation[nzchar(explanation)], ...,
    format_metric_methods(x), describe_metric_assumptions(x),
    lead = lead
  )
}
