# Each test runs what a message or help page of the monitor or anytime() suggests, for losses and
# for scores. `as_outcome()` converts failures to the scale, and the target allows 5% of them.

for (better in c("lower", "higher")) {
  as_outcome <- if (better == "lower") identity else `!`
  target <- if (better == "lower") 0.05 else 0.95
  create_monitor <- function(x, ...) risk_monitor(x, expected_loss(), target, ..., better = better)
  create_cases <- function(failures_per_day, days = 14) {
    failed <- rep(seq_len(500) <= failures_per_day, days)
    data.frame(began = rep(seq_len(days), each = 500), failed, outcome = as_outcome(failed))
  }

  test_that(paste("late rows keep the time at which they began, better =", better), {
    cases <- create_cases(15)
    # Failures arrive in a weekly file.
    cases$arrived <- ifelse(cases$failed, 7 * ceiling(cases$began / 7) + 0.5, cases$began)
    expect_identical(create_monitor(outcome ~ 1, data = cases, time = arrived)$verdict, "breached")
    monitor <- create_monitor(outcome ~ 1, data = cases[!cases$failed, ], time = began)
    expect_input_error(
      update(monitor, cases[cases$failed, ]), "when a case began", "again on all the rows",
      "allowed_lateness", "missing = \"worst\""
    )
    expect_input_error(create_monitor(TRUE, time = NA_real_), "when each of those cases began")
    expect_match(capture_print(monitor), "each case is dated by when it began", fixed = TRUE)
    expect_identical(create_monitor(outcome ~ 1, data = cases, time = began)$verdict, "met")
  })

  test_that(paste("unfinished cases as NA give no false verdict, better =", better), {
    cases <- transform(create_cases(40), outcome = replace(outcome, failed, NA))
    monitor <- create_monitor(outcome ~ 1, data = cases, time = began, missing = "worst")
    expect_identical(unique(monitor[, "verdict"]), "undecided")
    strict <- create_monitor(outcome ~ 1, data = create_cases(40, 1), time = began)
    expect_input_error(
      update(strict, cases[-(1:500), ]), "again on all the rows", "missing = \"worst\""
    )

    get_certificate <- function(x, ...) {
      certify(x, expected_loss(), target, better = better, method = anytime(), ...)
    }
    finished <- get_certificate(cases$outcome[!cases$failed])
    expect_true(finished$certified)
    expect_match(
      capture_print(finished), "unfinished cases as NA with missing = \"worst\"", fixed = TRUE
    )
    expect_false(get_certificate(cases$outcome, missing = "worst")$certified)
    outcomes <- rev(cases$outcome)[-(1:440)]
    expect_false(get_certificate(outcomes[cumsum(is.na(outcomes)) == 0])$certified)
  })

  test_that(paste("the advice on bursts keeps the risk per row, better =", better), {
    sizes <- rep(c(rep(1, 60), 20), 100)
    rows <- data.frame(session = rep(seq_along(sizes), sizes))
    rows$outcome <- as_outcome(sizes[rows$session] > 1)
    expect_match(
      capture_print(create_monitor(outcome ~ 1, data = rows)),
      "`id = session, weights = 1, max_weight = 500` if no session can have more than 500",
      fixed = TRUE
    )
    monitor <- create_monitor(outcome ~ 1, data = rows, id = session, weights = 1, max_weight = 20)
    expect_equal(monitor$estimate, if (better == "lower") 0.25 else 0.75)
    expect_identical(monitor$verdict, "breached")

    weighted <- create_monitor(outcome ~ 1, data = rows, weights = 2, max_weight = 2)
    expect_match(capture_print(weighted), "the same `weights`", fixed = TRUE)
    clustered <- create_monitor(
      outcome ~ 1,
      data = rows, id = session, weights = 2, max_weight = 40
    )
    expect_equal(clustered$estimate, weighted$estimate)
  })

  test_that(paste("an id takes the time at which it began, better =", better), {
    rows <- data.frame(user = rep(1:300, each = 2), outcome = as_outcome(FALSE))
    rows$day <- ceiling(rows$user / 100) + 0:1
    expect_input_error(
      create_monitor(outcome ~ 1, data = rows, id = user, time = day), "at which it began"
    )
    rows$day <- stats::ave(rows$day, rows$user, FUN = min)
    monitor <- create_monitor(outcome ~ 1, data = rows, id = user, time = day)
    expect_equal(monitor$n_ids, c(100, 200, 300))
    expect_input_error(update(monitor, transform(rows, day = 4)), "repeats stored observations")
  })

  test_that(paste("the hints on a repeated batch work, better =", better), {
    outcomes <- as_outcome(seq_len(900) %% 23 == 0)
    monitor <- create_monitor(outcomes[1:300])
    expect_input_error(update(monitor, outcomes), "only the new rows", "time = 2")
    expect_identical(update(monitor, outcomes[301:900])$n, c(300, 900))
    expect_identical(update(update(monitor, outcomes, time = 2), TRUE)$n, c(300, 1200, 1201))

    edges <- c(0.01, 0.5, 1)
    scrapes <- list(c(700, 920, 1000), c(1350, 1900, 2100))
    monitor <- create_monitor(edges, counts = buckets(scrapes[[1]], TRUE), support = 0:1)
    expect_input_error(update(monitor, edges, counts = buckets(scrapes[[2]], TRUE)), "subtract")
    monitor <- update(monitor, edges, counts = buckets(scrapes[[2]] - scrapes[[1]], TRUE))
    expected <- create_monitor(edges, counts = buckets(scrapes[[2]], TRUE), support = 0:1)
    expect_equal(as.data.frame(monitor)[2, 5:8], as.data.frame(expected)[5:8], ignore_attr = TRUE)
    expect_match(capture_print(monitor), "replace the buckets by rows")
  })

  test_that(paste("the hints on the form of a batch work, better =", better), {
    cases <- create_cases(15, 2)
    first <- cases[cases$began == 1, ]
    second <- cases[cases$began == 2, ]
    expected <- as.data.frame(create_monitor(outcome ~ 1, data = cases, time = began))
    expect_same_table <- function(monitor) expect_equal(as.data.frame(monitor), expected)

    counted <- create_monitor(first$outcome, counts = rep(1, 500))
    expect_input_error(update(counted, second$outcome), "counts = NULL")
    expect_same_table(update(counted, second$outcome, counts = NULL))

    convert <- function(x) as_outcome(x)
    formula <- convert(failed) ~ 1
    monitor <- create_monitor(formula, data = first, time = began)
    expect_input_error(update(monitor, second), "update(monitor, formula, data = new_rows)")
    expect_same_table(update(monitor, formula, data = second))

    cutoff <- 0.5
    monitor <- create_monitor(outcome > cutoff ~ 1, data = first, time = began)
    expect_input_error(update(monitor, cbind(second, cutoff = 2)), "Rename or remove")
    expect_same_table(update(monitor, cbind(second, other_cutoff = 2)))
    expect_input_error(update(monitor, transform(second, began = "2")), "as.numeric()")
    expect_same_table(update(monitor, transform(second, began = as.numeric("2"))))

    minutes <- create_monitor(as.difftime(1:9, units = "mins"))
    expect_input_error(update(minutes, 900), "as.difftime()")
    expect_equal(update(minutes, as.difftime(900, units = "secs"))$estimate, c(5, 6))

    first$site <- "a"
    monitor <- create_monitor(outcome ~ 1 | factor(site, levels = c("a", "b")), data = first)
    expect_identical(update(monitor, transform(second, site = "b"))$n, c(500, 0, 500, 500))
  })

  test_that(paste("a database table is monitored by its counts, better =", better), {
    cases <- transform(create_cases(15, 3), outcome = as.double(outcome), site = c("a", "b"))
    con <- local_database()
    table <- copy_to_database(con, cases)
    create_site_monitor <- function(data, ...) {
      formula <- outcome ~ 1 | factor(site, levels = c("a", "b"))
      as.data.frame(create_monitor(formula, data = data, time = began, support = 0:1, ...))
    }
    expect_input_error(
      create_site_monitor(table, id = began), "every column that the call uses", "counts = n"
    )
    counts <- dplyr::collect(dplyr::ungroup(dplyr::count(table, began, site, outcome)))
    expect_equal(create_site_monitor(counts, counts = n), create_site_monitor(cases))
  })
}

test_that("times rounded to the hour or the day are accepted", {
  began <- as.POSIXct("2025-01-01", tz = "UTC") + 60 * 1:600
  for (unit in c("hours", "days")) {
    monitor <- risk_monitor(logical(600), expected_loss(), 0.05, time = round(began, unit))
    expect_identical(nrow(as.data.frame(monitor)), if (unit == "hours") 11L else 1L)
  }
})

test_that("every result of anytime() says how to pass unfinished cases", {
  failed <- rep(c(TRUE, FALSE), c(10, 290))
  scores <- seq(1, 0, length.out = 300)
  create_results <- function(method) {
    list(
      risk_bound(failed, expected_loss(), method = method),
      risk_ci(failed, expected_loss(), method = method), cdf_bound(failed, method = method),
      risk_compare(cbind(a = failed, b = !failed), expected_loss(), method = method),
      calibrate_abstention(scores, rev(failed), target = 0.2, method = method)
    )
  }
  for (result in create_results(anytime())) {
    expect_match(capture_print(result), "as NA with missing = \"worst\"", fixed = TRUE)
  }
  for (result in create_results(NULL)) {
    expect_false(grepl("unfinished", capture_print(result)))
  }
  rule <- calibrate_threshold(
    scores, failed,
    loss = "false_positive", target = 0.2, method = anytime()
  )
  expect_match(
    capture_print(rule), "finished cases: pass the outcomes of unfinished cases as NA with missing"
  )
})

test_that("a batch that is late after a mistyped date names that date", {
  create_batch <- function(day) data.frame(failed = rep(FALSE, 50), day = as.Date(day))
  monitor <- risk_monitor(
    failed ~ 1, expected_loss(), 0.05, data = create_batch("2025-01-01"), time = day
  )
  mistyped <- update(monitor, create_batch("2052-01-02"))
  for (stuck in list(mistyped, update(mistyped, reset = TRUE))) {
    expect_input_error(
      update(stuck, create_batch("2025-01-03")), "newest `time` is 2052-01-02. If that was mistyped"
    )
  }
  error <- expect_input_error(update(monitor, create_batch(c("2025-01-01", "2025-01-02"))))
  expect_no_match(conditionMessage(error), "mistyped")
})

test_that("update() says that the settings of a monitor are fixed", {
  monitor <- risk_monitor(rep(FALSE, 50), expected_loss(), 0.05)
  expect_input_error(update(monitor, target = 0.1), "`target` is fixed", "`risk_monitor()` again")
  expect_input_error(update(monitor, TRUE, target = 0.1, delta = 0.1), "`target` and `delta` are")
  expect_input_error(update(monitor, TRUE, taget = 0.1), "Unknown argument: `taget`")
})
