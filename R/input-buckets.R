#' Histogram (binned) data
#'
#' Passing `buckets()` as `counts` declares that the data are a histogram, and that the losses are
#' the *upper edges* of its buckets. Each observation is treated as interval-censored: upper
#' confidence limits use the upper edge of its bucket, and lower limits use the lower edge.
#' Estimates use the worse edge.
#'
#' The edges may be numbers, durations or strings such as `"0.25"` and `"+Inf"`, in any order. Each
#' bucket starts at the preceding edge in its sample, and the first starts at the minimum of the
#' support. The limits are valid whether the buckets are closed on the left or on the right.
#'
#' Every observation must be in a bucket, so keep the `+Inf` bucket of Prometheus. Use whole counts,
#' not rates. A bucket that starts at the maximum of `support` must be empty; if it is not, widen
#' `support`.
#'
#' | Source | Arguments |
#' |---|---|
#' | Prometheus | `le ~ 1`, with `counts = buckets(value, cumulative = TRUE)` |
#' | OpenTelemetry | `c(explicit_bounds, Inf)`, with `counts = buckets(bucket_counts, FALSE)` |
#' | HdrHistogram percentiles | `Value ~ 1`, with `counts = buckets(TotalCount, TRUE)` |
#' | [hist()] | `h$breaks[-1]`, with `counts = buckets(h$counts, cumulative = FALSE)` |
#'
#' @section Several servers or scrapes:
#' Each sample must be a single histogram. Sum the counts of several servers by edge only if all the
#' servers have the same edges, and first convert text edges with `as.numeric()` so that `"1"` and
#' `"1.0"` match. If the edges differ, treat the servers as strata and give their proportions of the
#' traffic as `mix`: `le ~ 1 | server`, with `mix = c(a = 0.75, b = 0.25)`.
#'
#' A scrape of a counter includes the observations of all earlier scrapes. Use only the latest
#' scrape, or subtract an earlier one for each server to obtain the observations between the two.
#' After a counter reset, use that server's later scrape without subtracting; its observations
#' between the earlier scrape and the reset are lost.
#'
#' @section Rounded edges:
#' HdrHistogram rounds `Value`, so an edge can be repeated while `TotalCount` increases. Such
#' buckets are merged. It is an error if the rows appear to be several histograms instead, that is,
#' if every edge is repeated equally often, the sequence of edges restarts, or an infinite edge is
#' repeated or has a positive count.
#'
#' With rounded edges, the limits apply to losses that are rounded in the same way. For the
#' unrounded losses, shift the edges by half a unit in the last digit. With three decimals, take
#' upper limits from `Value + 0.0005 ~ 1`, and lower limits (including bounds on scores) from
#' `pmax(Value - 0.0005, 0) ~ 1`.
#'
#' @param n A numeric vector of whole numbers with one count for each edge, or a matrix or data
#'   frame with one such column for each model.
#' @param cumulative A logical value: `TRUE` if each count includes all lower buckets, and `FALSE`
#'   otherwise.
#' @return An object of class `riskbound_buckets`, to pass as `counts`.
#' @examples
#' scrape <- data.frame(le = c("0.1", "0.25", "0.5", "1", "+Inf"), n = c(700, 920, 985, 999, 1000))
#' risk_bound(le ~ 1, value_at_risk(0.9), data = scrape, counts = buckets(n, cumulative = TRUE))
#' @concept histogram
#' @concept binned data
#' @concept interval-censored
#' @concept Prometheus
#' @concept OpenTelemetry
#' @concept HdrHistogram
#' @export
buckets <- function(n, cumulative) {
  call <- environment()
  check_required(n, "n", "c(700, 920, 1000)", call)
  check_required(cumulative, "cumulative", "TRUE", call)
  cumulative <- check_flag(cumulative, "cumulative", call)
  structure(list(n = n, cumulative = cumulative), class = "riskbound_buckets")
}

# Returns `edges` as numbers, repeated for each column of the counts `n`. `labels` is a list with
# the predictor and group of each edge, either of which may be NULL.
as_edges <- function(edges, n, labels, arg, call) {
  check_edge_count(edges, n, arg, call)
  if (is.character(edges) || is.factor(edges)) {
    text <- as.character(edges)
    edges <- suppressWarnings(as.double(text))
    if (anyNA(edges)) {
      abort_input(c(
        "{.arg {arg}} must hold the upper edges of buckets, not {.val {text[is.na(edges)][[1]]}}.",
        i = "Give each as a number or {.val +Inf}, and remove other series, such as a sum.",
        i = if (any(grepl("[0-9],[0-9]", text))) "{suggest_number_parser(text)}"
      ), call)
    }
    check_edge_spelling(text, edges, labels, call)
  }
  if (is_numeric_input(edges) && NCOL(edges) == 1 && NCOL(n) > 1) {
    edges <- stats::setNames(rep(list(edges), ncol(n)), colnames(n))
  }
  edges
}

# Aborts if the numbers of `edges` and of counts `n` differ by exactly one, which has a specific
# remedy. read_counts() reports any other mismatch.
check_edge_count <- function(edges, n, arg, call) {
  count_rows_by_column <- function(x) if (is_column_list(x)) lengths(x) else NROW(x)
  edge_count <- unique(count_rows_by_column(edges))
  bucket_count <- unique(count_rows_by_column(n))
  if (length(edge_count) == 0 || length(edge_count) != length(bucket_count)) {
    return(invisible())
  }
  hint <- if (all(bucket_count == edge_count + 1)) {
    "If the last bucket has no upper edge, as in OpenTelemetry, append {.code Inf} to the edges:
     {.code c(edges, Inf)}."
  } else if (all(bucket_count == edge_count - 1)) {
    "If the first edge is a lower edge, as in {.fn hist}, remove it: {.code edges[-1]}."
  }
  if (!is.null(hint)) {
    abort_input(c(
      "{.fn buckets} needs one upper edge for each count, but {.arg {arg}} has
       {pluralise_count(edge_count[[1]], 'edge')} for
       {pluralise_count(bucket_count[[1]], 'count')}.",
      i = hint
    ), call)
  }
}

server_hints <- c(
  i = "Sum the counts of several servers by edge only if their edges all match.",
  i = "Otherwise give the server as {.arg group}, or as in {.code le ~ 1 | server}. To pool the
       groups, give each server's proportion of the traffic as {.arg mix}."
)

# Aborts if one sample has two values of `text` for one numeric edge: after a sum by text edge, each
# has the counts of only some servers. `edges` are compared to 15 digits, so "0.3" and
# "0.30000000000000004" are equal.
check_edge_spelling <- function(text, edges, labels, call) {
  # recycle_over_columns() reports labels of the wrong type or length.
  labels <- Filter(function(label) is.atomic(label) && length(label) == length(text), labels)
  keys <- new_frame(edge = signif(edges, 15), lapply(labels, vctrs::vec_group_id))
  first_spelling <- text[vctrs::vec_duplicate_id(keys)]
  index <- match(TRUE, text != first_spelling)
  if (!is.na(index)) {
    abort_input(c(
      "One edge is spelled two ways in one sample, {.val {first_spelling[[index]]}} and
       {.val {text[[index]]}}, so the rows may come from several servers.",
      i = "Convert the edges with {.code signif(as.numeric(as.character(le)), 15)}, and then sum
           the counts by edge.",
      server_hints
    ), call)
  }
}

# Converts `observations`, sorted by sample, to one row per bucket: its upper edge `value`, its
# lower edge `low` and its non-cumulative `count`. Repeated edges are merged.
read_buckets <- function(observations, support, call) {
  table <- observations$table
  if (anyNA(table$value)) {
    abort_input("{.arg {observations$source$arg}} has a missing edge.", call)
  }
  sizes <- observations$blocks$size
  sample <- rep.int(seq_along(sizes), sizes)
  order <- order(sample, table$value, table$count, method = "radix")
  edges <- table$value[order]
  counts <- table$count[order]
  first_rows <- get_offsets(sizes)[sizes > 0] + 1
  lag_in_sample <- function(x, initial) {
    x <- c(initial, x)[seq_along(x)]
    x[first_rows] <- initial
    x
  }
  low <- lag_in_sample(edges, -Inf)
  is_repeated <- edges == low
  is_repeated[first_rows] <- FALSE
  if (observations$source$cumulative) {
    counts <- counts - lag_in_sample(counts, 0)
    check_repeated_edges(table$value, edges, counts, sample, is_repeated, call)
    check_cumulative_counts(counts, edges, call)
  } else if (any(is_repeated)) {
    check_single_bucket_layout(edges, sample, is_repeated, call)
  }
  if (any(is_repeated)) {
    low <- low[!is_repeated]
    edges <- edges[!is_repeated]
    counts <- core_totals(counts, cumsum(!is_repeated), length(edges))
    observations$blocks$size <- as.double(tabulate(sample[!is_repeated], length(sizes)))
  }
  # Clip a bucket that overlaps the support. One wholly above it is left for check_values().
  excess_rows <- which(edges > support[[2]])
  edges[excess_rows[low[excess_rows] < support[[2]]]] <- support[[2]]
  observations$table <- new_frame(
    value = edges, low = pmin(pmax(low, support[[1]]), edges), count = counts
  )
  observations$source$location <- "among the buckets"
  observations
}

# Aborts if the repeated edges of a sample indicate several histograms. In one HdrHistogram, a line
# repeats when several percentiles fall in one bucket, and an edge repeats with a higher count when
# several buckets round to it. `input_edges` are the sorted `edges` in their input order, and
# `increments` are the differences of the cumulative counts.
check_repeated_edges <- function(input_edges, edges, increments, sample, is_repeated, call) {
  is_increasing <- is_repeated & increments > 0
  affected_rows <- which(sample %in% sample[is_increasing])
  for (rows in split(affected_rows, sample[affected_rows])) {
    if (has_stacked_series(input_edges[rows], edges[rows], increments[rows], is_repeated[rows])) {
      abort_input(c(
        "The edge {format_exactly(edges[rows][is_increasing[rows]][[1]])} has several cumulative
         counts in one sample, so the rows may come from several scrapes or servers.",
        i = "Keep only the latest scrape of each server. For one HdrHistogram with rounded edges,
             keep only the largest total of each edge.",
        server_hints
      ), call)
    }
  }
}

# Whether the rows of one sample are several concatenated histograms, as opposed to one histogram
# with rounded edges. The arguments are as in check_repeated_edges().
has_stacked_series <- function(input_edges, edges, increments, is_repeated) {
  multiplicity <- tabulate(cumsum(!is_repeated))
  any(increments < 0) || all(multiplicity == multiplicity[[1]]) ||
    any(edges == Inf & (is_repeated | increments > 0)) ||
    has_sorted_runs(input_edges) || has_sorted_runs(-input_edges)
}

# Whether `x` is a concatenation of ascending runs: at least two, each with two or more distinct
# values.
has_sorted_runs <- function(x) {
  x <- vctrs::vec_unrep(x)$key
  run_lengths <- diff(c(0, which(diff(x) < 0), length(x)))
  length(run_lengths) > 1 && all(run_lengths > 1)
}

check_cumulative_counts <- function(increments, edges, call) {
  index <- match(TRUE, increments < 0)
  if (!is.na(index)) {
    abort_input(c(
      "Cumulative counts cannot decrease, but they do at the edge
       {format_exactly(edges[[index]])}.",
      server_hints,
      i = counter_reset_hint,
      i = "Use {.code cumulative = FALSE} only if the rows are one histogram in which each count is
           of its own bucket alone."
    ), call)
  }
}

# Aborts unless the edges of each sample occur equally often. Merging histograms with different
# edges would give some bucket a wrong lower edge.
check_single_bucket_layout <- function(edges, sample, is_repeated, call) {
  multiplicity <- tabulate(cumsum(!is_repeated))
  sample <- sample[!is_repeated]
  index <- match(TRUE, multiplicity != multiplicity[match(sample, sample)])
  if (!is.na(index)) {
    abort_input(c(
      "The edge {format_exactly(edges[!is_repeated][[index]])} does not occur as often as the others
       in its sample, so the rows may mix histograms.",
      server_hints
    ), call)
  }
}
