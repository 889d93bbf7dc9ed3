# Exact sample sizes for a proportion, from its expected value. A failure is the worse of the two
# outcomes. `population_size` is NULL for i.i.d. observations.

# The distribution of the number of failures in a sample, as a function that gives
# P(failures <= count) for a sample of size `n`. `failures` is the population's proportion of them
# or, with `population_size`, their number.
new_failure_cdf <- function(failures, population_size) {
  if (is.null(population_size)) {
    function(count, n) stats::pbinom(count, n, failures)
  } else {
    function(count, n) core_hypergeometric_cdf(count, failures, n, population_size)
  }
}

# The smallest whole number from `start` to `max_value` that meets the monotone `predicate`, or Inf.
search_min_count <- function(predicate, start, max_value) {
  is_met <- function(offset) predicate(start + offset - 1)
  start - 1 + search_min_sample_size(is_met, 1, max_value - start + 1, function(offset) 1)
}

# The failures of a population whose proportion is `value`, for new_failure_cdf(). A number of items
# is rounded up; if `is_strict`, it is the smallest whose proportion is worse than `value`.
get_population_failures <- function(value, scale, population_size, is_strict = FALSE) {
  loss <- orient_values(scale, value)
  min_loss <- get_loss_support(scale)[[1]]
  if (is.null(population_size)) {
    return(loss - min_loss)
  }
  # The core computes a population's mean by the same operations.
  search_min_count(function(count) {
    mean <- (min_loss * population_size + count) / population_size
    if (is_strict) mean > loss else mean >= loss
  }, 0, population_size)
}

# The power of the randomised test of size `alpha` on `n` observations. No test has more, and unlike
# the power of an acceptance plan it never decreases in `n`.
compute_randomised_power <- function(n, null_cdf, expected_cdf, alpha) {
  count <- search_min_count(function(count) null_cdf(count, n) > alpha, 0, n)
  sizes <- c(null_cdf(count - 1, n), null_cdf(count, n))
  powers <- c(expected_cdf(count - 1, n), expected_cdf(count, n))
  powers[[1]] + diff(powers) * (alpha - sizes[[1]]) / diff(sizes)
}

# Allows for rounding error in compute_randomised_power(), which only starts a search.
randomised_power_tolerance <- 1e-6

# The smallest sample size that has an acceptance plan with size `alpha` and the required `power`,
# with its attribute `acceptance_number`; or Inf. Each iteration skips only sizes that have no plan:
# at a larger size, the power needs no fewer accepted `failures`, and the size no fewer `successes`.
search_acceptance_plan <- function(null_cdf, expected_cdf, alpha, power, max_size) {
  has_size <- function(count, n) null_cdf(count, n) <= alpha
  has_power <- function(count, n) expected_cdf(count, n) >= power
  n <- search_min_count(function(n) {
    compute_randomised_power(n, null_cdf, expected_cdf, alpha) >= power - randomised_power_tolerance
  }, 1, max_size)
  failures <- successes <- 0
  while (is.finite(n)) {
    failures <- search_min_count(function(count) has_power(count, n), failures, n)
    successes <- search_min_count(function(count) has_size(n - count, n), successes, n + 1)
    if (failures + successes <= n) {
      return(structure(n, acceptance_number = n - successes))
    }
    n <- max(
      search_min_count(function(n) has_size(failures, n), n, max_size),
      search_min_count(function(n) has_power(n - successes, n), n, max_size)
    )
  }
  Inf
}

# The finest resolution of a plan, relative to the proportion of the rarer outcome. It limits the
# count of that outcome, and so the time of a search, as a population of up to
# `max_unlimited_population` items does by itself.
min_relative_resolution <- 1e-3
max_unlimited_population <- 1e5

# `description` names `resolution`, and `arg` names `proportion`.
check_plan_resolution <- function(resolution, description, proportion, arg, population_size, call) {
  min_resolution <- min_relative_resolution * min(proportion, 1 - proportion)
  is_limited <- (population_size %||% Inf) > max_unlimited_population
  if (is_limited && resolution < min_resolution * (1 - 1e-9)) {
    abort_input(c(
      "{description} must be at least {format_number(min_resolution)}, not
       {format_number(resolution)}.",
      i = "The limit is {min_relative_resolution} times the smaller of {.code {arg}} and
           {.code 1 - {arg}}. A finer plan needs millions of observations."
    ), call)
  }
}

# The sample size at which certify() has the required `power` for `target`, or Inf with a warning.
plan_acceptance_sample <- function(expected, target, analysis, design, scale, power, call) {
  population_size <- design[["population_size"]]
  null_failures <- get_population_failures(target, scale, population_size, is_strict = TRUE)
  failures <- get_population_failures(expected, scale, population_size)
  if (are_trivial_targets(scale, target)) {
    abort_input("Every proportion meets a {.arg target} of {target}, so it needs no sample.", call)
  }
  if (failures >= null_failures) {
    return(warn_no_sample_size(paste0(
      "`expected` (", format_exactly(expected), ") must be ",
      choose_by_direction(scale, "below", "above"), " `target` (", format_exactly(target), ")",
      if (!is.null(population_size)) ", or equal to it, once rounded to a whole number of items",
      ".", if (!is_score(scale) && expected > max(target, 0.5)) {
        " For a rate of successes, such as an accuracy, set `better = \"higher\"`."
      }
    ), call))
  }
  check_plan_resolution(
    abs(target - expected), "The distance from `expected` to `target`", target, "target",
    population_size, call
  )
  # The p-value of certify() includes an allowance for rounding error, which can reject a plan whose
  # size is very close to `alpha`. The search is then repeated with a smaller size.
  for (tolerance in c(0, 10^(-9:-1))) {
    plan <- search_acceptance_plan(
      new_failure_cdf(null_failures, population_size), new_failure_cdf(failures, population_size),
      analysis$alpha * (1 - tolerance), power, population_size %||% input_limits$sample_size
    )
    if (is.infinite(plan) || is_plan_certified(plan, target, analysis, design, scale, call)) {
      return(warn_if_plan_too_large(plan, call))
    }
  }
  abort_internal("No acceptance plan agrees with certify().", call)
}

# Whether certify() passes a sample that has exactly the acceptance number of `plan`.
is_plan_certified <- function(plan, target, analysis, design, scale, call) {
  failures <- attr(plan, "acceptance_number")
  samples <- new_counted_samples(get_loss_support(scale), c(plan - failures, failures), scale)
  samples$design <- design
  compute_limits(samples, modify_spec(analysis, targets = target), call)$p_value <= analysis$alpha
}

warn_if_plan_too_large <- function(size, call) {
  if (is.finite(size)) size else warn_no_sample_size("The plan needs over 1e12 observations.", call)
}

# Whether the Clopper-Pearson interval from `n` observations is at most `width` wide at every number
# of events up to `count`, which is at most n / 2. Its width increases up to there.
is_binomial_interval_narrow <- function(count, n, width, alpha) {
  upper <- stats::qbeta(alpha / 2, count + 1, n - count, lower.tail = FALSE)
  upper - stats::qbeta(alpha / 2, count, n - count + 1) <= width
}

# The most further counts that is_finite_interval_narrow() evaluates. In a large population one item
# is negligible, so it evaluates none.
max_scanned_counts <- 50

# The same for the hypergeometric interval. Its limits are whole numbers of items, so a smaller
# count can have an interval that is wider by one item.
is_finite_interval_narrow <- function(count, n, width, alpha, population_size) {
  find_limit <- function(count) core_marked_count_limit(count, n, population_size, alpha / 2)
  scan_size <- if (population_size <= max_unlimited_population) max_scanned_counts else 0
  for (scanned in count:max(0, count - scan_size)) {
    item_count <- find_limit(scanned) + find_limit(n - scanned) - population_size
    if (item_count / population_size > width) {
      return(FALSE)
    }
    if ((item_count + 1) / population_size <= width) {
      return(TRUE)
    }
  }
  scanned == 0 || n == population_size
}

# The sample size at which the interval of risk_ci() has at most `half_width` with probability
# `power`. The interval is symmetric in the two outcomes, so the rarer one is counted.
plan_interval_sample <- function(expected, half_width, alpha, power, population_size, call) {
  check_plan_resolution(half_width, "`half_width`", expected, "expected", population_size, call)
  scale <- new_scale(c(0, 1), if (expected > 0.5) "higher" else "lower")
  cdf <- new_failure_cdf(get_population_failures(expected, scale, population_size), population_size)
  is_narrow <- function(count, n) {
    count <- min(count, floor(n / 2))
    if (is.null(population_size)) {
      is_binomial_interval_narrow(count, n, 2 * half_width, alpha)
    } else {
      is_finite_interval_narrow(count, n, 2 * half_width, alpha, population_size)
    }
  }
  max_size <- population_size %||% input_limits$sample_size
  n <- 1
  count <- 0
  # The `power` quantile of the count never decreases in `n`.
  while (is.finite(n)) {
    count <- search_min_count(function(count) cdf(count, n) >= power, count, n)
    if (is_narrow(count, n)) break
    n <- search_min_count(function(n) is_narrow(count, n), n + 1, max_size)
  }
  warn_if_plan_too_large(n, call)
}
