# Parses a term of a formula into a tree of columns, constants and supported functions, and
# translates the tree to SQL.

# Functions that make labels. R applies them to the labels that the database returns.
label_functions <- c(
  "(", "I", "factor", "as.factor", "ordered", "as.character", "paste", "paste0", "interaction"
)

abort_term <- function(expr, reason, call) {
  abort_input(c(
    "{.code {deparse1(expr)}} has no SQL translation that is certain to give R's value.",
    x = "{reason}",
    i = "Add the column with {.fn dplyr::mutate}, where the database's own rules apply."
  ), call)
}

abort_no_column <- function(name, call) {
  abort_input("{.arg data} has no column {.val {name}}.", call)
}

# The parse tree of the quosure `term`, given the table's column names `columns`. A node has `expr`,
# and one of `column`, `constant`, or a function's `name` with its `arguments`.
parse_term <- function(term, columns, call) {
  env <- rlang::quo_get_env(term)
  mask <- new_signalling_mask(columns)
  parse <- function(expr) {
    column <- get_column_name(expr, env)
    if (isTRUE(column %in% columns)) {
      return(list(expr = expr, column = column))
    }
    constant <- evaluate_constant(expr, mask, env, call)
    if (!is.null(constant)) {
      return(c(list(expr = expr), constant))
    }
    name <- match_known_function(expr[[1]], env)
    if (is.null(name)) {
      abort_term(expr, sprintf("`%s()` is not a supported function.", deparse1(expr[[1]])), call)
    }
    list(expr = expr, name = name, arguments = lapply(as.list(expr)[-1], parse))
  }
  tree <- parse(rlang::quo_squash(term))
  if (length(list_columns(tree)) == 0) {
    abort_no_column(deparse1(tree$expr), call)
  }
  tree
}

get_column_name <- function(expr, env) {
  if (is.symbol(expr)) {
    return(as.character(expr))
  }
  if (rlang::is_call(expr, c("$", "[[")) && identical(expr[[2]], quote(.data))) {
    as.character(if (rlang::is_call(expr, "$")) expr[[3]] else eval(expr[[3]], env))
  }
}

# A data mask that signals `riskbound_column_read` when any of `columns` is read.
new_signalling_mask <- function(columns) {
  bindings <- new.env(parent = emptyenv())
  signal_read <- function() rlang::signal("A column was read.", "riskbound_column_read")
  for (column in columns) makeActiveBinding(column, signal_read, bindings)
  mask <- rlang::new_data_mask(bindings)
  mask$.data <- rlang::as_data_pronoun(mask)
  mask
}

# Returns `list(constant = )` with the value of `expr`, or NULL if evaluating it reads a column.
evaluate_constant <- function(expr, mask, env, call) {
  if (is.symbol(expr) && is.function(get0(as.character(expr), env, ifnotfound = identity))) {
    abort_no_column(as.character(expr), call)
  }
  tryCatch(
    list(constant = rlang::eval_tidy(expr, mask, env)),
    riskbound_column_read = function(condition) NULL,
    error = function(error) {
      # A supported function's arguments are parsed next, which identifies the one that fails.
      if (!is.call(expr) || is.null(match_known_function(expr[[1]], env))) {
        abort_input("Cannot evaluate {.code {deparse1(expr)}}: {conditionMessage(error)}.", call)
      }
    }
  )
}

# The name of the base R function that `callee` refers to, or NULL if it has no translation or the
# user has redefined it.
match_known_function <- function(callee, env) {
  if (rlang::is_call(callee, "::") && identical(callee[[2]], quote(base))) {
    return(match_known_function(callee[[3]], baseenv()))
  }
  name <- if (is.symbol(callee)) as.character(callee)
  if (isTRUE(name %in% c(names(sql_operators), label_functions))) {
    definition <- get0(name, env, mode = "function")
    # bit64 masks some base functions without changing their semantics.
    from_bit64 <- environmentName(environment(definition)) == "bit64"
    if (identical(definition, baseenv()[[name]]) || isTRUE(from_bit64)) name
  }
}

is_constant <- function(node) "constant" %in% names(node)

list_columns <- function(node) unique(c(node$column, unlist(lapply(node$arguments, list_columns))))

# The SQL value of the R constant `x`. Its `sql` is NULL unless `x` has length 1; only `%in%`
# accepts other lengths.
as_sql_value <- function(x, engine) {
  if (is.object(x) || !(is.numeric(x) || is.logical(x) || is.character(x))) {
    abort_operand(sprintf("Constants must be plain numbers or text, not %s.", describe_type(x)))
  }
  x <- as.vector(x)
  sql <- if (length(x) != 1) {
    NULL
  } else if (is.character(x)) {
    # A constant would otherwise take the session's default collation.
    fill_sql(engine$exact_text, x = build_text_sql(x, engine))
  } else if (is.logical(x)) {
    sprintf("(1 = %s)", if (is.na(x)) "CAST(NULL AS INTEGER)" else as.integer(x))
  } else {
    build_number_sql(as.double(x), engine)
  }
  new_sql_value(sql, if (is.character(x)) "text" else typeof(x), constant = x)
}

# The SQL value of the parse tree `node`. `columns` holds the SQL value of each column.
translate_node <- function(node, columns, engine) {
  if (!is.null(node$column)) {
    return(columns[[node$column]])
  }
  abort_node <- function(reason) abort_term(node$expr, reason, engine$call)
  rethrow <- function(error) {
    has_reason <- inherits(error, "riskbound_untranslatable")
    abort_node(if (has_reason) conditionMessage(error) else "These arguments are not supported.")
  }
  if (is_constant(node)) {
    return(tryCatch(as_sql_value(node$constant, engine), riskbound_untranslatable = rethrow))
  }
  operator <- sql_operators[[node$name]]
  if (is.null(operator)) {
    abort_node(sprintf("`%s()` can only make the labels of a predictor or group.", node$name))
  }
  arguments <- lapply(node$arguments, translate_node, columns, engine)
  scalars <- if (node$name == "%in%") arguments[1] else arguments
  if (any(vapply(scalars, function(value) is.null(value$sql), NA))) {
    abort_node("A constant must have length 1, since a table's rows have no order.")
  }
  # Calling the operator matches its arguments as R would.
  value <- tryCatch(do.call(operator, c(list(engine = engine), arguments)), error = rethrow)
  new_sql_value(value$sql, value$type, collect_checks(arguments))
}
