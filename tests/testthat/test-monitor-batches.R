mean_risk <- expected_loss()

# Checks that a monitor of `batches[[1]]`, updated with each later batch, equals the monitor from a
# single call on all the batches.
expect_single_call <- function(batches, ...) {
  batches <- Map(cbind, batches, day = seq_along(batches))
  args <- c(rlang::enexprs(...), time = quote(day))
  create_monitor <- function(data) rlang::inject(risk_monitor(!!!args, data = data))
  monitor <- Reduce(update, batches[-1], create_monitor(batches[[1]]))
  expected <- create_monitor(vctrs::vec_rbind(!!!batches))
  testthat::expect_identical(as.data.frame(monitor), as.data.frame(expected))
  testthat::expect_identical(utils::capture.output(monitor), utils::capture.output(expected))
}

test_that("a batch of only NA gives the result of one call, before or after other batches", {
  columns <- list(1:200 / 200, rep(c(TRUE, FALSE), 100), as.difftime(1:200, units = "mins"))
  absent <- data.frame(x = rep(NA, 30))
  for (x in columns) {
    for (missing in c("worst", "drop")) {
      for (better in c("lower", "higher")) {
        observed <- data.frame(x)
        for (batches in list(list(observed, absent, observed), list(absent, absent, observed))) {
          expect_single_call(
            batches, x ~ 1, list(expected_loss(), value_at_risk(0.5)), 0.4,
            missing = !!missing, better = !!better
          )
        }
      }
    }
  }
  expect_single_call(
    list(data.frame(x = 1:30, user = 1:30), cbind(absent, user = 31:60)),
    x ~ 1, expected_loss(), 20,
    missing = "drop", support = c(0, 50), id = user
  )
})

test_that("logical values after numbers are 0 and 1 within the monitor's support", {
  batches <- list(data.frame(x = 1:100 / 20), data.frame(x = rep(c(TRUE, FALSE, NA), 40)))
  for (support in list(NULL, c(-1, 5))) {
    for (better in c("lower", "higher")) {
      expect_single_call(
        batches, x ~ 1, list(expected_loss(), value_at_risk(0.5)), 2,
        support = !!support, better = !!better, missing = "worst"
      )
    }
  }
  durations <- risk_monitor(as.difftime(1:9, units = "mins"), value_at_risk(0.5), 5)
  expect_input_error(update(durations, TRUE), "holds durations")
  expect_input_error(update(risk_monitor(3:8, mean_risk, 5, support = c(2, 9)), TRUE), "outside")
})

test_that("a batch of only zero counts or weights gives the result of one call", {
  first <- data.frame(x = rep(c(TRUE, FALSE), 50), w = 1, user = 1:100)
  batches <- list(first, transform(first, w = 0, user = -user), transform(first, user = user + 100))
  expect_single_call(batches, x ~ 1, expected_loss(), 0.3, counts = w)
  expect_single_call(batches, x ~ 1, expected_loss(), 0.3, counts = w, id = user)
  expect_single_call(batches, x ~ 1, expected_loss(), 0.3, counts = w, id = user, per_id = "mean")
  expect_single_call(batches, x ~ 1, expected_loss(), 0.3, weights = w, max_weight = 2)
  expect_single_call(batches, x ~ 1, cvar(0.5), 0.3, weights = w, max_weight = 2, id = user)
  batches[[2]]$w <- 1e-14
  expect_single_call(batches, x ~ 1, expected_loss(), 0.3, weights = w, max_weight = 2)

  edges <- c(1, 2, Inf)
  monitor <- risk_monitor(edges, value_at_risk(0.5), 1.5, counts = buckets(c(5, 90, 5), FALSE))
  for (cumulative in c(TRUE, FALSE)) {
    updated <- update(monitor, edges, counts = buckets(c(0, 0, 0), cumulative))
    updated <- update(updated, edges, counts = buckets(c(0, 0, 0), cumulative))
    expect_identical(c(updated$n, updated$upper), rep(c(100, 2), each = 3))
  }
  expect_input_error(risk_monitor(TRUE, mean_risk, 0.5, counts = 0), "from 1 to")
  expect_input_error(risk_monitor(TRUE, mean_risk, 0.5, weights = 0, max_weight = 1), "all 0")
})

test_that("an empty batch in any form leaves the monitor unchanged", {
  rows <- data.frame(x = c(TRUE, FALSE), n = c(1, 99), day = as.Date("2025-01-01"))
  monitor <- risk_monitor(x ~ 1, mean_risk, 0.1, data = rows, counts = n, time = day)
  empty <- rows[0, ]
  empty_forms <- list(
    logical(), numeric(), matrix(0, 0, 2), list(a = numeric(), b = numeric()), list(), empty,
    data.frame(), as.difftime(numeric(), units = "mins")
  )
  for (x in empty_forms) {
    expect_identical(update(monitor, x), monitor)
  }
  expect_identical(update(monitor, data = empty), monitor)
  expect_identical(update(monitor, x ~ 1, data = as.list(empty)), monitor)
  expect_identical(update(monitor, empty$x ~ 1, time = empty$day), monitor)
  expect_identical(update(monitor, empty$x, counts = empty$n, time = Sys.Date()), monitor)
  expect_identical(update(monitor, character(), counts = buckets(numeric(), TRUE)), monitor)
  expect_input_error(update(monitor, logical(), counts = 1:2, time = rows$day[[1]] + 1))
  expect_input_error(
    update(monitor, rows$misspelled, counts = NULL, time = rows$day[[1]] + 1), "NULL"
  )
})

expect_repeat <- function(object) {
  testthat::expect_error({{ object }}, "repeats stored.*`time`", class = "riskbound_error")
}

test_that("a batch that contains the stored rows is an error", {
  set.seed(1)
  for (x in list(stats::runif(900), stats::runif(900) < 0.05, round(stats::rexp(900)))) {
    for (better in c("lower", "higher")) {
      first <- risk_monitor(x[1:300], value_at_risk(0.5), 1, better = better)
      expect_repeat(update(first, x[1:300]))
      expect_repeat(update(first, x))
      expect_repeat(update(first, x[c(301:900, 1:300)]))
      second <- update(first, x[301:600])
      expect_repeat(update(second, x))
      expect_repeat(update(second, x[301:600]))
      expect_repeat(update(second, x[1:300]))
      expect_identical(update(second, x[601:900])$n, c(300, 600, 900))
    }
  }
  rows <- data.frame(x = stats::runif(400), site = factor(c("a", "b")))
  grouped <- risk_monitor(x ~ 1 | site, value_at_risk(0.5), 1, data = rows[1:200, ])
  expect_repeat(update(grouped, rows[sample(400), ]))
})

test_that("a scrape that contains the stored scrape is an error", {
  le <- c("0.1", "0.5", "+Inf")
  for (totals in list(c(700, 920, 1000), c(990, 1000, 1000))) {
    monitor <- risk_monitor(le, value_at_risk(0.5), 1, counts = buckets(totals, TRUE))
    expect_repeat(update(monitor, le, counts = buckets(totals, TRUE)))
    expect_repeat(update(monitor, le, counts = buckets(totals + c(650, 900, 990), TRUE)))
    expect_identical(update(monitor, le, counts = buckets(c(650, 900, 990), TRUE))$n, c(1000, 1990))
  }
  monitor <- risk_monitor(le, value_at_risk(0.5), 1, counts = buckets(c(700, 220, 80), FALSE))
  expect_repeat(update(monitor, le, counts = buckets(c(700, 220, 80), FALSE)))
  expect_identical(update(monitor, le, counts = buckets(c(900, 300, 99), FALSE))$n, c(1000, 2299))
})

test_that("a new batch that equals a stored one by a likely chance is accepted", {
  batches <- list(
    logical(100), c(TRUE, FALSE, FALSE, TRUE, FALSE), replace(logical(100), 40, TRUE),
    rep(c(FALSE, TRUE), c(950, 50)), rep(NA, 50), TRUE
  )
  for (x in batches) {
    monitor <- risk_monitor(x, mean_risk, 0.1, missing = "worst")
    expect_equal(update(update(monitor, x), x)$n, length(x) * 1:3)
  }
  counted <- risk_monitor(c(FALSE, TRUE), mean_risk, 0.1, counts = c(9900, 100))
  expect_identical(update(counted, c(FALSE, TRUE), counts = c(9900, 100))$n, c(1e4, 2e4))
  expect_identical(update(counted, c(FALSE, TRUE), counts = c(29700, 300))$n, c(1e4, 4e4))
  # Copies of one column are no more evidence than the column.
  wide <- matrix(c(TRUE, FALSE, FALSE, TRUE, FALSE), 5, 8)
  expect_identical(max(update(risk_monitor(wide, mean_risk, 0.1), wide)$n), 10)
})

test_that("the probability of a match is a valid p-value, by enumeration", {
  sequences <- as.matrix(expand.grid(rep(list(c(0, 1, 2)), 6)))
  create_records <- function(values) list(values = unname(values), counts = rep(1, length(values)))
  p_values <- exp(apply(sequences, 1, function(x) {
    compute_match_log_p(create_records(x[1:3]), create_records(x[4:6]))
  }))
  for (value_probabilities in list(rep(1 / 3, 3), c(0.6, 0.3, 0.1))) {
    probabilities <- apply(sequences, 1, function(x) prod(value_probabilities[x + 1]))
    for (alpha in unique(stats::na.omit(p_values))) {
      expect_lte(sum(probabilities[which(p_values <= alpha)]), alpha)
    }
  }
  expect_equal(min(p_values, na.rm = TRUE), 1 / 27)
})
