# The order, axis ranges and labels in the descriptions of figures.

filter_marks <- function(figure, shape, role = rownames(mark_styles)) {
  figure$marks[figure$marks$shape == shape & figure$marks$role %in% role, ]
}

get_row_labels <- function(result) {
  names(build_result_figure(result)$rows)
}

# Errors of `count` models on 200 cases, the first model being the best.
make_model_errors <- function(count) {
  errors <- outer(1:200, seq_len(count), function(case, model) case <= 3 * model)
  `colnames<-`(errors, paste0("model-", seq_len(count)))
}

test_that("groups keep the order of their levels, and numbers their numeric order", {
  errors <- rep(1:100, 3) <= rep(c(30, 10, 20), each = 100)
  sizes <- c("small", "medium", "large")
  for (levels in list(factor(sizes, sizes), c(2, 10, 100))) {
    group <- rep(levels, each = 100)
    results <- list(
      risk_bound(errors, expected_loss(), group = group),
      risk_ci(errors, expected_loss(), group = group),
      certify(errors, expected_loss(), 0.5, group = group)
    )
    for (result in results) {
      expect_identical(get_row_labels(result), as.character(levels))
      points <- filter_marks(build_result_figure(result), "point", c("estimate", "chosen"))
      expect_equal(points$x[order(points$y)], c(0.3, 0.1, 0.2))
    }
    comparison <- risk_compare(
      cbind(old = FALSE, bad = errors, good = FALSE), expected_loss(),
      baseline = "old", group = group
    )
    expect_identical(
      get_row_labels(comparison), paste(rep(c("good", "bad"), each = 3), "|", levels)
    )
  }
})

test_that("many groups are ranked only if their names have no order, and the worst is drawn", {
  errors <- rep(1:10, 700) <= rep(replace(rep(1:2, 350), 3, 9), each = 10)
  get_estimates <- function(labels) {
    bounds <- risk_bound(errors, expected_loss(), group = rep(labels, each = 10))
    filter_marks(build_result_figure(bounds), "point", "estimate")$x
  }
  expect_false(is.unsorted(get_estimates(sprintf("site %03d", 1:700))))
  expect_lte(match(0.9, get_estimates(1:700)), 3)
})

test_that("selected differences between groups keep the order of the groups", {
  errors <- rep(1:50, 8) <= rep(c(1, 30, 5, 45, 2, 20, 9, 40), each = 50)
  gaps <- risk_gap(risk_ci(errors, expected_loss(), group = rep(1:8, each = 50)), "group")
  indices <- match(get_row_labels(gaps), paste(gaps$first, "minus", gaps$second))
  expect_length(indices, 20)
  expect_false(is.unsorted(indices))
  expect_match(build_result_figure(gaps)$title, "20 of 28 pairs")
})

test_that("a long leaderboard has two columns on one axis, and labels every model legibly", {
  comparison <- risk_compare(make_model_errors(31), expected_loss())
  figure <- build_result_figure(comparison)
  expect_identical(names(figure$rows), sprintf("model-%d (%.3f)", 1:31, 3 * 1:31 / 200))
  expect_gte(get_row_label_size(figure), 8)
  ranges <- filter_marks(figure, "blank")
  expect_identical(ranges$x, c(1, 31, 1, 31))
  expect_identical(ranges$y, c(1, 16, 17, 32))
  intervals <- filter_marks(figure, "line", "bound")
  ranks <- comparison$ranks[match(paste0("model-", 1:31), comparison$ranks$predictor), ]
  expect_equal(intervals$x, as.vector(rbind(ranks$best_rank, ranks$worst_rank)))
  expect_identical(as.integer(intervals$panel), rep(1:2, c(32, 30)))
  expect_identical(figure$ticks[[1]], 1)
})

test_that("a leaderboard that omits models says so", {
  figure <- build_result_figure(risk_compare(make_model_errors(42), expected_loss()))
  expect_length(figure$rows, 40)
  expect_match(figure$title, "first 40 of 42 models")
})

test_that("shortened labels stay distinct, and keep the part that differs", {
  labels <- paste0("meta-llama/Meta-Llama-3.1-", c(8, 70, 405), "B-Instruct-Turbo-quantised")
  short <- truncate_labels(labels, 18)
  expect_identical(substr(short, 1, 4), c("..8B", "..70", "..40"))
  expect_lte(max(nchar(short)), 18)
  expect_identical(truncate_labels(labels[c(2, 2)], 18, labels), short[c(2, 2)])
  expect_identical(truncate_labels(c("a\tb", "a b", "c"), 18), c("a b", "a b #1", "c"))
})

test_that("text is wrapped at punctuation, and the user's line breaks are kept", {
  expect_identical(
    wrap_labels(c("miss rate (1 - recall)", "median: 0.1 to 0.2", "a  b", "a\nb c d e f g h"), 14),
    c("miss rate\n(1 - recall)", "median:\n0.1 to 0.2", "a  b", "a\nb c d e f g h")
  )
})

test_that("a clipped line ends where it crosses the range, and is not joined across a gap", {
  line <- build_clipped_line("bound", 1:7, c(Inf, 1, 3, 1, NA, 1, -3), c(0, 2), "")
  expect_identical(
    unname(split(line$x, line$series)), list(c(2, 2, 2.5), c(3.5, 4), c(6, 6.25))
  )
  expect_identical(line$y, c(2, 1, 2, 2, 1, 1, 0))
  expect_identical(build_clipped_line("bound", 0:1, c(3, -1), c(0, 2), "")$x, c(0.25, 0.75))
})

test_that("a rule is drawn against its threshold, on a logit axis near 0 or 1", {
  withr::local_seed(1)
  probability <- runif(3000)
  truth <- runif(3000) < probability
  for (power in c(1, 6)) {
    rule <- calibrate_threshold(probability^power, truth, loss = "false_negative", target = 0.1)
    figure <- build_result_figure(rule)
    to_position <- if (power == 1) identity else qlogis
    expect_identical(figure$x, if (power == 1) "Threshold" else "Threshold, logit scale")
    rows <- as.data.frame(rule)
    points <- filter_marks(figure, "point", "chosen")
    expect_identical(points$x, rep(to_position(rule$threshold), 2))
    expect_identical(points$y, c(rows$estimate[rows$selected], rows$set_size[rows$selected]))
    expect_identical(max(filter_marks(figure, "area")$x), to_position(rule$threshold))
    expect_lt(max(filter_marks(figure, "blank")$y[1:2]), 0.5)
  }
  expect_gt(length(figure$ticks), 1)
  expect_equal(plogis(unname(figure$ticks)), as.double(names(figure$ticks)))
})

test_that("a monitor's early limits and outlying batches do not set its axis", {
  sizes <- c(1, 9, 90, 900, 4000)
  errors <- seq_len(sum(sizes)) %% 50 == 1
  for (better in c("lower", "higher")) {
    to_loss <- if (better == "lower") identity else function(values) 1 - values
    monitor <- risk_monitor(
      if (better == "lower") errors else !errors, expected_loss(), to_loss(0.05),
      time = rep(1:5, sizes), better = better
    )
    figure <- build_result_figure(monitor)
    y_range <- filter_marks(figure, "blank")$y
    expect_lt(diff(y_range), 0.12)
    expect_true(all(is_in_range(c(to_loss(0.05), monitor$lower[5], monitor$upper[5]), y_range)))
    expect_true(all(is_in_range(figure$marks$y, y_range) | is.infinite(figure$marks$y)))

    # The first batch estimate is a loss of 1, and has its own symbol at the edge.
    off_scale <- filter_marks(figure, "point", "unbounded")
    expect_identical(c(off_scale$x, to_loss(off_scale$y)), c(1, max(to_loss(y_range))))
    expect_identical(figure$legend[["unbounded"]], "off scale")
    expect_identical(filter_marks(figure, "point", "estimate")$x, c(2, 3, 4, 5))

    # A vertex at an interim analysis is one of its limits, never a clamped value.
    vertices <- filter_marks(figure, "line", "bound")
    vertices <- vertices[vertices$x %in% 1:5, ]
    is_limit <- vertices$y == monitor$lower[vertices$x] | vertices$y == monitor$upper[vertices$x]
    expect_true(all(is_limit))
    expect_true(nrow(vertices) %in% 4:9)
  }
})

test_that("a quantile's panel spans only the values near it", {
  figure <- build_result_figure(risk_bound(c(1:999, 1e6), value_at_risk(0.5)))
  expect_lt(max(get_finite_range(figure$marks$x)), 800)
})

test_that("a long-tailed distribution has a log axis with ticks in the user's units", {
  values <- 10^c(0, 0, 1, 3)
  figure <- build_result_figure(cdf_bound(values))
  expect_match(figure$x, "log scale")
  expect_setequal(filter_marks(figure, "line", "estimate")$x, c(-Inf, 0, 1, 3, Inf))
  expect_equal(10^unname(figure$ticks), as.double(names(figure$ticks)))
})

test_that("titles give the side, the level, the simultaneity and the population", {
  get_title <- function(result) build_titled_figure(result)$title
  errors <- make_model_errors(2)
  expect_identical(
    get_title(risk_bound(errors, expected_loss())), "Simultaneous 95% upper confidence bounds"
  )
  expect_identical(
    get_title(risk_bound(!errors[, 1], expected_loss(), better = "higher", delta = 0.1)),
    "90% lower confidence bound"
  )
  expect_identical(
    get_title(risk_ci(c(errors[, 1], NA), expected_loss(), missing = "drop")),
    "95% confidence interval, missing values dropped"
  )
  expect_identical(
    get_title(risk_monitor(!errors[, 1], expected_loss(), 0.1, time = rep(7, 200))),
    "Monitor of the proportion of TRUE values: alarm at time 7 (95% confidence)"
  )
  for (result in make_example_results()) {
    figure <- build_titled_figure(result)
    expect_no_match(unlist(figure[c("title", "legend", "x", "y")]), "proved|[Rr]isk|[Ss]hare")
  }
})

test_that("long panel titles leave the panels of a full grid some height", {
  withr::local_pdf(NULL, width = 7, height = 4)
  risks <- stats::setNames(rep(list(expected_loss()), 12), paste(strrep("long name ", 12), 1:12))
  bounds <- risk_bound(make_model_errors(2), risks)
  titles <- wrap_panel_titles(build_result_figure(bounds))
  expect_identical(count_lines(titles), 2)
  expect_true(all(endsWith(titles, as.character(1:12))))
  expect_silent(plot(bounds))
})
