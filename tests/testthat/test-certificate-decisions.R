m <- expected_loss()

make_flags <- function(count, n = 200) seq_len(n) <= count

get_exact_bound <- function(count, alpha, n = 200) {
  binom.test(count, n, alternative = "less", conf.level = 1 - alpha)$conf.int[[2]]
}

test_that("each bound is Clopper-Pearson at the level at which its model was tested", {
  counts <- c(a = 10, b = 2, c = 15, d = 11, e = 40)
  flags <- lapply(counts, make_flags)
  expect_levels <- function(levels, decisions, ...) {
    certificate <- certify(flags, m, 0.1, ...)
    expected <- ifelse(levels == 0, 1, mapply(get_exact_bound, counts, pmax(levels, 1e-9)))
    expect_close(certificate$bound, expected, 1e-7)
    expect_identical(substr(certificate$decision, 1, 1), strsplit(decisions, "")[[1]])
    expect_identical(certificate$certified, certificate$decision == "pass")
  }
  expect_levels(0.05 / c(4, 5, 3, 3, 3), "ppiif")
  expect_levels(rep(0.01, 5), "ppiif", procedure = "bonferroni")
  expect_levels(c(0.05, 0.05, 0.05, 0, 0), "ppiif", procedure = "fixed_sequence")
  expect_levels(c(1, 2, 3, 1, 1) / 100, "ppiif", procedure = "fallback")
  expect_levels(c(0, 1, 1, 1, 1) / 40, "ipipf", procedure = "fallback", starts = c("b", "d"))
})

test_that("models with equal p-values have equal bounds", {
  certificate <- certify(list(a = make_flags(2), b = make_flags(2)), m, 0.1)
  expect_close(certificate$bound, rep(get_exact_bound(2, 0.025), 2), 1e-7)
})

test_that("a row fails exactly when the opposite binomial test rejects at delta over all rows", {
  counts <- 20:40
  flags <- unlist(lapply(counts, make_flags))
  group <- rep(counts, each = 200)
  rejects <- pbinom(counts - 1, 200, 0.1, lower.tail = FALSE) < 0.05 / (2 * length(counts))
  expect_true(any(rejects) && !all(rejects))
  expected <- rep(ifelse(rejects, "fail", "inconclusive"), each = 2)
  risks <- list(m, value_at_risk(0.9))
  expect_identical(certify(flags, risks, c(0.1, 0.5), group = group)$decision, expected)
  scores <- certify(!flags, risks, c(0.9, 0.5), group = group, better = "higher")
  expect_identical(scores$decision, expected)
})

test_that("bounds and decisions agree with `certified` for every risk, method and design", {
  set.seed(1)
  losses <- sapply(c(a = 8, b = 6, c = 5, d = 1), function(shape) rbeta(240, 2, shape))
  id <- rep(1:120, 2)
  designs <- list(
    list(), list(method = direct()), list(method = kolmogorov_smirnov()), list(method = anytime()),
    list(id = id), list(id = id, per_id = "mean"), list(weights = 1 + id %% 2, max_weight = 2),
    list(group = id %% 2, mix = c("0" = 0.3, "1" = 0.7))
  )
  risks <- list(
    m, value_at_risk(0.7), cvar(0.5), weighted_risk(function(p) 2 * p), under_shift(m, 1.2)
  )
  cases <- expand.grid(design = seq_along(designs), risk = seq_along(risks))
  for (index in seq_len(nrow(cases))) {
    design <- designs[[cases$design[[index]]]]
    risk <- risks[[cases$risk[[index]]]]
    run_verb <- function(verb, x, ...) rlang::inject(verb(x, risk, ..., support = 0:1, !!!design))
    # The target is between the bounds of b at the first and the second level of Holm's procedure.
    target <- run_verb(risk_bound, losses[, "b"], delta = 0.0155)$bound
    rows <- as.data.frame(run_verb(certify, losses, target))
    label <- paste(risk$label, toString(names(design)))
    expect_identical(rows$bound <= target, rows$certified, info = label)
    expect_identical(rows$decision == "pass", rows$certified, info = label)
    expect_identical(rows$decision[c(1, 4)], c("pass", "fail"), info = label)
    expected <- run_verb(risk_bound, losses[, "d"], delta = 0.05 / sum(!rows$certified))$bound
    expect_close(rows$bound[[4]], expected, 0.01, info = label)
    scores <- as.data.frame(run_verb(certify, 1 - losses, 1 - target, better = "higher"))
    expect_identical(scores$decision[c(1, 4)], c("pass", "fail"), info = label)
    expect_close(1 - scores$bound[[4]], rows$bound[[4]], 0.01, info = label)
  }
})

test_that("the bound of a method that is tuned to its level is rejected by the row's own test", {
  set.seed(2)
  losses <- cbind(matrix(rbeta(1200, 1, 30), 300), rbeta(300, 2, 3))
  for (risk in list(weighted_risk(function(p) 2 * p), var_interval(0.2, 0.8))) {
    run_verb <- function(target) certify(losses, risk, target, support = 0:1, method = direct())
    bound <- compute_certificate_bounds(run_verb(0.2), 5)
    expect_lte(run_verb(bound)$p_value[[5]], 0.05)
    expect_gt(run_verb(bound * 0.995)$p_value[[5]], 0.05)
  }
})

test_that("a target within rounding error of the bound never contradicts the decision", {
  flags <- list(a = make_flags(0), b = make_flags(9))
  exact <- get_exact_bound(9, 0.05)
  targets <- exact * (1 + c(-1, 1) %o% 10^-(6:16))
  certified <- vapply(targets, function(target) {
    certificate <- certify(flags, m, target)
    expect_identical(certificate$bound <= target, certificate$certified)
    rows <- as.data.frame(certificate)
    printed <- as.double(sub("%", "", build_result_report(certificate, 2, 20)$table$bound))
    expect_identical(printed <= as.double(sprintf("%.15g", 100 * target)), rows$certified)
    expect_true(all(printed >= 100 * rows$bound * (1 - 1e-14)))
    certificate$certified[[2]]
  }, NA)
  expect_setequal(certified, c(TRUE, FALSE))
})

test_that("the p-value decides if its search and that of the bound disagree", {
  flags <- list(a = make_flags(0), b = make_flags(9))
  for (side in c(-1, 1)) {
    target <- get_exact_bound(9, 0.05) * (1 + side * 1e-6)
    certificate <- certify(flags, m, target)
    # The core tolerates this relative error in a p-value.
    certificate$table$p_value[[2]] <- 0.05 * (1 + side * 1e-4)
    certificate$table$certified[[2]] <- side < 0
    expect_identical(certificate$bound[[2]] <= target, side < 0)
    expect_close(certificate$bound[[2]], target, 1e-15)
  }
})

test_that("the rate of a false fail at the boundary is at most delta", {
  set.seed(3)
  get_failures <- function(risk, truth, ...) {
    vapply(1:100, function(replication) {
      losses <- matrix(runif(120), 60)
      "fail" %in% certify(losses, risk, truth, ..., support = 0:1, delta = 0.3)$decision
    }, NA)
  }
  expect_rate(get_failures(value_at_risk(0.5), 0.5), 1 - (1 - pbinom(25, 60, 0.5))^2)
  expect_rate(get_failures(m, 0.5), 0.3, or_lower = TRUE)
  expect_rate(get_failures(cvar(0.5), 0.75, method = berk_jones()), 0.3, or_lower = TRUE)
  expect_rate(get_failures(m, 0.5, id = rep(1:30, 2)), 0.3, or_lower = TRUE)
})

test_that("a two-sided band has the error rate of one opposite test", {
  losses <- 1:100 / 100
  lower <- risk_ci(losses, cvar(0.5), support = 0:1, method = truncated_berk_jones())$lower
  decide <- function(target) {
    certify(losses, cvar(0.5), target, support = 0:1, method = berk_jones())$decision
  }
  expect_identical(c(decide(lower - 1e-6), decide(lower + 1e-6)), c("fail", "inconclusive"))
})

test_that("the opposite test takes missing values at their best", {
  # Of 200 observations, 16 defects are significantly above 5%, and 15 are not.
  make_input <- function(count) replace(make_flags(count), 151:200, NA)
  designs <- list(
    list(), list(id = 1:200), list(id = 1:200, per_id = "mean"),
    list(weights = rep(1, 200), max_weight = 1)
  )
  for (design in designs) {
    decide <- function(x, ...) {
      rlang::inject(certify(x, m, ..., missing = "worst", !!!design))$decision
    }
    expect_identical(decide(make_input(15), 0.05), "inconclusive")
    expect_identical(decide(make_input(16), 0.05), "fail")
    expect_identical(decide(!make_input(15), 0.95, better = "higher"), "inconclusive")
    expect_identical(decide(!make_input(16), 0.95, better = "higher"), "fail")
  }
  counted <- certify(rep(c(TRUE, NA, FALSE), 2), m, 0.05,
    counts = c(15, 50, 135, 90, 50, 60), group = rep(1:2, each = 3), missing = "worst"
  )
  expect_identical(counted$decision, c("inconclusive", "fail"))
  # A certificate that did not store the best case has no opposite test.
  saved <- certify(make_input(90), m, 0.05, missing = "worst", id = 1:200)
  saved$censors_missing <- NULL
  expect_identical(saved$decision, "inconclusive")
})

test_that("the opposite test takes empty strata and buckets at their best", {
  group <- factor(rep("a", 200), c("a", "b"))
  decide <- function(count) {
    certify(make_flags(count), m, 0.1, group = group, mix = c(a = 0.5, b = 0.5))$decision
  }
  expect_identical(c(decide(30), decide(120)), c("inconclusive", "fail"))
  histogram <- data.frame(edge = c(100, 200, 300), count = c(0, 500, 0))
  decide <- function(target) {
    certify(edge ~ 1, value_at_risk(0.5), target,
      data = histogram, counts = buckets(count, cumulative = FALSE)
    )$decision
  }
  expect_identical(vapply(c(99, 150, 200), decide, ""), c("fail", "inconclusive", "pass"))
})

test_that("a database table gives the decisions of its rows", {
  skip_if_not_installed("RSQLite")
  skip_if_not_installed("dbplyr")
  rows <- data.frame(
    line = rep(c("a", "b", "c"), each = 200), user = 1:600,
    loss = as.double(unlist(lapply(c(0, 10, 90), make_flags)))
  )
  rows$loss[c(391:400, 600)] <- NA
  connection <- withr::local_db_connection(DBI::dbConnect(RSQLite::SQLite()))
  table <- dplyr::copy_to(connection, rows, "rows")
  run_verb <- function(data, ...) {
    certify(loss ~ 1 | line, m, 0.05, data = data, support = 0:1, missing = "worst", ...)
  }
  expect_identical(run_verb(table)$decision, c("pass", "inconclusive", "fail"))
  expect_close(run_verb(table)$bound, run_verb(rows)$bound)
  expect_identical(run_verb(table, id = user)$decision, c("pass", "inconclusive", "inconclusive"))
})

test_that("a custom statistic is not called after certify() returns", {
  is_available <- TRUE
  statistic <- custom_statistic(function(u, i, n) if (is_available) u - i / n else stop("lost"))
  losses <- list(a = 1:50 / 200, b = 50:99 / 100)
  certificate <- certify(losses, m, 0.4, support = 0:1, method = statistic)
  expected <- risk_bound(losses$a, m, support = 0:1, method = statistic, delta = 0.025)$bound
  is_available <- FALSE
  expect_close(certificate$bound[[1]], expected)
  expect_identical(certificate$decision, c("pass", "fail"))
  certificate$table$bound <- NULL
  expect_identical(certificate$bound, c(0.4, 1))
})

test_that("the output names the failing group, also when the table is cut", {
  counts <- c(rep(1, 30), 8, 90)
  rows <- data.frame(line = rep(1:32, each = 200), defect = unlist(lapply(counts, make_flags)))
  certificate <- certify(defect ~ 1 | line, m, 0.05, data = rows)
  expect_match(format(certificate), "^Not certified.* Fails: .* in group 32 is above its target")
  expect_match(capture_print(certificate, n = 1), " 32 [a-z]+ .* fail .*any false certification")
  marks <- build_result_figure(certificate)$marks
  expect_identical(marks$x[marks$role == "failed"], 0.45)
  expect_match(format(certify(make_flags(8), m, 0.05)), "Inconclusive: ")
  accuracy <- certify(make_flags(110), m, 0.95, better = "higher")
  expect_match(format(accuracy), "Fails: .* is below its target")
})
