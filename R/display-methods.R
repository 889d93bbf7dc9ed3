#' Printing, plotting and reporting results
#'
#' Every result of the package has these methods.
#'
#' | Method | Gives |
#' |---|---|
#' | `print()` | The result in words; for several bounds, a table. Bounds are rounded outward. |
#' | `format()` | The result in words, as one string. |
#' | `as.data.frame()` | Every row, unrounded. |
#' | `generics::tidy()` | The same, with broom's `conf.low`, `conf.high` and any `p.value`. |
#' | `confint()` | A matrix of the `lower` and `upper` confidence limits, with named rows. |
#' | `summary()` | A data frame; see below. |
#' | `$`, `[[` | A column of `as.data.frame()`, or a documented field. Any other name is an error. |
#' | `generics::glance()` | One row of settings. |
#' | `plot()`, `ggplot2::autoplot()` | The same figure, in base graphics or as a ggplot. |
#' | `knitr::knit_print()` | In a chunk, the table and the guarantee; inline, the sentence. |
#'
#' In R Markdown and `.Rnw` files, put the result itself in the inline code, and not `format()` of
#' it: characters such as `_`, `<` and `%` are then escaped. Results are plain lists that carry a
#' `format_version`, and survive [saveRDS()]. They contain the losses, so a saved result is as
#' confidential as the data.
#'
#' @section Confidence intervals and summaries:
#' The intervals of one result are simultaneous, except those of a certificate or a one-sided
#' comparison, which are pointwise. The open side of a one-sided bound is the end of the support.
#'
#' | Result of | `confint()` has a row for | `summary()` gives |
#' |---|---|---|
#' | [risk_bound()] | Each model, group and risk | Each model's worst group, for each risk |
#' | [risk_ci()] | Each model, group and risk | Every row |
#' | [tolerance_interval()] | Each model and group: its tolerance limits | Every row |
#' | [certify()] | Each model, group and risk | Each model's result and counts of decisions |
#' | [risk_compare()] | Each difference | Each model's possible ranks, or one-sided result |
#' | [risk_gap()] | Each difference | Every row |
#' | [metric_ci()] | Each model, group and metric | Every row |
#' | [metric_compare()] | Each difference | Each model's possible ranks |
#' | [certify_metrics()] | Each model, group and criterion | Each model's result and decisions |
#' | [risk_monitor()] | Each series, at the latest analysis | The rows of the latest analysis |
#' | [cdf_bound()] | The distribution function at each observed value | Limits on three quantiles |
#' | A threshold calibration | Each group and loss, at its selected threshold | The same rows |
#' | [invert_statistic()] | None: it is an error | One row of settings |
#'
#' @param x,object A result.
#' @param digits A whole number from 1 to 15: the significant digits to show. A limit gets more if
#'   rounding would otherwise take it to or past its target or margin.
#' @param n A whole number, or `Inf`: the most rows to show. A longer table is cut to each
#'   model's worst group, and then to the best models.
#' @param parm The names or indices of the rows to return. The default is all rows.
#' @param level,conf.level `NULL`, or the result's own confidence level, `1 - delta`. Any other is
#'   an error, in `tidy()` too: compute the result again with another `delta`.
#' @param main,xlab,ylab `NULL`, or a string to replace the title or an axis label.
#' @param row.names,optional,... Not used. `plot()` refuses other arguments; to restyle a figure,
#'   add to its `autoplot()`.
#' @return `print()` and `plot()` return `x` invisibly; for the others see the tables.
#' @examples
#' bounds <- risk_bound(mortality_losses[1:3], cvar(0.9), support = c(0, 1))
#' print(bounds, digits = 3)
#' format(bounds)
#' as.data.frame(bounds)
#' confint(bounds)
#' plot(bounds)
#' @concept broom
#' @concept tidy
#' @concept confint
#' @concept ggplot2
#' @concept knitr
#' @name riskbound-results
NULL

check_digits <- function(digits, call) {
  check_number(digits, "digits", 1, 15, call, whole = TRUE)
}

# Validates `digits` and `n`, upgrades `x` to the current format, and returns its report.
build_checked_report <- function(x, digits, n, call) {
  n <- check_number(n, "n", 1, Inf, call, whole = TRUE)
  build_result_report(upgrade_result(x), check_digits(digits, call), n)
}

#' @rdname riskbound-results
#' @export
print.riskbound_result <- function(x, ..., digits = 4, n = 20) {
  writeLines(format_report_text(build_checked_report(x, digits, n, environment())))
  invisible(x)
}

#' @rdname riskbound-results
#' @export
format.riskbound_result <- function(x, ..., digits = 4) {
  format_result_sentence(upgrade_result(x), check_digits(digits, environment()))
}

# nolint start: object_name_linter. The generics fix these names.
#' @rdname riskbound-results
#' @export
as.data.frame.riskbound_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  # A copy, since data.table would change the result's own columns in place.
  rlang::duplicate(get_result_table(upgrade_result(x)))
}

#' @rdname riskbound-results
#' @export
plot.riskbound_result <- function(x, ..., main = NULL, xlab = NULL, ylab = NULL) {
  check_no_dots(...)
  figure <- build_titled_figure(upgrade_result(x))
  figure[c("title", "x", "y")] <- list(
    main %||% figure$title, xlab %||% figure$x, ylab %||% figure$y
  )
  draw_figure(figure)
  invisible(x)
}

#' @rdname riskbound-results
#' @importFrom stats confint
#' @export
confint.riskbound_result <- function(object, parm, level = NULL, ..., conf.level = NULL) {
  call <- environment()
  check_no_dots(...)
  x <- upgrade_result(object)
  if (inherits(x, "inverted_statistic")) {
    abort_input(c(
      "{.arg object} is an {.cls inverted_statistic}, which has no confidence limits.",
      i = "For a confidence band from data, use {.fn cdf_bound}."
    ), call)
  }
  check_result_level(level, "level", x, call)
  check_result_level(conf.level, "conf.level", x, call)
  rows <- get_interval_rows(x)
  intervals <- do.call(cbind, get_row_intervals(x, rows))
  rownames(intervals) <- format_interval_names(x, rows)
  if (missing(parm)) intervals else intervals[match_parm(parm, intervals, call), , drop = FALSE]
}

# The indices of the rows of `intervals` that `parm` selects.
match_parm <- function(parm, intervals, call) {
  tryCatch(
    vctrs::vec_as_location(parm, nrow(intervals), rownames(intervals), missing = "error"),
    error = function(error) {
      hint <- paste0("The rows are ", format_list(dQuote(rownames(intervals), FALSE), 8), ".")
      abort_argument("parm", "names or indices of rows", parm, call, hint)
    }
  )
}

#' @rdname riskbound-results
#' @export
summary.riskbound_result <- function(object, ...) {
  check_no_dots(...)
  rlang::duplicate(summarise_result(upgrade_result(object)))
}

#' @importFrom utils head
#' @export
head.riskbound_result <- function(x, ...) {
  utils::head(get_result_table(upgrade_result(x)), ...)
}

#' @exportS3Method generics::tidy
tidy.riskbound_result <- function(x, ..., conf.level = NULL) {
  x <- upgrade_result(x)
  check_result_level(conf.level, "conf.level", x, environment())
  rows <- as.data.frame(x)
  intervals <- get_row_intervals(x, rows)
  new_frame(
    rows, conf.low = intervals$lower, conf.high = intervals$upper, p.value = rows[["p_value"]]
  )
}

#' @exportS3Method generics::glance
glance.riskbound_result <- function(x, ...) {
  get_result_overview(upgrade_result(x))
}

#' @exportS3Method ggplot2::autoplot
autoplot.riskbound_result <- function(object, ...) {
  check_no_dots(...)
  build_ggplot(build_titled_figure(upgrade_result(object)))
}

#' @exportS3Method knitr::knit_print
knit_print.riskbound_result <- function(x, ..., inline = FALSE, digits = 4, n = 20) {
  formatters <- get_knit_formatters()
  if (inline) {
    return(formatters$escape(format(x, digits = digits)))
  }
  report <- build_checked_report(x, digits, n, environment())
  formatters$report(append_provenance(report, upgrade_result(x)))
}
# nolint end
