linear_risk <- weighted_risk(function(p) 2 * p)

test_that("with ids, the grid stops at the least tied loss that is rejected", {
  withr::local_seed(1)
  losses <- rep(0:1, c(9000, 1000))
  compute_ci <- function(x) as.data.frame(risk_ci(x, linear_risk, support = 0:1, id = 1:10000))
  bound <- tabulate_bounds(losses, linear_risk, support = 0:1, id = 1:10000)$bound
  expect_gt(bound, 0.19)
  expect_lt(bound, 0.22)
  for (x in list(losses, 1 - losses)) {
    expect_close(
      compute_ci(x)[c("lower", "upper")] |> unlist(),
      compute_ci(jitter_losses(x))[c("lower", "upper")] |> unlist(), 1e-6
    )
  }
  band <- cdf_bound(losses, support = 0:1, id = 1:10000)
  expect_identical(unname(quantile(band, c(0.5, 0.85, 0.9))), c(0, 0, 1))
  certificate <- certify(losses, linear_risk, target = 0.25, support = 0:1, id = 1:10000)
  expect_true(as.data.frame(certificate)$certified)
})

test_that("with weights, raising one tied loss does not lower the bound", {
  losses <- rep(0:3 / 3, 2500)
  compute_bound <- function(x) {
    tabulate_bounds(x, linear_risk, support = 0:1, weights = 1, max_weight = 2)$bound
  }
  bound <- compute_bound(losses)
  expect_gt(bound, 17 / 24)
  expect_lt(bound, 0.75)
  expect_gte(compute_bound(replace(losses, 1, 0.5)), bound - 1e-12)
})

test_that("with one row for each id, the grid's limits on tied losses are order statistics", {
  withr::local_seed(2)
  row_count <- 1600
  levels <- sin(seq(0, pi / 2, length.out = 4 * sqrt(row_count) + 1))^2
  ranks <- qbinom(0.05 / length(levels), row_count, levels, lower.tail = FALSE) + 1
  for (run in 1:4) {
    losses <- draw_tied_losses(row_count)
    expected <- c(sort(losses), 1)[ranks[-1]]
    midpoints <- (levels[-1] + levels[-length(levels)]) / 2
    for (x in list(losses, jitter_losses(losses))) {
      band <- cdf_bound(x, support = 0:1, id = seq_len(row_count))
      expect_lte(max(abs(quantile(band, midpoints) - expected)), jitter_size)
    }
  }
})

test_that("the grid's search does not stop early next to a gap", {
  withr::local_seed(7)
  # At this size the search's tolerance spans several jittered losses.
  losses <- sample(0:399 / 400, 40000, replace = TRUE)
  compute_cdf <- function(x) predict(cdf_bound(x, support = 0:1, id = 1:40000), 0:399 / 400 + 1e-6)
  expect_identical(compute_cdf(jitter_losses(losses)), compute_cdf(losses))
})

tie_risks <- list(
  expected_loss(), value_at_risk(0.7), cvar(0.7), var_interval(0.2, 0.8), linear_risk,
  under_shift(expected_loss(), 2), gini(), atkinson(0.5)
)

# The tolerance for `limit`. Branch and bound stops within 1% of the margin of error. The other
# searches are exact on tied losses, up to rounding and a multiple of `jitter_size`.
get_tolerance <- function(risk, limit, estimate) {
  if (risk$kind %in% c("cvar", "interval")) {
    1e-6 + 0.01 * abs(limit - estimate)
  } else {
    1e-6
  }
}

# The tangent bound of direct() on a weighted risk has no proof of monotonicity, as its slopes
# depend on the ranks; see vignette("direct"). It is held to the property here all the same.
test_that("risk_ci() is stable under jitter and monotone in the losses", {
  withr::local_seed(3)
  method_names <- c("default", "direct", "anytime", "truncated")
  for_each_design(80, method_names, function(losses, design, method, info) {
    raised_losses <- raise_losses(losses)
    samples <- cbind(tied = losses, jittered = jitter_losses(losses), raised = raised_losses)
    for (risk in tie_risks) {
      # Atkinson's index has an infinite derivative at a loss of 0, so dispersion avoids 0.
      inputs <- if (is_dispersion(risk)) 0.1 + 0.9 * samples else samples
      rows <- apply(inputs, 2, function(x) run_verb(risk_ci, x, design, risk, method = method))
      for (side in c("lower", "upper")) {
        limits <- vapply(rows, `[[`, 0, side)
        label <- paste(info, risk$label, side)
        tolerance <- get_tolerance(risk, limits[["tied"]], rows$tied$estimate)
        expect_lte(abs(limits[["jittered"]] - limits[["tied"]]), tolerance, label = label)
        # Dispersion is not monotone: raising the least loss makes the losses more equal.
        if (is_dispersion(risk)) next
        endpoint_moved <- function() {
          get_endpoint <- function(x) get_quantile_endpoint(x, design, risk, method, side)
          isTRUE(get_endpoint(raised_losses) > get_endpoint(losses))
        }
        is_monotone <- limits[["raised"]] >= limits[["tied"]] - tolerance
        expect_true(is_monotone || endpoint_moved(), label = label)
      }
    }
  })
})

test_that("cdf_bound() is stable under jitter and monotone in the losses", {
  withr::local_seed(4)
  check_cdf_bound <- function(losses, design, method, info) {
    # Both the upper limits on quantiles and the negated lower limits on F rise with the losses.
    compute_limits <- function(x) {
      band <- do.call(cdf_bound, c(list(x, support = 0:1, method = method, sides = 2), design))
      c(quantile(band, c(0.1, 0.4, 0.7)), -predict(band, 0:9 / 10 + 0.0123))
    }
    limits <- compute_limits(losses)
    expect_lte(max(abs(compute_limits(jitter_losses(losses)) - limits)), 1e-6, label = info)
    expect_lte(max(limits - compute_limits(raise_losses(losses))), 1e-12, label = info)
  }
  for_each_design(120, c("default", "kolmogorov_smirnov"), check_cdf_bound)
  # The grid of anytime() is slow, so it runs on one unclustered and one clustered design.
  designs <- draw_designs(120)
  for (design_name in c("independent", "id_weights")) {
    check_cdf_bound(draw_tied_losses(120), designs[[design_name]], anytime(), design_name)
  }
})

test_that("the p-values of certify() are stable under jitter and monotone in the losses", {
  withr::local_seed(5)
  for_each_design(80, "default", function(losses, design, method, info) {
    for (risk in list(expected_loss(), value_at_risk(0.7), cvar(0.7), linear_risk)) {
      row <- run_verb(risk_bound, losses, design, risk)
      # A p-value is discontinuous where `target` equals a tied loss, so `target` avoids those.
      target <- (row$estimate + 3 * row$bound) / 4 + 1e-4
      compute_p_value <- function(x) run_verb(certify, x, design, risk, target = target)$p_value
      p_value <- compute_p_value(losses)
      # The grid's search has a resolution of 0.05 in log(p); that for CVaR is 1% near `delta`.
      ratio <- exp(0.05)
      label <- paste(info, risk$label)
      jittered <- compute_p_value(jitter_losses(losses))
      expect_lte(max(jittered, p_value), ratio * min(jittered, p_value), label = label)
      # See get_quantile_endpoint() for why the p-value of a CVaR can fall.
      if (risk$kind == "cvar") next
      expect_lte(p_value, ratio * compute_p_value(raise_losses(losses)), label = label)
    }
  })
})

test_that("risk_compare() is stable under jitter and monotone in its first sample", {
  withr::local_seed(6)
  for_each_design(80, "default", function(losses, design, method, info) {
    second <- ifelse(runif(80) < 0.3, sample(losses), losses)
    for (risk in list(expected_loss(), value_at_risk(0.7), cvar(0.7), linear_risk)) {
      compare_losses <- function(a, b) run_verb(risk_compare, cbind(a, b), design, risk)
      sides <- c("lower", "upper")
      row <- compare_losses(losses, second)
      limits <- unlist(row[sides])
      tolerance <- get_tolerance(risk, limits, row$estimate)
      label <- paste(info, risk$label)
      jittered <- unlist(compare_losses(jitter_losses(losses), jitter_losses(second))[sides])
      expect_true(all(abs(jittered - limits) <= tolerance), label = label)
      # A difference falls as its second sample rises, so only the first is raised. The paired
      # limits of VaR and CVaR maximise over intervals for quantiles: see get_quantile_endpoint().
      if (risk$kind %in% c("quantile", "cvar")) next
      raised <- unlist(compare_losses(raise_losses(losses), second)[sides])
      expect_true(all(raised >= limits - tolerance), label = label)
    }
  })
})
