# A method is the user's `method` argument. The bounds-* files convert it to bound specifications.

new_method <- function(kind, label, from = 0, to = 1, ...) {
  `class<-`(list(kind = kind, label = label, from = from, to = to, ...), "riskbound_method")
}

check_method <- function(method, call, arg = "method") {
  if (!is.null(method) && !inherits(method, "riskbound_method")) {
    abort_argument(arg, "a method", method, call,
      hint = "Call one, with its brackets: berk_jones(), kolmogorov_smirnov() or direct()."
    )
  }
}

# Checks that `statistic` is a method that defines a confidence band independently of any risk.
check_statistic <- function(statistic, arg, call) {
  check_required(statistic, arg, "berk_jones()", call)
  check_method(statistic %||% NA, call, arg)
  reason <- switch(statistic$kind,
    direct = "it gives no band",
    anytime = "it has no levels for the ranks",
    truncated = "there are no risks to truncate it to"
  )
  if (!is.null(reason)) {
    abort_input(c(
      "{.arg {arg}} cannot be {.code {statistic$label}} here, since {reason}.",
      i = "Use {.code berk_jones()}, or pass {.code {statistic$label}} to {.fn risk_bound}."
    ), call)
  }
}

#' @export
format.riskbound_method <- function(x, ...) {
  x$label
}

#' @export
print.riskbound_method <- function(x, ...) {
  cat("<method> ", x$label, "\n", sep = "")
  invisible(x)
}

# Whether `method` is a confidence band, as opposed to NULL, direct() or anytime().
is_band_method <- function(method) {
  !is.null(method) && !method$kind %in% c("direct", "anytime")
}
