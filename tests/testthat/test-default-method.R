support <- c(0, 1)
linear_risk <- weighted_risk(function(p) 2 * p)
three_risks <- list(expected_loss(), value_at_risk(0.9), cvar(0.9))

make_losses <- function(n) qbeta(ppoints(n), 2, 5)

get_methods <- function(risks, n, ..., verb = risk_bound, support = c(0, 1)) {
  unique(verb(make_losses(n), risks, support = support, ...)$method)
}

test_that("the default is direct() for few risks and a large enough sample", {
  for (risks in c(three_risks, list(three_risks, var_interval(0.6, 0.9), linear_risk))) {
    expect_identical(
      tabulate_bounds(make_losses(2000), risks, support = support),
      tabulate_bounds(make_losses(2000), risks, support = support, method = direct())
    )
  }
  expect_identical(get_methods(three_risks, 100), "direct()")
  expect_identical(get_methods(three_risks, 200, verb = risk_ci), "direct()")
  expect_identical(get_methods(three_risks, 500, delta = 1e-7), "direct()")
})

test_that("the default is the band where the band is tighter", {
  cases <- list(
    list(lapply(0.9 + 1:30 / 1000, value_at_risk), 2000), list(lapply(0.9 + 1:8 / 1e4, cvar), 100),
    list(var_interval(0.45, 0.55), 500), list(var_interval(0.85, 0.95), 200),
    list(weighted_risk(function(p) 2 * (p - 0.85) / 0.1^2, 0.85, 0.95), 300)
  )
  for (case in cases) {
    tabulate_case <- function(...) {
      tabulate_bounds(make_losses(case[[2]]), case[[1]], support = support, ...)
    }
    expect_identical(tabulate_case(), tabulate_case(method = truncated_berk_jones()))
    expect_lt(sum(tabulate_case()$bound), sum(tabulate_case(method = direct())$bound))
  }
})

test_that("the default is the band where no direct bound exists", {
  with_gini <- list(expected_loss(), gini())
  expect_identical(get_methods(with_gini, 2000, verb = risk_ci), "berk_jones()")
  mixed <- list(value_at_risk(0.5), linear_risk)
  expect_identical(get_methods(mixed, 5000, support = c(-Inf, 1)), "direct()")
  expect_identical(get_methods(mixed, 5000, support = c(0, Inf)), "berk_jones()")
  expect_identical(get_methods(mixed, 5000, support = c(-Inf, 1), verb = risk_ci), "berk_jones()")
})

test_that("the default changes at the documented sample sizes", {
  cases <- list(list(cvar(0.9), 60), list(var_interval(0.6, 0.9), 1437), list(linear_risk, 264))
  for (case in cases) {
    expect_match(get_methods(case[[1]], case[[2]] - 1), "berk_jones")
    expect_identical(get_methods(case[[1]], case[[2]]), "direct()")
  }
})

test_that("with a small alpha, the default is the band for bounds that need a search", {
  wide <- var_interval(0.1, 0.9)
  expect_identical(get_methods(wide, 2000, delta = 1e-3), "direct()")
  expect_identical(get_methods(wide, 2000, delta = 9e-4), "berk_jones(0.1, 0.9)")
  expect_identical(get_methods(cvar(0.9), 2000, delta = 9e-4), "direct()")
  expect_match(get_methods(cvar(0.9), 2000, delta = 9e-4, verb = risk_ci), "berk_jones")
})

test_that("each sample's method depends on its own size, and never on its losses", {
  samples <- list(a = numeric(40), b = numeric(400), c = make_losses(40), d = make_losses(400))
  rows <- tabulate_bounds(samples, cvar(0.9), support = support, delta = 0.2)
  expect_identical(rows$method, rep(c("berk_jones(0.9, 1)", "direct()"), 2))
  alone <- vapply(samples, function(x) risk_bound(x, cvar(0.9), support = support)$bound, 0)
  expect_identical(rows$bound, unname(alone))
})

test_that("at the min size for direct(), the band's margin is at least 90% of the default's", {
  risk_lists <- list(
    lapply(c(0.9, 0.9001), cvar), lapply(c(0.9, 0.95, 0.99), value_at_risk), three_risks,
    list(var_interval(0.85, 0.95)), list(var_interval(0.5, 0.99)), list(linear_risk, linear_risk)
  )
  for (risks in risk_lists) {
    for (sides in 1:2) {
      is_direct <- is_direct_tighter(risks, 0.05, sides, support, 1:5e4)
      expect_false(is.unsorted(is_direct))
      compute_margins <- function(method) {
        verb <- list(risk_bound, risk_ci)[[sides]]
        x <- make_losses(which.max(is_direct))
        rows <- as.data.frame(verb(x, risks, support = support, method = method))
        abs(rows[intersect(c("bound", "lower", "upper"), names(rows))] - rows$estimate)
      }
      expect_gte(min(compute_margins(truncated_berk_jones()) / compute_margins(NULL)), 0.9)
    }
  }
})

test_that("a note states the min informative sample size, whichever method applies", {
  risk_lists <- list(
    list(cvar(0.99)), list(cvar(0.99), expected_loss()), lapply(c(0.99, 0.5, 0.9), value_at_risk),
    lapply(c(0.99, 0.95, 0.9), value_at_risk), lapply(0.99 - 0:29 / 1000, value_at_risk)
  )
  for (risks in risk_lists) {
    get_first_row <- function(n) tabulate_bounds(0, risks, counts = n, support = support)[1, ]
    size <- risk_sample_size(risks, support = support)
    expect_match(get_first_row(20)$note, paste("at least", size, "observations"))
    expect_identical(get_first_row(size - 1)$bound, 1)
    for (n in size + c(0, 1, 100, 1000)) expect_lt(get_first_row(n)$bound, 1)
  }
})

test_that("a note's sample size is for the method that both support endpoints allow", {
  get_first_row <- function(n) {
    risks <- list(value_at_risk(0.999), linear_risk)
    as.data.frame(risk_ci(0, risks, counts = n, support = c(-Inf, 1)))[1, ]
  }
  size <- as.double(gsub("\\D", "", get_first_row(20)$note))
  expect_identical(c(get_first_row(size - 1)$upper, get_first_row(size)$upper), c(1, 0))
})

test_that("a printed result describes its method", {
  print_result <- function(n) {
    capture_print(risk_bound(make_losses(n), cvar(0.9), support = support))
  }
  expect_match(print_result(400), "Method: Gaffke's bound, extended by us to CVaR", fixed = TRUE)
  expect_match(
    print_result(40), "Method: truncated Berk-Jones confidence band.", fixed = TRUE
  )
})
