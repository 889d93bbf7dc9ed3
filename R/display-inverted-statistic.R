#' @export
get_result_table.inverted_statistic <- function(x) {
  new_frame(
    rank = as.double(seq_len(x$n)), level = x$levels,
    upper_level = if (x$sides == 2) x$upper_levels else NA_real_
  )
}

#' @export
get_result_overview.inverted_statistic <- function(x) {
  new_frame(
    method = x$statistic$label, n = x$n, delta = x$delta, sides = x$sides,
    critical_value = x$critical_value, crossing_probability = x$crossing_probability
  )
}

#' @export
format_result_sentence.inverted_statistic <- function(x, digits) {
  paste0(
    "With ", format_confidence(x$delta), ", the order statistics of ",
    pluralise_count(x$n, "independent uniform variable"), " are simultaneously ",
    if (x$sides == 1) "at least" else "between", " their levels from ", x$statistic$label,
    " (critical value ", format_number(x$critical_value, digits), ")."
  )
}

#' @export
build_result_report.inverted_statistic <- function(x, digits, n) {
  ranks <- unique(round(seq(x$ranks[[1]], x$ranks[[2]], length.out = 5)))
  new_report(
    paste("Levels of the", list_methods(x)[[1]]$name, "at selected ranks"),
    new_frame(
      rank = format_count(ranks),
      level = format_readably(format_number(x$levels[ranks], digits, -1)),
      upper_level = if (x$sides == 2) format_number(x$upper_levels[ranks], digits, 1)
    ),
    paste0(
      "Ranks ", format_count(x$ranks[[1]]), " to ", format_count(x$ranks[[2]]),
      " have a lower constraint. The crossing probability is ",
      if (!x$exact) "conservatively bounded by ", format_number(x$crossing_probability, digits, 1),
      "."
    ),
    lead = format_result_sentence(x, digits)
  )
}
