# Label terms. The database groups by a term's operands, and R evaluates the term on the result, so
# that `factor(size, levels)` and `paste(a, b)` have R's semantics.

is_label_call <- function(node) isTRUE(node$name %in% label_functions)

# The operands of the label term `node`, which the database groups by, in the order in which
# evaluate_labels() consumes them.
list_label_operands <- function(node) {
  if (is_label_call(node)) {
    return(do.call(c, unname(lapply(node$arguments, list_label_operands))))
  }
  if (is_constant(node)) list() else list(node)
}

# Rejects calls that are not elementwise, since R evaluates them on bins and not on rows.
check_label_call <- function(node, call) {
  if (!is_label_call(node)) {
    return(invisible())
  }
  is_literal <- vapply(node$arguments, is_constant, NA)
  is_named <- nzchar(rlang::names2(node$arguments))
  is_vector <- vapply(node$arguments, function(argument) length(argument$constant) > 1, NA)
  concatenates <- node$name %in% c("paste", "paste0", "interaction")
  if (concatenates && any(is_vector | rlang::names2(node$arguments) == "collapse")) {
    abort_term(node$expr, "Its constants must have length 1, without `collapse`.", call)
  }
  if (!concatenates && (sum(!is_literal) > 1 || (is_literal[[1]] && !is_named[[1]]))) {
    abort_term(node$expr, "Only its first argument may use a column.", call)
  }
  for (argument in node$arguments) check_label_call(argument, call)
}

# The SQL value to group by for the operand `node`. `is_whole_term` says that no label function
# encloses it.
translate_label <- function(node, is_whole_term, columns, engine) {
  value <- translate_node(node, columns, engine)
  if (is.null(node$column)) {
    return(value)
  }
  if (is.null(value$label)) {
    abort_input("Column {.field {node$column}} must hold labels, not {value$type}.", engine$call)
  }
  type <- if (value$type %in% c("logical", "text", "factor")) value$type else "column"
  # NaN is a missing label, except within a call such as paste().
  sql <- if (value$type == "double" && is_whole_term && engine$has_nan) {
    sprintf("CASE WHEN %s IS NOT NULL THEN %s END", value$sql, value$label)
  } else {
    value$label
  }
  new_sql_value(sql, if (isTRUE(value$is_digits)) "digits" else type, value$label_checks)
}

# Evaluates the label term `node`. `operands` holds a vector for each of list_label_operands(node).
evaluate_labels <- function(node, operands, call) {
  index <- 0
  evaluate <- function(node) {
    if (is_constant(node)) {
      return(node$constant)
    }
    if (is_label_call(node)) {
      return(do.call(baseenv()[[node$name]], lapply(node$arguments, evaluate), quote = TRUE))
    }
    index <<- index + 1
    operands[[index]]
  }
  withCallingHandlers(evaluate(node), error = function(error) {
    abort_input("Cannot evaluate {.code {deparse1(node$expr)}}: {conditionMessage(error)}.", call)
  })
}

restore_label_type <- function(labels, type) {
  switch(type,
    logical = as.logical(labels),
    integer = if (fits_integer(labels)) as.integer(labels) else labels,
    digits = parse_numeric_labels(as.character(labels)),
    labels
  )
}

fits_integer <- function(x) all(x == floor(x) & abs(x) <= .Machine$integer.max, na.rm = TRUE)

# Labels print with this many significant digits.
label_digits <- 15

# Parses the exact text of numeric labels. Returns numbers if doubles distinguish and print them
# exactly, and otherwise a factor of `text` in numerical order.
parse_numeric_labels <- function(text) {
  numbers <- as.double(text)
  is_long <- is.finite(numbers) & abs(numbers) >= 10^label_digits
  normalised <- sub("[.]0*$|([.].*[1-9])0+$", "\\1", text)
  has_collisions <- length(unique(numbers)) < length(unique(normalised))
  if (!any(is_long, has_collisions, na.rm = TRUE)) {
    return(if (fits_integer(numbers)) as.integer(numbers) else numbers)
  }
  as_numeric_text_factor(replace(text, is.nan(numbers), NA))
}
