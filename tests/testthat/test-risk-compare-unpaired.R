compare_unpaired <- function(...) risk_compare(..., paired = FALSE)
get_limits <- function(x) unname(confint(x))

# The grid of error rates, solved from the probability that some pair of limits holds.
solve_alpha_grid <- function(alpha) {
  angles <- (1:8 - 0.5) * pi / 16
  compute_excess <- function(radius) {
    1 - sum(pnorm(radius * cos(angles)) * diff(c(0, pnorm(radius * sin(angles))))) - alpha
  }
  pnorm(-uniroot(compute_excess, c(0, 10), tol = 1e-12)$root * cos(angles))
}

# The interval for a difference of quantiles, from binomial order statistics.
compute_quantile_difference <- function(first, second, level, alpha) {
  alphas <- solve_alpha_grid(alpha)
  get_upper <- function(x) sort(x)[qbinom(1 - alphas, length(x), level) + 1]
  get_lower <- function(x) sort(x)[qbinom(alphas, length(x), level)]
  c(min(get_lower(first) - rev(get_upper(second))), max(get_upper(first) - rev(get_lower(second))))
}

set.seed(1)
arms <- list(a = rbeta(400, 2, 5), b = rbeta(650, 2, 4), c = rbeta(300, 2, 2))
long <- data.frame(loss = unlist(arms, use.names = FALSE), arm = rep(names(arms), lengths(arms)))
long$site <- rep_len(c("north", "south"), nrow(long))
p80 <- value_at_risk(0.8)

test_that("the alpha grid spends its error rate, and no more", {
  for (alpha in c(0.5, 0.025, 1e-4)) {
    expect_close(allocate_alpha_grid(alpha, 8, NULL), solve_alpha_grid(alpha), 1e-5)
  }
  for (alpha in 10^seq(-20, -0.5, length.out = 40)) {
    error_rate <- compute_grid_error_rate(allocate_alpha_grid(alpha, 8, NULL))
    expect_true(error_rate <= alpha && error_rate > alpha * (1 - 1e-4))
  }
  alphas <- allocate_alpha_grid(0.1, 8, NULL)
  failures <- outer(runif(2e4), alphas, "<") | outer(runif(2e4), rev(alphas), "<")
  expect_rate(rowSums(failures) == 8, 0.1)
})

test_that("each step's limits contain those of the later steps", {
  ci <- risk_ci(arms, p80)
  steps <- compute_grid_limits(ci$samples, ci$analysis, c(0.2, 0.001, 0.2), NULL)
  expect_identical(steps[[1]], steps[[2]])
  expect_true(all(steps[[2]]$lower < steps[[3]]$lower & steps[[2]]$upper > steps[[3]]$upper))
})

test_that("a difference of quantiles combines order statistics at the right error rates", {
  expect_difference <- function(result, row, first, second, alpha) {
    expect_close(get_limits(result)[row, ], compute_quantile_difference(first, second, 0.8, alpha))
  }
  expect_difference(compare_unpaired(arms[1:2], p80), 1, arms$a, arms$b, 0.05 / 2)
  expect_difference(compare_unpaired(arms, p80), 3, arms$b, arms$c, 0.05 / 6)
  expect_difference(compare_unpaired(arms, p80, baseline = "b"), 2, arms$c, arms$b, 0.05 / 4)
  two_risks <- compare_unpaired(arms[1:2], list(value_at_risk(0.5), p80))
  expect_difference(two_risks, 2, arms$a, arms$b, 0.05 / 4)
  south <- with(long[long$site == "south", ], split(loss, arm))
  grouped <- compare_unpaired(loss ~ arm | site, p80, data = long)
  expect_difference(grouped, 2, south$a, south$b, 0.05 / 12)
})

test_that("a difference of means is a sum of independent means, at the right error rate", {
  result <- compare_unpaired(arms, list(expected_loss(), p80), support = c(0, 1))
  terms <- data.frame(sum = 1, sample = 2:3, coefficient = c(1, -1))
  expected <- compute_sum_limits(result$samples, terms, 0.05 / 12, 2L, NULL)
  expect_close(get_limits(result)[5, ], c(expected$lower, expected$upper))
  normal_margin <- -qnorm(0.05 / 12) * sqrt(var(arms$b) / 650 + var(arms$c) / 300)
  ratio <- diff(get_limits(result)[5, ]) / 2 / normal_margin
  expect_true(ratio > 1 && ratio < 1.2)
  get_method <- function(size) {
    compare_unpaired(lapply(arms[1:2], head, size), expected_loss(), support = c(0, 1))$methods
  }
  expect_identical(get_method(39), "independent direct()")
  expect_true(get_method(40) %in% paste("independent", sum_labels))
})

test_that("default bands, weights and anytime() use one-sided limits at each step", {
  alphas <- allocate_alpha_grid(0.025, 8, NULL)
  expect_steps <- function(x, risk, mirrored_risk, ...) {
    compute_bounds <- function(x, risk, ...) {
      vapply(alphas, function(delta) risk_bound(x, risk, delta = delta, ...)$bound, 0)
    }
    upper <- compute_bounds(x$a, risk, support = c(0, 1), ...)
    lower <- -compute_bounds(-x$b, mirrored_risk, support = c(-1, 0), ...)
    arguments <- list(...)
    if (identical(arguments$method, truncated_berk_jones())) arguments$method <- NULL
    result <- do.call(compare_unpaired, c(list(x, risk, support = c(0, 1)), arguments))
    expect_close(result$upper, max(upper - rev(lower)), 1e-3)
  }
  small <- lapply(arms[1:2], head, 40)
  band <- truncated_berk_jones()
  expect_steps(small, var_interval(0.5, 0.8), var_interval(0.2, 0.5), method = band)
  expect_steps(arms[1:2], expected_loss(), expected_loss(), method = anytime())
  expect_steps(arms[1:2], expected_loss(), expected_loss(), weights = 1, max_weight = 2)
  rising <- weighted_risk(function(p) 2 * (p > 0.5), breaks = 0.5)
  falling <- weighted_risk(function(p) 2 * (p < 0.5), breaks = 0.5)
  expect_steps(small, rising, falling, weights = 1, max_weight = 1)
})

test_that("two-sided bands serve both limits and every risk at one error rate", {
  risks <- list(expected_loss(), cvar(0.5), gini())
  compute_ci <- function(delta, x) {
    confint(risk_ci(x, risks, delta = delta, support = c(0, 1), method = berk_jones()))
  }
  alphas <- allocate_alpha_grid(0.05, 8, NULL)
  differences <- Map(
    function(first, second) first - second[, 2:1],
    lapply(alphas, compute_ci, arms$a), lapply(rev(alphas), compute_ci, arms$b)
  )
  result <- compare_unpaired(arms[1:2], risks, support = c(0, 1), method = berk_jones())
  expect_close(result$lower, unname(do.call(pmin, differences)[, 1]), 1e-6)
  expect_close(result$upper, unname(do.call(pmax, differences)[, 2]), 1e-6)
})

test_that("every risk gets an interval around its estimate, narrower than risk_gap()'s", {
  risks <- list(
    expected_loss(), p80, cvar(0.8), var_interval(0.1, 0.9), weighted_risk(function(p) 2 * p),
    gini(), atkinson(0.5), under_shift(expected_loss(), 1.2), under_shift(p80, 1.2)
  )
  for (better in c("lower", "higher")) {
    for (risk in risks) {
      result <- compare_unpaired(arms[1:2], risk, support = c(0, 1), better = better)
      gap <- risk_gap(risk_ci(arms[1:2], risk, support = c(0, 1), better = better))
      expect_close(result$estimate, gap$estimate)
      expect_true(result$lower < result$estimate && result$estimate < result$upper)
      expect_lt(result$upper - result$lower, gap$upper - gap$lower)
    }
  }
})

test_that("scores give the negated limits of losses", {
  for (risk in list(expected_loss(), p80, cvar(0.8))) {
    losses <- compare_unpaired(arms, risk, support = c(0, 1))
    scores <- compare_unpaired(lapply(arms, `-`), risk, support = c(-1, 0), better = "higher")
    expect_identical(get_limits(scores), -get_limits(losses)[, 2:1])
    expect_identical(summary(scores)$best_rank, summary(losses)$best_rank)
  }
})

test_that("lists, long tables, counts and database tables give the same limits", {
  risks <- list(expected_loss(), p80, cvar(0.8))
  long$loss <- round(long$loss, 2)
  compare_table <- function(data, ...) {
    as.data.frame(compare_unpaired(loss ~ arm, risks, data = data, support = c(0, 1), ...))
  }
  expected <- compare_table(long)
  expect_identical(expected$n_first, rep(c(400, 400, 650), each = 3))
  expect_identical(expected$n_second, rep(c(650, 300, 300), each = 3))
  from_list <- compare_unpaired(split(long$loss, long$arm), risks, support = c(0, 1))
  expect_equal(as.data.frame(from_list), expected)
  counted <- aggregate(list(n = long$loss), long[c("loss", "arm")], length)
  expect_equal(compare_table(counted, counts = n), expected)
  con <- local_database()
  expect_equal(compare_table(copy_to_database(con, long)), expected)
})

test_that("buckets and missing values use the endpoints least favourable to each limit", {
  compare <- function(x, risk, ...) compare_unpaired(x, risk, support = c(0, 1), ...)
  edges <- 1:10 / 10
  upper_edges <- lapply(arms[1:2], function(x) ceiling(10 * x) / 10)
  histogram <- data.frame(
    edge = edges, arm = rep(c("a", "b"), each = 10),
    n = unlist(lapply(arms[1:2], function(x) tabulate(ceiling(10 * x), 10)))
  )
  for (risk in list(expected_loss(), p80)) {
    binned <- compare(edge ~ arm, risk, data = histogram, counts = buckets(n, cumulative = FALSE))
    extreme <- compare(list(a = upper_edges$a, b = pmax(0, upper_edges$b - 0.1)), risk)
    expect_close(binned$upper, extreme$upper, 1e-6)
    pad <- function(a, b) list(a = c(arms$a, rep(a, 9)), b = c(arms$b, rep(b, 20)))
    imputed <- compare(pad(NA, NA), risk, missing = "worst")
    expect_close(imputed$upper, compare(pad(1, 0), risk)$upper, 1e-6)
    expect_close(imputed$lower, compare(pad(0, 1), risk)$lower, 1e-6)
    dropped <- compare(pad(NA, NA), risk, missing = "drop")
    expect_identical(get_limits(dropped), get_limits(compare(arms[1:2], risk)))
  }
  expect_match(format(dropped), "cases that are not missing (29 dropped)", fixed = TRUE)
})

test_that("clusters are the units, and may span groups but not the compared samples", {
  long$user <- seq_len(nrow(long))
  compare <- function(data, formula = loss ~ arm) {
    compare_unpaired(formula, expected_loss(), data = data, id = user, support = c(0, 1))
  }
  repeated <- long[rep(long$user, 3), ]
  expect_close(get_limits(compare(repeated)), get_limits(compare(long)), 1e-6)
  expect_identical(compare(repeated)$n_ids, c(1050, 700, 950))
  repeated$site <- factor(rep(c("x", "y", "y"), each = nrow(long)))
  expect_identical(nrow(as.data.frame(compare(repeated, loss ~ arm | site))), 6L)

  shared <- long
  shared$user[[401]] <- 7
  expect_input_error(compare(shared), "`id` of row 7 occurs in more than one", "paired = TRUE")
  shared$n <- as.double(seq_len(nrow(shared)) != 401)
  expect_s3_class(
    compare_unpaired(loss ~ factor(arm), p80, data = shared, id = user, counts = n),
    "risk_comparison"
  )
  expect_input_error(compare_unpaired(cbind(a = 1:3, b = 3:1), p80, id = 1:3), "not independent")
  predictions <- data.frame(loss = 1:4, .config = rep(c("a", "b"), each = 2), .row = 1:2)
  expect_input_error(compare_unpaired(loss ~ .config, p80, data = predictions), ".row of row 1")

  con <- local_database()
  expect_close(get_limits(compare(copy_to_database(con, long))), get_limits(compare(long)), 1e-6)
  expect_input_error(compare(copy_to_database(con, shared)), "Some `id` occurs in more than one")
})

test_that("stratum weights apply to each sample", {
  mix <- c(north = 0.9, south = 0.1)
  result <- compare_unpaired(loss ~ arm | site, expected_loss(),
    data = long, mix = mix, support = c(0, 1), baseline = "a"
  )
  means <- as.vector(tapply(long$loss, long[c("arm", "site")], mean) %*% mix)
  expect_close(result$estimate, means[2:3] - means[[1]])
  expect_true(all(result$lower < result$estimate & result$estimate < result$upper))
})

test_that("an empty sample has infinite limits, and a part of delta only if it is reserved", {
  sparse <- long[long$arm != "c" & !(long$arm == "a" & long$site == "south"), ]
  sparse[c("arm", "site")] <- lapply(sparse[c("arm", "site")], factor)
  north <- with(sparse[sparse$site == "north", ], split(loss, arm))
  for (method in list(NULL, anytime())) {
    result <- compare_unpaired(loss ~ arm | site, cvar(0.5),
      data = sparse, support = c(0, 1), method = method
    )
    delta <- if (is.null(method)) 0.05 else 0.025
    expected <- compare_unpaired(north, cvar(0.5), support = 0:1, method = method, delta = delta)
    expect_identical(get_limits(result), rbind(get_limits(expected), c(-Inf, Inf)))
  }
  expect_match(capture_print(result), "There are no observations for a in group south.")
  expect_identical(summary(result)$worst_rank[c(2, 4)], c(2L, 2L))
})

test_that("all pairs of many samples subtract simultaneous intervals", {
  many <- split(long$loss, rep_len(letters[1:13], nrow(long)))
  result <- compare_unpaired(many, p80)
  expect_identical(get_limits(result), get_limits(risk_gap(risk_ci(many, p80))))
  expect_match(capture_print(result), "Ranks of 13 samples (unpaired, with 103 to", fixed = TRUE)
  expect_identical(unique(compare_unpaired(many[1:12], p80)$methods), "independent direct()")
  expect_identical(
    unique(compare_unpaired(many, p80, baseline = "a")$methods), "independent direct()"
  )
  # The construction must not change when a declared sample is first observed.
  long$arm <- factor(long$arm, letters[1:13])
  early <- compare_unpaired(loss ~ arm, p80, data = long, method = anytime())
  expect_identical(unique(early$methods), "unpaired anytime()")
})

test_that("series are not assumed to be independent of each other", {
  result <- compare_unpaired(arms[1:2], p80, max_lag = 2)
  expect_identical(get_limits(result), get_limits(risk_gap(risk_ci(arms[1:2], p80, max_lag = 2))))
  expect_false(grepl("independent of each other", capture_print(result)))
  gate <- compare_unpaired(arms[1:2], p80, max_lag = 2, baseline = "b", sides = 1)
  ci <- risk_ci(arms[1:2], p80, max_lag = 2, delta = 0.1)
  expect_close(gate$upper, ci$upper[[1]] - ci$lower[[2]])
})

test_that("the canary with 85 errors against 50 is significant", {
  requests <- data.frame(
    arm = rep(c("canary", "control"), each = 2), error = c(TRUE, FALSE), n = c(85, 4915, 50, 4950)
  )
  result <- compare_unpaired(error ~ arm, expected_loss(), data = requests, counts = n)
  expect_true(result$proved)
  expect_identical(summary(result)$best_rank, 2:1)
  text <- capture_print(result)
  expect_match(text, "between samples (unpaired, with 5,000 observations per sample)", fixed = TRUE)
  expect_match(text, "the compared samples are independent of each other")
  expect_match(text, "extended by us to .*independent")
})

test_that("the output names the methods of both samples", {
  unequal <- list(a = head(arms$a, 30), b = arms$b)
  text <- capture_print(compare_unpaired(unequal, cvar(0.8), support = c(0, 1)))
  expect_match(text, "Berk-Jones.*Gaffke's bound.*preprint")
})

test_that("infinite limits have a note", {
  expect_match(capture_print(compare_unpaired(arms, expected_loss())), "No finite support")
  result <- compare_unpaired(list(a = 1:100, b = 1:2000), value_at_risk(0.99))
  required_size <- ceiling(log(solve_alpha_grid(0.025)[[1]]) / log(0.99))
  expect_match(result$notes, paste("needs at least", required_size, "observations"))
})

test_that("errors for data that cannot be paired name paired = FALSE", {
  expect_input_error(risk_compare(arms, p80), "paired = FALSE")
  expect_input_error(risk_compare(loss ~ arm, p80, data = long), "paired = FALSE")
  expect_input_error(risk_compare(loss ~ 1 | arm, p80, data = long), "paired = FALSE")
  long$user <- seq_len(nrow(long))
  expect_input_error(risk_compare(loss ~ arm, p80, data = long, id = user), "paired = FALSE")
  expect_input_error(compare_unpaired(loss ~ 1 | arm, p80, data = long), "before any `|`")
  expect_input_error(risk_compare(arms, p80, paired = NA), "`paired` must be TRUE or FALSE")
})

test_that("the dispersion of large samples is compared at four error rates", {
  counts <- list(a = c(9e4, 2e4, 1e4), b = c(5e4, 4e4, 3e4))
  compute_ci <- function(delta, arm) {
    confint(risk_ci(1:3, gini(), counts = counts[[arm]], delta = delta, support = c(1, 3)))
  }
  alphas <- allocate_alpha_grid(0.05, 4, NULL)
  first <- vapply(alphas, compute_ci, double(2), "a")
  second <- vapply(rev(alphas), compute_ci, double(2), "b")
  result <- compare_unpaired(
    cbind(a = 1:3, b = 1:3), gini(), counts = do.call(cbind, counts), support = c(1, 3)
  )
  expect_close(result$lower, min(first[1, ] - second[2, ]), 1e-6)
  expect_close(result$upper, max(first[2, ] - second[1, ]), 1e-6)
})

test_that("a large grid of quantiles has four error rates, unless the sample can grow", {
  get_grid_size <- function(size, risk, ...) {
    result <- risk_ci(1:2, risk, counts = c(size, size), support = c(1, 2), ...)
    select_alpha_grid_size(result$samples, result$analysis)
  }
  spectral <- weighted_risk(function(p) 2 * p)
  expect_identical(get_grid_size(3e4, spectral, weights = 1, max_weight = 1), 4)
  expect_identical(get_grid_size(2e4, spectral, weights = 1, max_weight = 1), 8)
  expect_identical(get_grid_size(3e4, cvar(0.5), weights = 1, max_weight = 1), 8)
  expect_identical(get_grid_size(3e4, spectral), 8)
  expect_identical(get_grid_size(3e4, spectral, method = anytime()), 8)
  expect_identical(get_grid_size(3e4, gini(), method = anytime()), 8)
})
