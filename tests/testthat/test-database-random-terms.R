con <- local_database()

edge_values <- c(NA, NaN, Inf, -Inf, 0, -0, 1, -1, 2 / 3, -2.5, 3)
grid <- expand.grid(a = edge_values, b = edge_values)
recycle <- function(x) rep_len(x, nrow(grid))
lazy <- create_literal_table(con,
  id = seq_len(nrow(grid)), a = format_doubles(grid$a), b = format_doubles(grid$b),
  k = recycle(c("0", "1", "-3", "7", "NULL", "2")),
  ok = recycle(c("TRUE", "FALSE", "NULL", "TRUE")),
  text = recycle(c("'a'", "'A'", "''", "'1'", "NULL")), long = recycle(c("9007199254740993", "1"))
)
data <- as.data.frame(dplyr::collect(lazy))

unary <- c(
  "-", "!", "abs", "sqrt", "floor", "ceiling", "is.na", "is.finite", "as.numeric", "as.double",
  "as.integer", "as.logical", "I", "("
)
binary <- c("+", "-", "*", "/", "==", "!=", "<", "<=", ">", ">=", "&", "|", "xor", "pmin", "pmax")
inexact <- c("exp", "log", "log2", "log10")

test_that("every function gives R's value on every pair of edge values", {
  terms <- c(
    lapply(c(unary, inexact), function(name) call(name, quote(a))),
    lapply(c(binary, "^"), function(name) call(name, quote(a), quote(b))),
    rlang::exprs(
      a^2, k^a, log(a, 3), ifelse(a, b, k), a %in% c(0, 2 / 3, Inf), pmax(a, b, k, na.rm = TRUE),
      1 / -a, 1 / -k, 1 / (k * 0L), 1 / abs(a), 1 / ceiling(a / 4), exp(a * 800), floor(a * 1e30)
    )
  )
  expect_setequal(intersect(unlist(lapply(terms, all.names)), names(sql_operators)),
    names(sql_operators)
  )
  for (term in terms) expect_true(compare_with_r(term, lazy, data), label = deparse1(term))
})

leaves <- rlang::exprs(a, b, k, ok, text == "a", text %in% c("", "1"), is.na(text))
rejected_leaves <- rlang::exprs(text, long)

sample_one <- function(choices) choices[[sample.int(length(choices), 1)]]

generate_term <- function(depth) {
  if (depth == 0) {
    return(sample_one(if (runif(1) < 0.04) rejected_leaves else leaves))
  }
  first <- generate_term(depth - 1)
  generate_operand <- function() {
    constants <- c(edge_values, list(2L, TRUE, NA))
    if (runif(1) < 0.6) generate_term(sample(depth, 1) - 1) else sample_one(constants)
  }
  switch(sample(4, 1, prob = c(3, 4, 2, 1)),
    call(sample_one(unary), first),
    call(sample_one(binary), first, generate_operand()),
    call(sample_one(binary), generate_operand(), first),
    call("ifelse", first, generate_operand(), generate_operand())
  )
}

test_that("random terms give the values of the collected table, and few are rejected", {
  set.seed(1)
  accepted <- replicate(if (get_engine() == "spark") 60 else 300, {
    term <- generate_term(sample(3, 1))
    compare_with_r(if (runif(1) < 0.15) call(sample_one(inexact), term) else term, lazy, data)
  })
  expect_gt(mean(accepted), 0.8)
})
