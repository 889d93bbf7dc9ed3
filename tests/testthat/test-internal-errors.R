# Evaluates bound specifications that no exported function builds.
zeros <- make_example_sample(value = numeric(100))
evaluate_spec <- function(risk, bound_method, target = NULL) {
  evaluate_bound_specs(zeros, list(new_bound_spec(risk, "", bound_method)), target, NULL)
}

expect_internal_error <- function(object, phrase) {
  error <- testthat::expect_error(object, phrase, class = "riskbound_internal_error")
  testthat::expect_false(inherits(error, "riskbound_error"))
  testthat::expect_match(conditionMessage(error), "bug in riskbound")
}

test_that("an internal error's message is not interpolated", {
  expect_internal_error(abort_internal("a {brace}", NULL), "a \\{brace\\}")
})

test_that("unknown kinds are internal errors", {
  gaffke <- new_bound_method("gaffke", 0.05)
  other <- new_method("other", "other()")
  expect_internal_error(evaluate_spec(new_risk("mode", "mode()"), gaffke), "Unknown kind of risk")
  expect_internal_error(
    evaluate_spec(cvar(0.5), new_bound_method("other", 0.05)), "Unknown kind of bound method"
  )
  expect_internal_error(risk_bound(1:9, cvar(0.5), method = other), "Unknown kind of method")
  expect_internal_error(invert_statistic(other, 9), "Unknown kind of method")
  expect_internal_error(adjust_p_values(0.5, "other"), "Unknown procedure")
})

test_that("a bound method rejects a risk for which it is not valid", {
  risks <- list(value_at_risk(0.5), var_interval(0, 0.5), gini(), weighted_risk(function(p) 2 * p))
  for (risk in risks) {
    expect_internal_error(evaluate_spec(risk, new_bound_method("gaffke", 0.05)), "cannot bound")
    expect_internal_error(
      evaluate_spec(risk, new_bound_method("count_conditional", 0.05)), "cannot bound"
    )
  }
  one_side <- new_bound_method("band", 0.05, statistic = berk_jones(), sides = 1L)
  expect_internal_error(evaluate_spec(gini(), one_side), "two-sided")
})

test_that("a p-value that contradicts its bound is an internal error", {
  # With the wrong rank, the bound is the support's maximum while the binomial tail is tiny.
  get_p_value <- function(level) {
    statistic <- berk_jones(level, level)
    bound_method <- new_bound_method("order_statistic", 0.05, statistic = statistic, sides = 1L)
    evaluate_spec(value_at_risk(0.9), bound_method, 0.5)$p_value
  }
  expect_close(get_p_value(0.9), 0.9^100)
  expect_internal_error(get_p_value(0.5), "contradicts")
})

test_that("a target within rounding of the bound is decided by the bound", {
  for (method in list(NULL, kolmogorov_smirnov(), direct())) {
    for (shift in c(0, 1e14)) {
      tabulate_verb <- function(verb, ...) {
        as.data.frame(
          verb(shift + 1:90 / 99, cvar(0.5), ..., support = shift + 0:1, method = method)
        )
      }
      bound <- tabulate_verb(risk_bound)$bound
      expect_true(tabulate_verb(certify, bound)$certified)
      expect_false(tabulate_verb(certify, bound * (1 - .Machine$double.eps))$certified)
    }
  }
})

test_that("errors in user-defined functions and allocation failures are not internal errors", {
  failing <- custom_statistic(function(u, i, n) rlang::abort("mine", class = "users_error"))
  expect_error(invert_statistic(failing, 10), class = "users_error")
  unattainable <- custom_statistic(function(u, i, n) u - Inf)
  expect_input_error(invert_statistic(unattainable, 10), "No critical value")
  exhausted <- errorCondition("std::bad_alloc", class = c("std::bad_alloc", "C++Error"))
  error <- expect_error(with_core_errors(stop(exhausted), NULL), "not enough memory")
  expect_false(inherits(error, c("riskbound_error", "riskbound_internal_error")))
})
