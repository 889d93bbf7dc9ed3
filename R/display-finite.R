# Formats the size of a finite population, and the limits on a proportion as numbers of its items.

# Whether the sample of each of a table's `rows` is its whole population. Empty for another design.
are_censuses <- function(rows) {
  rows[["n"]] == rows[["population_size"]]
}

# The columns `population` and, for a proportion, `count` of the `rows` of a report. NULL for
# another design.
format_population_columns <- function(x, rows) {
  design <- x$samples$design
  if (!is_finite_design(design)) {
    return(NULL)
  }
  if (inherits(x, "risk_certificate") && design$has_proportion) {
    rows$bound <- compute_certificate_bounds(x, rows$index)
  }
  rows <- add_population_counts(rows, x$samples, x$analysis$risks)
  counts <- unname(as.list(rows[startsWith(names(rows), "count_")]))
  list(population = format_count(rows$population_size), count = if (length(counts) > 0) {
    text <- do.call(paste, c(lapply(counts, format_count), sep = " to "))
    relation <- if (length(counts) == 1) choose_by_direction(x$samples$scale, "<= ", ">= ")
    ifelse(is.na(counts[[1]]), "", paste0(relation, text))
  })
}

# A sentence with the limits of a result of one row as numbers of items, or NULL. Numeric values
# that were not sampled need not be 0 or 1, so the claim is then on their total.
describe_population_count <- function(x) {
  row <- x$table
  counts <- unlist(row[startsWith(names(row), "count_")])
  if (length(counts) == 0) {
    return(NULL)
  }
  limits <- format_count(unique(counts))
  amount <- if (length(limits) == 2) {
    paste("between", limits[[1]], "and", limits[[2]])
  } else {
    paste(if (length(counts) == 2) "exactly" else get_bound_relation(x$samples$scale), limits)
  }
  quantity <- if (isTRUE(x$samples$scale$is_binary)) "number of TRUE values" else "total"
  paste0("Equivalently, the ", quantity, " in the population is ", amount, ".")
}
