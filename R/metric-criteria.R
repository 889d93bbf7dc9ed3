# Reads the criteria of certify_metrics(), and tests them.

criterion_examples <- "For example, {.code sens >= 0.8} or {.code quantile(latency, 0.99) <= 500}."

# Returns a quantity for each of the quosures `criteria`.
read_criteria <- function(criteria, call) {
  if (length(criteria) == 0) {
    abort_input(c("There are no criteria.", i = criterion_examples), call)
  }
  quantities <- unname(Map(read_criterion, criteria, rlang::names2(criteria), list(call)))
  labels <- make.unique(vapply(quantities, `[[`, "", "criterion"), sep = " #")
  Map(replace, quantities, "criterion", labels)
}

read_criterion <- function(criterion, name, call) {
  expr <- rlang::quo_get_expr(criterion)
  env <- rlang::quo_get_env(criterion)
  while (rlang::is_call(expr, "(")) expr <- expr[[2]]
  text <- deparse1(rlang::quo_squash(expr))
  if (!rlang::is_call(expr, c(">=", "<="))) {
    abort_input(c(
      "A criterion must be {.code quantity >= number} or {.code quantity <= number}, not
       {.code {paste(c(if (nzchar(name)) name, text), collapse = ' = ')}}.",
      i = criterion_examples,
      i = if (rlang::is_call(expr, c("&", "&&"))) "Separate several criteria with commas.",
      i = if (rlang::is_call(expr, c(">", "<"))) "A strict inequality cannot be tested.",
      i = if (is.symbol(expr)) "Give a column by its argument's name, as in {.code truth = y}.",
      i = if (nzchar(name)) "The arguments are {.arg {names(formals(rlang::frame_fn(call)))[-2]}}."
    ), call)
  }
  is_reversed <- !is_quantity_expression(expr[[2]]) && is_quantity_expression(expr[[3]])
  side <- if (rlang::is_call(expr, ">=") != is_reversed) "lower" else "upper"
  quantity <- read_criterion_quantity(expr[[2 + is_reversed]], side, env, call)
  target <- evaluate_criterion_number(expr[[3 - is_reversed]], env, text, call)
  if (!is_numeric_input(target) || is.logical(target) || !isTRUE(is.finite(target))) {
    abort_input(
      "The target of {.code {text}} must be one finite number, not {describe_value(target)}.", call
    )
  }
  if (!nzchar(name)) {
    value <- if (is.object(target)) format(target) else format_exactly(as.double(target))
    name <- paste(quantity$name, if (side == "lower") ">=" else "<=", value)
  }
  c(quantity, list(criterion = enc2utf8(name), side = side, target = target))
}

column_functions <- list(
  mean = function(x) NULL, quantile = function(x, probs) NULL, cvar = function(x, beta) NULL
)

is_quantity_expression <- function(expr) {
  rlang::is_call(expr, names(column_functions)) || rlang::as_label(expr) %in% list_metric_names()
}

# Evaluates `expr`, a number in the criterion `text`, without the columns of the data.
evaluate_criterion_number <- function(expr, env, text, call) {
  tryCatch(rlang::eval_tidy(expr, NULL, env), error = function(error) {
    abort_input(c(
      "Cannot evaluate {.code {rlang::as_label(expr)}} in {.code {text}}:
       {conditionMessage(error)}.",
      i = "It must be a prespecified constant, and so cannot use the columns."
    ), call)
  })
}

read_criterion_quantity <- function(expr, side, env, call) {
  text <- deparse1(rlang::quo_squash(expr))
  if (is.symbol(expr) || rlang::is_string(expr)) {
    check_metric_names(as.character(expr), call)
    return(new_metric_quantity(as.character(expr)))
  }
  kind <- if (rlang::is_call(expr, names(column_functions))) rlang::call_name(expr)
  prototype <- if (!is.null(kind)) column_functions[[kind]]
  arguments <- tryCatch(as.list(match.call(prototype, expr))[-1], error = function(error) NULL)
  if (is.null(kind) || length(arguments) != length(formals(prototype))) {
    abort_input(c(
      "{.code {text}} is not a quantity that can be certified.",
      i = "Use the name of a metric, {.code mean(column)}, {.code quantile(column, p)} or
           {.code cvar(column, beta)}.",
      i = if (rlang::is_call(expr, "median")) "The median is {.code quantile(column, 0.5)}.",
      i = if ("na.rm" %in% names(expr)) "For missing values, set {.arg missing}."
    ), call)
  }
  level <- if (kind != "mean") {
    arg <- if (kind == "cvar") "beta" else "p"
    check_level(
      evaluate_criterion_number(arguments[[2]], env, text, call), arg, call, c(if (arg == "p") 0, 1)
    )
  }
  term <- rlang::as_quosure(arguments[[1]], env)
  quantity <- list(
    name = text, risk = if (kind == "cvar") cvar(level) else expected_loss(),
    better = if (side == "lower") "higher" else "lower",
    column = deparse1(rlang::quo_squash(term), backtick = FALSE), term = term,
    level = if (kind == "quantile") level
  )
  replace(quantity, "risk", list(get_side_risk(quantity, side)))
}

# Returns the target of `quantity` as a number on its `scale`.
check_criterion_target <- function(quantity, scale, call) {
  target <- as.vector(as_numbers(quantity$target, quantity$criterion, call, scale$unit))
  range <- if (isTRUE(scale$is_binary)) c(0, 1) else get_quantity_definition(quantity)$range
  if (any(target < range[1], target > range[2])) {
    abort_input(c(
      "The target of {.code {quantity$name}} must be from {range[[1]]} to {range[[2]]}, not
       {format_exactly(target)}.",
      i = suggest_proportion(target)
    ), call)
  }
  target
}

# The steps of invert_criterion_test(), as interpolation weights between the limits at `level` (0)
# and at `alpha` (1).
criterion_bound_steps <- c(0, 0.01, 0.1, 0.3)

# Returns a target that the test of one `sample`, which is constructed for `alpha`, rejects at the
# higher `level`. `bound`, its limit at `alpha`, is such a target. The result is a pointwise
# confidence bound although `level` depends on the data; see invert_row_tests().
invert_criterion_test <- function(evaluate, sample, side, alpha, level, bound) {
  initial <- evaluate(sample, level)[[side]]
  candidates <- initial + criterion_bound_steps * (bound - initial)
  is_rejected <- function(target) evaluate(sample, alpha, target)$p_value <= level
  Find(is_rejected, candidates[is.finite(candidates)], nomatch = bound)
}

# Adds `bound`, `decision` and `opposite_bound` to the `rows` of one criterion, which has a row for
# each sample. `tests` is from get_row_tests(), and `get_evaluator(side)` gives its evaluators.
decide_criterion <- function(rows, tests, quantity, get_evaluator, alpha, failure_alpha) {
  side <- quantity$side
  opposite <- setdiff(c("lower", "upper"), side)
  sign <- if (side == "upper") 1 else -1
  bounds <- rows[[side]]
  relaxed_rows <- which(tests$alpha > alpha & !is.na(rows$estimate))
  evaluate <- if (length(relaxed_rows) > 0) get_evaluator(side)
  for (sample in relaxed_rows) {
    bounds[[sample]] <-
      invert_criterion_test(evaluate, sample, side, alpha, tests$alpha[[sample]], bounds[[sample]])
  }
  rows$bound <- sign * reconcile_bounds(
    sign * bounds, sign * quantity$target, tests$is_rejected, max(sign * quantity$scale$support)
  ) + 0
  rows$opposite_bound <- NA_real_
  violating_rows <- which(!tests$is_rejected & sign * rows$estimate > sign * quantity$target)
  if (length(violating_rows) > 0 && failure_alpha >= input_limits$alpha) {
    limits <- get_evaluator(opposite)(violating_rows, failure_alpha)
    rows$opposite_bound[violating_rows] <- limits[[opposite]]
  }
  rows$decision <- replace(
    ifelse(tests$is_rejected, "pass", "inconclusive"),
    which(sign * rows$opposite_bound > sign * quantity$target), "fail"
  )
  rows
}
