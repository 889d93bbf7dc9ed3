# Each test raises an error, follows its hint and checks the result, for losses and for scores.
con <- local_database()
mean_risk <- expected_loss()
runs <- withr::with_seed(1, data.frame(
  u = rep(1:60, each = 4), x = sample(0:10, 240, TRUE) / 10, g = c("a", "b"), w = c(1, 2), n = 1:3
))
runs$incomplete <- replace(runs$x, 1:3, NA)
runs$partial_id <- replace(runs$u, 1:4, NA)
lazy <- copy_to_database(con, runs)
collect_counts <- function(...) {
  dplyr::collect(dplyr::ungroup(dplyr::count(lazy, ..., name = "row_count")))
}

for (better in c("lower", "higher")) {
  get_bound <- function(formula, data, ..., risk = mean_risk, support = 0:1) {
    tabulate_bounds(formula, risk, data = data, ..., support = support, better = better)
  }

  test_that(paste("the hints for weights work when better is", better), {
    expect_input_error(
      get_bound(x ~ 1, lazy, weights = w, max_weight = 2), "count", "ungroup", "mix"
    )
    expected <- get_bound(x ~ 1, runs, weights = w, max_weight = 2)
    expect_equal(get_bound(x ~ 1, dplyr::collect(lazy), weights = w, max_weight = 2), expected)
    counted <- collect_counts(x, w)
    expect_equal(
      get_bound(x ~ 1, counted, weights = w, max_weight = 2, counts = row_count), expected
    )
    mixed <- get_bound(x ~ 1 | g, lazy, mix = c(a = 1, b = 2) / 3)
    expect_equal(mixed, get_bound(x ~ 1 | g, runs, mix = c(a = 1, b = 2) / 3))
    expect_equal(mixed$estimate, expected$estimate)
  })

  test_that(paste("the hint for an untested back end works when better is", better), {
    untested <- dbplyr::lazy_frame(x = 1, con = dbplyr::simulate_mysql())
    expect_input_error(
      get_bound(x ~ 1, untested), "ungroup(dplyr::count(", "counts = row_count", "wt"
    )
    counted <- collect_counts(x, g, u)
    expect_equal(
      get_bound(x ~ g, counted, id = u, counts = row_count), get_bound(x ~ g, runs, id = u)
    )
    counted <- collect_counts(x, wt = n)
    expect_equal(get_bound(x ~ 1, counted, counts = row_count), get_bound(x ~ 1, runs, counts = n))
  })

  test_that(paste("the hints for ids work when better is", better), {
    risk <- cvar(0.5)
    expect_input_error(
      get_bound(x ~ 1, lazy, id = u, risk = risk), "collect", "a different quantity"
    )
    expect_equal(
      get_bound(x ~ 1, dplyr::collect(lazy), id = u, risk = risk)$estimate,
      get_bound(x ~ 1, runs, risk = risk)$estimate
    )
    for (per_id in c("mean", "worst")) {
      reduce <- if (per_id == "mean") mean else if (better == "lower") max else min
      expected <- get_bound(x ~ 1, stats::aggregate(x ~ u, runs, reduce), risk = risk)
      actual <- get_bound(x ~ 1, lazy, id = u, risk = risk, per_id = per_id)
      expect_equal(actual$bound, expected$bound)
    }

    expect_input_error(get_bound(x ~ 1, lazy, id = partial_id), "an id of their own", "remove them")
    expect_equal(
      get_bound(x ~ 1, lazy, id = ifelse(is.na(partial_id), 0, partial_id)),
      get_bound(x ~ 1, runs, id = u)
    )
    expect_equal(
      get_bound(x ~ 1, dplyr::filter(lazy, !is.na(partial_id)), id = partial_id),
      get_bound(x ~ 1, runs[-(1:4), ], id = u)
    )

    get_interval <- function(data) {
      as.data.frame(risk_ci(incomplete ~ 1, mean_risk,
        data = data, id = u, support = 0:1, missing = "worst", better = better
      ))
    }
    expect_input_error(get_interval(lazy), "dplyr::collect()")
    expect_equal(get_interval(dplyr::collect(lazy)), get_interval(runs))
  })

  test_that(paste("the hints for unusable values work when better is", better), {
    expect_input_error(get_bound(x * 3 - 1 ~ 1, lazy, id = u), "Widen", "pmin() and pmax()")
    bound_widened <- function(data) get_bound(x * 3 - 1 ~ 1, data, id = u, support = c(-1, 2))
    expect_equal(bound_widened(lazy), bound_widened(runs))
    bound_clamped <- function(data) get_bound(pmin(pmax(x * 3 - 1, 0), 1) ~ 1, data, id = u)
    expect_equal(bound_clamped(lazy), bound_clamped(runs))

    expect_input_error(
      get_bound(x * 2^990 ~ 1, lazy, id = u, support = c(0, 2^990)), "Divide the loss"
    )
    expect_equal(
      get_bound(x * 2^990 / 2^990 ~ 1, lazy, id = u)$bound, get_bound(x ~ 1, runs, id = u)$bound
    )

    failed <- if (better == "lower") Inf else -Inf
    bound_failures <- function(value) {
      get_bound(ifelse(u <= 20, value, x) ~ 1, lazy,
        id = u, per_id = "worst", risk = cvar(0.9), support = NULL
      )
    }
    expect_input_error(bound_failures(-failed), paste0("a failed case is ", failed, "."))
    expect_identical(bound_failures(failed)$estimate, failed)
  })

  test_that(paste("the hint for an unsupported function works when better is", better), {
    expect_input_error(get_bound(u %% 2 ~ 1, lazy), "dplyr::mutate")
    expect_equal(
      get_bound(odd ~ 1, dplyr::mutate(lazy, odd = u %% 2L)), get_bound(u %% 2 ~ 1, runs)
    )
  })
}

test_that("the suggested function stores a table that changes between queries", {
  random <- switch(get_engine(), spark = "RAND()", sqlite = "RANDOM() / 1e19", "RANDOM()")
  volatile <- copy_to_database(con, data.frame(id = seq_len(3000)))
  volatile <- dplyr::mutate(volatile, x = !!dbplyr::sql(sprintf("1e9 + POWER(%s, -2)", random)))
  risks <- list(value_at_risk(0.5))
  store <- if (get_engine() == "spark") "sparklyr::sdf_persist" else "dplyr::compute"
  stored <- eval(str2lang(store))(volatile)
  for (better in c("lower", "higher")) {
    get_bins <- function(table) {
      terms <- list(loss = rlang::quo(x))
      summarise_test_table(table, terms, max_distinct = 50, risks = risks, better = better)
    }
    expect_warning(get_bins(volatile), store)
    bins <- expect_silent(get_bins(stored))
    ascending <- order(bins$high)
    expected <- sort(dplyr::collect(stored)$x)[cumsum(bins$count[ascending])]
    expect_identical(bins$high[ascending], expected)
  }
})
