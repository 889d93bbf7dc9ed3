# Formats the result of metric_compare().

# 1 for each row of `x$table` whose metric is better when lower, and otherwise -1.
get_metric_signs <- function(x) {
  ifelse(get_quantity_field(x$quantities, "better") == "lower", 1, -1)[x$rows$quantity]
}

# Whether each row of `x$table` shows its model to be worse than the baseline by more than the
# margin.
is_metric_inferior <- function(x) {
  orient_intervals(x$table, get_metric_signs(x))$lower > x$margin[x$rows$quantity]
}

describe_pair_groups <- function(x, rows) {
  if (is_grouped(x$samples)) paste(" in group", x$table$within[rows])
}

# A phrase such as "the accuracy, a minus b in group c" for each of the `rows` of `x$table`.
describe_metric_pairs <- function(x, rows) {
  paste0(
    "the ", describe_row_quantities(x, rows), ", ", x$table$first[rows], " minus ",
    x$table$second[rows], describe_pair_groups(x, rows)
  )
}

# A sentence on the significant differences, or on every difference if there are few.
describe_metric_differences <- function(x, digits) {
  table <- x$table
  prefix <- format_metric_prefix(x)
  if (nrow(table) <= max_stated_rows) {
    rows <- seq_len(nrow(table))
    claims <- paste0(
      describe_metric_pairs(x, rows), ", is ", describe_metric_intervals(x, rows, digits, TRUE)
    )
    return(paste0(prefix, paste(claims, collapse = "; "), "."))
  }
  significant <- which(table$proved)
  if (length(significant) == 0) {
    return(paste0(
      "None of the ", format_count(nrow(table)), " differences is significant at ",
      format_confidence(x$analysis$delta), "."
    ))
  }
  rows <- utils::head(significant, max_stated_rows)
  is_first_better <- (table$lower[rows] > 0) == (get_metric_signs(x)[rows] < 0)
  claims <- paste0(
    ifelse(is_first_better, table$first[rows], table$second[rows]), " is better than ",
    ifelse(is_first_better, table$second[rows], table$first[rows]), " on the ",
    describe_row_quantities(x, rows), describe_pair_groups(x, rows)
  )
  paste0(
    prefix, paste(claims, collapse = "; "), ". Significant differences: ",
    format_count(length(significant)), " of ", format_count(nrow(table)), "."
  )
}

# A sentence each on the non-inferior, inferior and inconclusive models.
describe_metric_non_inferiority <- function(x) {
  table <- x$table
  uncertified <- unique(table$first[!table$no_worse])
  inferior <- unique(table$first[is_metric_inferior(x)])
  has_margin <- any(x$margin > 0)
  is_one_metric <- length(x$quantities) == 1
  describe_scope <- function(quantifier) {
    metrics <- c(any = "any compared metric", some = "some metric")[[quantifier]]
    paste0(
      " on ", if (is_one_metric) paste("the", describe_row_quantities(x, 1)) else metrics,
      if (is_grouped(x$samples)) paste(" in", quantifier, "group")
    )
  }
  margins <- format_metric_values(x, seq_along(x$margin), x$margin, NULL, NULL, "text", TRUE)
  margin <- if (all(margins == margins[[1]])) margins[[1]] else "the margin"
  worse <- paste0("worse than ", x$baseline, if (has_margin) paste(" by more than", margin))
  format_claim <- function(opening, models, verbs, quantifier) {
    if (length(models) > 0) {
      verb <- verbs[[min(length(models), length(verbs))]]
      subject <- paste0(opening, format_list(models, 6))
      paste0(subject, " ", verb, " ", worse, describe_scope(quantifier), ".")
    }
  }
  prefix <- format_metric_prefix(x)
  c(
    format_claim(prefix, setdiff(table$first, uncertified), c("is not", "are not"), "any"),
    format_claim(prefix, inferior, c("is", "are"), "some"),
    format_claim(
      paste0("Inconclusive at ", format_confidence(x$analysis$delta), ": "),
      setdiff(uncertified, inferior), "may or may not be", "some"
    )
  )
}

describe_metric_comparison <- function(x, digits) {
  c(
    if (!is.null(x$baseline)) describe_metric_non_inferiority(x),
    describe_metric_differences(x, digits)
  )
}

#' @export
format_result_sentence.metric_comparison <- function(x, digits) {
  paste(describe_metric_comparison(x, digits), collapse = " ")
}

#' @export
build_result_report.metric_comparison <- function(x, digits, n) {
  has_baseline <- !is.null(x$baseline)
  format_columns <- function(rows) {
    table <- vctrs::vec_slice(x$table, rows)
    labels <- format_metric_labels(x, rows, list(metric = table$metric))
    if (!x$has_repeated_ids) {
      names(labels)[names(labels) == "ids"] <- "cases"
    }
    margins <- x$margin[x$rows$quantity[rows]]
    c(
      if (has_baseline) list(predictor = table$first) else as.list(table[c("first", "second")]),
      labels, format_metric_intervals(x, rows, digits, is_difference = TRUE),
      list(
        margin = if (any(x$margin > 0)) {
          format_metric_values(x, rows, margins, NULL, NULL, is_difference = TRUE)
        },
        `non-inferior` = if (has_baseline) {
          ifelse(table$no_worse, "yes", ifelse(is_metric_inferior(x)[rows], "no", "inconclusive"))
        },
        significant = if (!has_baseline) ifelse(table$proved, "yes", "no")
      )
    )
  }
  title <- if (has_baseline) {
    paste0("Paired differences, each model minus the baseline (", x$baseline, ")")
  } else {
    "Paired differences, first minus second"
  }
  is_loss <- get_quantity_field(x$quantities, "better") == "lower"
  losses <- unique(get_quantity_field(x$quantities, "name")[is_loss])
  build_metric_report(
    x, title, format_columns, n, describe_metric_comparison(x, digits),
    paste0(
      format_joint_claim(x, "true difference is within its interval", format_metric_prefix(x)),
      " One that is not significant may still exist. ",
      if (all(is_loss)) "Lower is better" else "Higher is better",
      if (any(is_loss) && !all(is_loss)) paste(", except for", format_list(losses)), "."
    ),
    priority = if (has_baseline) x$table$no_worse
  )
}

#' @export
build_result_figure.metric_comparison <- function(x) {
  table <- x$table
  truncate_names <- function(names) truncate_labels(names, 18, c(table$first, table$second))
  labels <- paste0(
    truncate_names(table$first), " minus ", truncate_names(table$second),
    if (is_grouped(x$samples)) paste(" |", truncate_labels(table$within, 16))
  )
  has_baseline <- !is.null(x$baseline)
  signs <- get_metric_signs(x)
  references <- signs * x$margin[x$rows$quantity]
  is_percentage <- vapply(x$quantities, function(quantity) {
    are_proportions(view_quantity_values(x, quantity), 1)
  }, NA)[x$rows$quantity]
  build_metric_figure(
    x, labels, paste0(get_figure_metric_labels(x), ifelse(signs > 0, " (lower is better)", "")),
    cbind(table$lower, table$upper),
    legend = if (has_baseline) {
      c(
        chosen = "non-inferior", failed = "inferior", estimate = "inconclusive",
        bound = "confidence interval", reference = if (any(x$margin > 0)) "margin",
        other = "baseline"
      )
    } else {
      c(chosen = "significant", estimate = "not significant", bound = "confidence interval")
    },
    title = format_difference_title(x), x_label = describe_figure_event(x),
    allows_one_panel = has_unit_ranges(x) && all(references == references[[1]]) &&
      all(is_percentage == is_percentage[[1]]),
    chosen = if (has_baseline) table$no_worse else table$proved,
    failed = has_baseline & is_metric_inferior(x), reference = references,
    is_percentage = is_percentage
  )
}

# nolint start: object_name_linter, object_length_linter. The generic fixes this name.
#' @export
summarise_result.metric_comparison <- function(x) {
  x$ranks
}
# nolint end

# See display-violations.R.
find_metric_comparison_violations <- function(x, call) {
  check_has_baseline(x, "metric_compare", call)
  indices <- which(!x$table$no_worse)
  if (length(indices) == 0) {
    return(NULL)
  }
  rows <- vctrs::vec_slice(x$table, indices)
  signs <- get_metric_signs(x)[indices]
  excess <- orient_intervals(rows, signs)
  list(
    title = format_inferiority_title(x), rows = rows,
    remark = select_violation_notes(x$notes[indices]),
    lines = format_metric_violations(
      x, indices, label_violations(is_metric_inferior(x)[indices]),
      describe_metric_pairs(x, indices), signs * excess$upper,
      signs * x$margin[x$rows$quantity[indices]] + 0, signs, signs * excess$lower, TRUE
    )
  )
}
