con <- local_database()
runs <- withr::with_seed(1, data.frame(
  model = c("a", "b"), question = sample(150, 1200, TRUE), loss = runif(1200), times = 0:2
))
runs$incomplete <- replace(runs$loss, runs$question == 1 | runs$loss < 0.05, NA)
runs$label <- replace(runs$question, 5, NA)
lazy <- copy_to_database(con, runs)
mean_risk <- expected_loss()

test_that("ids give the same results in a database as in memory", {
  expect_same <- function(verb, formula, ...) {
    get_result <- function(data) as.data.frame(verb(formula, ..., data = data, id = question))
    expect_equal(get_result(lazy), get_result(runs), tolerance = 1e-8)
  }
  expect_same(risk_ci, loss ~ model, mean_risk, support = 0:1, method = direct())
  expect_same(risk_bound, loss > 0.5 ~ 1, mean_risk, method = direct())
  for (per_id in c("mean", "worst")) {
    expect_same(cdf_bound, loss ~ 1, per_id = per_id)
    for (better in c("lower", "higher")) {
      for (missing in c("worst", "drop")) {
        expect_same(risk_bound, incomplete ~ model, cvar(0.5),
          support = 0:1, per_id = per_id, better = better, missing = missing
        )
      }
    }
  }
  bound_with_counts <- function(data) {
    tabulate_bounds(
      loss ~ model, mean_risk, data = data, id = question, counts = times, support = 0:1
    )
  }
  expect_equal(bound_with_counts(lazy), bound_with_counts(runs), tolerance = 1e-8)
})

test_that("bins of ids keep their row totals", {
  terms <- list(loss = rlang::quo(loss), id = rlang::quo(question))
  bins <- summarise_test_table(lazy, terms, max_distinct = 5)
  expect_identical(c(sum(bins$count), sum(bins$id_rows)), c(150, 1200))
})

test_that("invalid values that aggregating by id would conceal are rejected", {
  get_bound <- function(...) risk_bound(..., data = lazy, id = question)
  expect_input_error(get_bound(loss ~ 1, cvar(0.9)), "per_id", "collect")
  expect_input_error(get_bound(loss ~ 1, mean_risk, support = c(0, 0.99)), "outside")
  expect_input_error(get_bound(incomplete ~ 1, mean_risk), "missing")
  expect_input_error(get_bound(ifelse(loss > 0.99, -Inf, loss) ~ 1, mean_risk), "infinitely good")
  expect_input_error(
    risk_bound(loss ~ 1, mean_risk, data = lazy, id = label), "id label is missing"
  )
  expect_input_error(
    risk_ci(incomplete ~ 1, mean_risk, data = lazy, id = question, missing = "worst"), "collect"
  )
})

test_that("an id's mean keeps infinities and the support, and huge values are rejected", {
  make_table <- function(x) {
    data.frame(x = rep(x, 40), id = rep(seq_len(40 * length(x) / 3), each = 3))
  }
  expect_same <- function(x, ...) {
    get_result <- function(data) {
      tabulate_bounds(x ~ 1, value_at_risk(0.5), data = data, id = id, per_id = "mean", ...)
    }
    expect_equal(get_result(copy_to_database(con, make_table(x))), get_result(make_table(x)))
  }
  for (better in c("lower", "higher")) {
    expect_same(c(-Inf, 1, 2), support = c(-Inf, Inf), better = better)
    expect_same(c(Inf, 1, 2), support = c(-Inf, Inf), better = better)
  }
  expect_same(c(0.1, NA, NA, 0, 0.05, 0.02), support = c(0, 0.1), missing = "worst")
  expect_input_error(
    expect_same(c(1e300, 1e300, NA), support = c(0, 1e300), missing = "worst"), "too large"
  )
})
