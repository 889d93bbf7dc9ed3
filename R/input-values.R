# Reads the support and the scale, and checks the values against them.

# Returns `support` as two doubles in `unit`. NULL means the whole real line.
check_support <- function(support, unit, call) {
  if (is.null(support)) {
    return(c(-Inf, Inf))
  }
  endpoints <- if (is_numeric_input(support)) {
    c(as_numbers(support, "support", call, unit), use.names = FALSE)
  }
  if (length(endpoints) != 2 || anyNA(endpoints) || endpoints[[1]] >= endpoints[[2]]) {
    abort_argument(
      "support", "two increasing numbers", support, call,
      hint = "Give the minimum and maximum possible values, such as c(0, 1) or c(0, Inf)."
    )
  }
  endpoints
}

# Aborts if the values look like the bits of an integer64 read as subnormal doubles, as happens when
# ifelse() or unlist() drops the class. At most 100 values are probed before a full scan.
check_not_integer64_bits <- function(observations, support, call) {
  is_subnormal <- function(x) x != 0 & abs(x) < .Machine$double.xmin
  values <- observations$table$value
  probe <- values[seq(1, length(values), length.out = min(length(values), 100))]
  if (any(is_subnormal(probe), na.rm = TRUE) && !any(is_subnormal(support)) &&
    all(abs(values[is.finite(values)]) < .Machine$double.xmin)) {
    abort_input(c(
      "Every finite value of {.arg {observations$source$arg}} is below 1e-307, as when an
       {.cls integer64} loses its class in {.fn ifelse}.",
      i = "Convert it with {.fn as.numeric} before computing with it."
    ), call)
  }
}

# Aborts if a value is outside the support, or is NA with `missing = "error"`. Unless the support
# `is_declared`, an infinite best value is an error too, since it is probably a failure with the
# wrong sign. Returns the minimum and maximum of the values.
check_values <- function(observations, scale, missing, call, is_declared = TRUE) {
  support <- scale$support
  # Exempt the rows with a count of 0, by giving them a value within the support.
  counts <- .subset2(observations$table, "count")
  if (any(counts == 0)) {
    endpoints <- intersect(c("value", "low"), names(observations$table))
    observations$table[counts == 0, endpoints] <- clamp_to_range(0, support)
  }
  values <- observations$table$value
  extent <- core_extent(values)
  if (missing == "error" && extent$missing) {
    abort_values(observations, is.na(values), "missing", call, "Use {.code missing = \"worst\"} to
      count them as the worst possible value, or {.code missing = \"drop\"} to bound only the cases
      that would be observed.")
  }
  if (extent$min < .Machine$double.xmin && !(is.finite(extent$max) && extent$max > 1e-300)) {
    check_not_integer64_bits(observations, support, call)
  }
  min_value <- min(extent$min, .subset2(observations$table, "low"), na.rm = TRUE)
  if (min_value < support[[1]] || extent$max > support[[2]]) {
    abort_outside_support(observations, support, call)
  }
  best <- if (!is_declared) orient_values(scale, -Inf)
  if (any(c(extent$min, extent$max) == best) && extent$min <= extent$max) {
    abort_values(observations, values == best, "infinitely good", call, paste0(
      "Here a failed case is {.code ", -best, "}, not {.code ", best, "}. If {.code ", best,
      "} is a true value, give a {.arg support} that holds it."
    ))
  }
  invisible(c(extent$min, extent$max))
}

# Returns the total count of the rows where the logical `is_selected` is TRUE.
count_observations <- function(observations, is_selected) {
  sum(observations$table$count[is_selected] %||% is_selected, na.rm = TRUE)
}

abort_values <- function(observations, is_invalid, kind, call, remedy) {
  count <- count_observations(observations, is_invalid)
  abort_input(c(
    "{.arg {observations$source$arg}} has {pluralise_count(count, paste(kind, 'value'))}, the
     first {describe_position(observations, which(is_invalid)[[1]])}.",
    i = remedy
  ), call)
}

abort_outside_support <- function(observations, support, call) {
  high <- observations$table$value
  low <- observations$table$low %||% high
  excess <- pmax(support[[1]] - low, high - support[[2]], na.rm = TRUE)
  count <- count_observations(observations, excess > 0)
  index <- which.max(excess)
  value <- if (low[[index]] < support[[1]]) low[[index]] else high[[index]]
  qualifier <- if (is.null(observations$table$low)) "" else "up to "
  abort_input(c(
    "{.arg {observations$source$arg}} has {qualifier}{pluralise_count(count, 'value')} outside
     {.arg support}, [{toString(format_exactly(support))}].",
    x = "The furthest is {format_exactly(value)}, {describe_position(observations, index)}.",
    i = "Widen {.arg support} to every possible value, or cap the loss itself."
  ), call)
}

read_scale <- function(observations, input, call) {
  source <- observations$source
  # A logical column of only NA, as read.csv() returns, does not imply 0/1 losses.
  is_binary <- source$is_logical && !all(is.na(observations$table$value))
  scale <- new_scale(
    check_support(input$support %||% if (is_binary) c(0, 1), source$unit, call), input$better,
    name = source$name, unit = source$unit, histogram = !is.null(source$cumulative)
  )
  if (is_binary && identical(scale$support, c(0, 1))) {
    scale$is_binary <- TRUE
  }
  scale
}
