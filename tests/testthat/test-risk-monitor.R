make_monitor_cases <- function(days = 12, size = 40) {
  set.seed(1)
  n <- days * size
  cases <- data.frame(
    day = as.Date("2025-03-01") + rep(seq_len(days), each = size), loss = stats::rbeta(n, 1, 6),
    model = factor(sample(c("a", "b"), n, TRUE)),
    site = factor(sample(c("x", "y"), n, TRUE), c("y", "x", "unseen")),
    user = rep(seq_len(n / 4), each = 4), weight = stats::runif(n), frequency = stats::rpois(n, 2)
  )
  cases$loss[cases$day > min(cases$day) + 7] <- 0.9
  cases$with_na <- replace(cases$loss, c(250, 300), NA)
  cases[sample(n), ]
}

monitor_designs <- rlang::exprs(
  list(loss ~ 1), list(loss ~ model | site), list(loss ~ model, counts = frequency),
  list(loss ~ model, id = user), list(loss ~ 1, id = user, per_id = "worst"),
  list(loss ~ 1 | site, weights = weight, max_weight = 1),
  list(loss ~ 1, id = user, weights = 1, max_weight = 4), list(with_na ~ 1, missing = "worst"),
  list(with_na ~ 1, id = user, missing = "drop"), list(1 - loss ~ 1, better = "higher")
)

call_with_design <- function(verb, design, ..., risks = list(expected_loss(), value_at_risk(0.5))) {
  rlang::inject(verb(!!!as.list(design)[-1], risk = risks, support = c(0, 1), ...))
}

# Returns a monitor with one batch of 100 observations for each element of `errors`, its error
# count.
make_error_monitor <- function(errors, ...) {
  risk_monitor(
    rep(c(FALSE, TRUE), length(errors)), expected_loss(), 0.05,
    counts = as.vector(rbind(100 - errors, errors)), time = rep(seq_along(errors), each = 2), ...
  )
}

test_that("the limits are those of anytime() on the cumulative observations, at delta / 2", {
  cases <- make_monitor_cases()
  day <- min(cases$day) + 8
  cumulative_cases <- cases[cases$day <= day, ]
  for (design in monitor_designs) {
    rows <- as.data.frame(
      call_with_design(risk_monitor, design, data = cases, time = day, target = 0.4)
    )
    rows <- rows[rows$time == day, ]
    expected <- as.data.frame(
      call_with_design(risk_ci, design, data = cumulative_cases, delta = 0.025, method = anytime())
    )
    columns <- intersect(names(rows), names(expected))
    expect_equal(rows[columns], expected[columns], tolerance = 1e-3, ignore_attr = TRUE)
  }
})

test_that("updates of a saved monitor give what one call on all the rows does", {
  cases <- make_monitor_cases()
  chunks <- split(cases, findInterval(cases$day - min(cases$day), c(5, 6, 11)))
  for (design in monitor_designs) {
    expected <- call_with_design(risk_monitor, design, data = cases, time = day, target = 0.4)
    monitor <- call_with_design(risk_monitor, design, data = chunks[[1]], time = day, target = 0.4)
    for (chunk in chunks[-1]) monitor <- update(unserialize(serialize(monitor, NULL)), chunk)
    # Sums of weights may differ in their last digits.
    expect_equal(as.data.frame(monitor), as.data.frame(expected), tolerance = 1e-12)
    expect_identical(monitor$breaches, expected$breaches)
    expect_identical(format(monitor), format(expected))
  }
})

test_that("an increase after a long low-risk history raises an alarm, which persists", {
  monitor <- make_error_monitor(rep(c(2, 12, 0), c(90, 8, 30)))
  rows <- as.data.frame(monitor)
  expect_named(rows, c(
    "predictor", "group", "risk", "time", "n", "estimate", "lower", "upper", "verdict"
  ))
  expect_equal(rle(rows$verdict)$values, c("undecided", "met", "undecided", "breached"))
  expect_equal(monitor$verdict, "breached")
  expect_equal(
    unlist(monitor$breaches[4:7]), c(since = 89, time = 94, n = 600, estimate = 52 / 600)
  )
  expect_lt(rows$upper[[128]], 0.05)
  expect_gt(rows$upper[[98]], rows$upper[[90]])
  expect_equal(monitor$batch_estimates, rep(c(0.02, 0.12, 0), c(90, 8, 30)))
  expect_match(format(monitor), "above its target of 5% at some point from time 89 to time 94")
  expect_equal(make_error_monitor(30)$verdict, "breached")
  expect_equal(make_error_monitor(rep(5, 50))$verdict, "undecided")
})

test_that("scores are breached from below, and missing values raise no alarm", {
  is_correct <- rep(c(TRUE, FALSE), c(300, 200))
  day <- rep(1:5, each = 100)
  monitor <- risk_monitor(is_correct, expected_loss(), 0.9, time = day, better = "higher")
  expect_equal(monitor[, "verdict"][3:4], c("met", "breached"))
  expect_match(format(monitor), "below its target of 90% at time 4")
  mostly_missing <- risk_monitor(c(FALSE, rep(NA, 500)), expected_loss(), 0.1, missing = "worst")
  expect_equal(mostly_missing$verdict, "undecided")
})

test_that("a monitor stores its formula and constants, but not the table or environment", {
  cases <- make_monitor_cases()
  cases$secret <- "do not keep"
  early <- cases$day < "2025-03-08"
  monitor <- local({
    cutoff <- 0.5
    risk_monitor(loss > cutoff ~ 1 | site, expected_loss(), 0.2, data = cases[early, ], time = day)
  })
  expect_length(grepRaw("do not keep", serialize(monitor, NULL), fixed = TRUE), 0)
  later <- cases[!early, ]
  expected <- update(monitor, loss > 0.5 ~ 1 | site, data = later, time = day)
  later$site <- as.character(later$site)
  expect_identical(update(monitor, later), expected)
  expect_identical(update(monitor, data = later), expected)
  expect_identical(with(later, update(monitor, loss > 0.5, group = site, time = day)), expected)
  expect_identical(update(monitor, later[0, ]), monitor)
  expect_error(update(monitor, later[-1]), "no column day", class = "riskbound_error")
  longer <- rep(cases$loss, 2)
  for (formula in c(cases$loss ~ model, longer[1:480] ~ model)) {
    outside <- risk_monitor(formula, value_at_risk(0.5), 1, data = cases)
    expect_error(update(outside, cases), "given again", class = "riskbound_error")
  }
})

test_that("batches are numbered without a time, and accept durations and histograms", {
  minutes <- as.difftime(1:50, units = "mins")
  monitor <- risk_monitor(minutes, expected_loss(), 30, support = c(0, 60), missing = "worst")
  seconds <- as.difftime(c(60 * 1:50, NA), units = "secs")
  expect_equal(update(monitor, seconds, time = 2), update(monitor, minutes[1:51], time = 2))
  expect_equal(update(monitor, seconds / 2)$time, 1:2)
  expect_error(update(monitor, 1:50), "holds durations", class = "riskbound_error")

  edges <- c(1, 2, Inf)
  first <- risk_monitor(edges, value_at_risk(0.5), 1.5, counts = buckets(c(5, 90, 5), FALSE))
  both <- update(first, edges, counts = buckets(c(4, 95, 100), TRUE))
  expect_equal(c(both$n, both$lower, both$upper), c(100, 200, 1, 1, 2, 2))
  expect_error(update(first, edges, counts = NULL), "holds buckets", class = "riskbound_error")
  stacked <- risk_monitor(
    rep(edges, 2), value_at_risk(0.5), 1.5,
    counts = buckets(c(5, 95, 100, 4, 95, 100), TRUE), time = rep(1:2, each = 3)
  )
  expect_identical(as.data.frame(stacked), as.data.frame(both))
})

test_that("an update that is inconsistent with the monitor is an error", {
  cases <- make_monitor_cases()
  monitor <- risk_monitor(loss ~ model, value_at_risk(0.5), 1, data = cases, time = day, id = user)
  later <- transform(cases, day = day + 100, user = user + 1000)
  expect_rejected <- function(code, pattern) expect_error(code, pattern, class = "riskbound_error")
  expect_rejected(
    update(monitor, transform(later, day = max(cases$day))), "later than the last interim analysis"
  )
  expect_rejected(update(monitor, transform(later, day = as.POSIXct(day))), "must be dates")
  expect_rejected(update(monitor, transform(later, day = as.character(day))), "as.Date")
  expect_rejected(update(monitor, transform(later, day = replace(day, 3, NA))), "position 3")
  expect_rejected(update(monitor, later, time = day[1:2]), "one element for each row")
  expect_rejected(update(monitor, later, time = NULL), "`time` is required")
  expect_rejected(update(monitor, transform(later, model = "A")), "only in case")
  expect_rejected(update(monitor, loss ~ 1, data = later), "the monitor has")
  expect_rejected(update(monitor, loss ~ model | site, data = later), "For the group")
  expect_rejected(update(monitor, transform(later, user = user - 1000)), "one batch")
  expect_rejected(update(monitor, transform(later, user = 5000)), "one batch")
  expect_rejected(update(monitor, later, id = NULL), "need `id` too")
  expect_rejected(update(monitor, later, weights = weight), "without `weights`")
  expect_rejected(update(monitor, later, delta = 0.1), "`delta` is fixed")
  expect_rejected(update(monitor, later, late = "drop"), "`late`")
})

test_that("the report says for which risks false alarms are controlled under drift", {
  risks <- list(expected_loss(), value_at_risk(0.5), cvar(0.5))
  monitor <- risk_monitor(rep(0:1, 50), risks, 0.5, support = c(0, 1))
  text <- gsub("\\s+", " ", paste(utils::capture.output(monitor), collapse = " "))
  expect_match(text, "\"mean\" and \"50% quantile\" stay controlled", fixed = TRUE)
  expect_match(text, "50% CVaR\" are controlled only for independent", fixed = TRUE)
})

test_that("the figure shades the breach, on an axis of dates", {
  monitor <- risk_monitor(
    loss ~ 1, expected_loss(), 0.4,
    data = make_monitor_cases(), time = day, support = c(0, 1)
  )
  figure <- build_result_figure(monitor)
  shaded <- figure$marks$x[figure$marks$role == "weight"]
  expect_equal(range(shaded), as.double(as.Date("2025-03-10")) + c(-0.5, 0.5))
  expect_match(names(figure$ticks), format(as.Date("2025-03-10"), "%b"), all = FALSE)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(monitor), monitor)
  expect_equal(graphics::par("xaxt"), "s")
})

test_that("an update of a monitor with counts requires counts", {
  counted <- risk_monitor(c(FALSE, TRUE), expected_loss(), 0.05, counts = c(990, 10))
  expect_input_error(update(counted, c(FALSE, TRUE)), "need `counts`")
  expect_identical(update(counted, c(FALSE, TRUE), counts = NULL)$n, c(1000, 1002))
})

test_that("a stored formula keeps its meaning, or is an error", {
  rows <- data.frame(p = 1:100 / 100)
  cutoff <- 0.5
  inline <- risk_monitor(p > cutoff ~ 1, expected_loss(), 0.4, data = rows)
  expect_input_error(update(inline, cbind(rows, cutoff = 3)), "constant")
  is_wrong <- function(p) p > cutoff
  with_function <- risk_monitor(is_wrong(p) ~ 1, expected_loss(), 0.4, data = rows)
  expect_input_error(update(with_function, rows), "given again")
  expect_identical(update(with_function, is_wrong(p) ~ 1, data = rows)$estimate, c(0.5, 0.5))
})

test_that("unit conversion raises no alarm, and a fractional date is not a later date", {
  monitor <- risk_monitor(.difftime(rep(498, 200), "secs"), value_at_risk(0.5), 498)
  expect_identical(update(monitor, .difftime(rep(8.3, 200), "mins"))$verdict, "met")
  day <- as.Date("2025-01-01")
  dated <- risk_monitor(c(TRUE, FALSE), expected_loss(), 0.1, time = day)
  expect_input_error(update(dated, TRUE, time = day + 0.5), "later than the last interim analysis")
})
