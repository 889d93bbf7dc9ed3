#' Input formats and sampling designs
#'
#' All functions that take losses accept them in the same formats, and the results do not depend on
#' the format. The losses of one model (the `predictor`) in one group form a *sample*. Observations
#' are assumed to be i.i.d. unless an argument specifies another sampling design; see the table of
#' combinations below.
#'
#' @section Types of loss:
#' Losses may be numeric, logical, `integer64`, time series, labelled numbers from haven, or
#' durations (`difftime`, `hms`, and lubridate's `Duration` and `Period`). `weights` and `counts`
#' may also be hardhat case weights. Any other class is an error. In a formula, these classes are
#' converted to plain numbers or `difftime` before the terms are evaluated. With durations, results
#' and plain numbers are in the units of the first duration column, which are seconds for `hms` and
#' lubridate.
#'
#' Code a failed case as the worst possible value: `Inf` for a loss, and `-Inf` for a score. An
#' infinity of the opposite sign is an error, unless `support` is given and includes it.
#'
#' @section Labels of models and groups:
#' Models and groups are ordered by column, by factor level, or otherwise by
#' `sort(method = "radix")`, regardless of the locale or database. Unnamed models are numbered, and
#' duplicated names get a suffix.
#'
#' A label without observations, such as an unused factor level, is kept with `n = 0`. It is never
#' certified, and it counts in the multiplicity adjustment only with `id` or [anytime()]. Use
#' [droplevels()] to remove it.
#'
#' A missing label is an error, as are labels that differ only in surrounding white space. Model or
#' group labels that differ only in case are an error unless they are the levels of a factor.
#'
#' In predictions from tidymodels, each sample must have a single `.config`, and `id = .row` is
#' required if a `.row` occurs more than once in a sample.
#'
#' @section Supported combinations:
#' Each column is a sampling design. A combination marked "no" is an error.
#'
#' |Feature|i.i.d.|`id`|`per_id`|`weights`|`mix`|`max_lag`|`population_size`|`proxy`|
#' |---|---|---|---|---|---|---|---|---|
#' | `expected_loss()` | yes | yes | yes | yes | yes | yes | yes | yes |
#' | `value_at_risk()` | yes | yes | yes | yes | yes | yes | yes | no |
#' | Any other risk measure | yes | yes | yes | yes | yes | yes | no | no |
#' | A confidence band, such as `berk_jones()` | yes | no | yes | no | no | no | no | no |
#' | `anytime()` | yes | yes | yes | yes | no | yes | no | no |
#' | `counts` | yes | yes | yes | yes | yes | no | yes | yes |
#' | `buckets()` | yes | no | no | no | yes | no | yes | no |
#' | `missing = "worst"` | yes | yes | yes | yes | yes | yes | yes | no |
#' | A database table, for the mean | yes | yes | yes | no | yes | no | yes | yes |
#' | A database table, for a quantile | yes | no | yes | no | yes | no | yes | no |
#' | `risk_bound()` and `certify()` | yes | yes | yes | yes | yes | yes | yes | yes |
#' | `cdf_bound()` | yes | yes | yes | yes | yes | yes | no | no |
#' | `tolerance_interval()` | yes | yes | yes | yes | yes | yes | yes | no |
#' | `risk_compare()`, paired | yes | yes | yes | yes | yes | yes | no | yes |
#' | `risk_compare()`, unpaired | yes | yes | yes | yes | yes | yes | no | yes |
#' | `risk_compare()`, with `sides = 1` | yes | yes | yes | yes | yes | yes | no | yes |
#' | `risk_monitor()` and `update()` | yes | yes | yes | yes | no | yes | no | no |
#' | Threshold calibration | yes | yes | yes | yes | no | no | no | no |
#' | `metric_ci()` and `certify_metrics()` | yes | yes | yes | yes | no | yes | no | no |
#' | `metric_compare()` | yes | yes | yes | yes | no | no | no | no |
#' | `risk_sample_size()` | yes | no | no | no | no | yes | yes | yes |
#'
#' Designs combine only as follows: `id` with `weights`, with `proxy`, or with `mix` if each cluster
#' is in one stratum and the table is in memory; and `max_lag` with `weights`. With
#' `population_size`, a mean must be a proportion. [gini()] and [atkinson()] need two-sided limits.
#' [metric_ci()] lists the designs of each metric. A monitor takes `allowed_lateness`, `late` and
#' `reset` with each of its designs. Planning with `expected` or `half_width` is for i.i.d.
#' observations or a `population_size`.
#'
#' @section Common losses:
#' | Quantity | Loss | `support` |
#' |---|---|---|
#' | Error rate | `predicted != truth` | Not needed |
#' | Accuracy, or pass rate | `predicted == truth`, with `better = "higher"` | Not needed |
#' | Brier score | `(p - y)^2` | `c(0, 1)` |
#' | Log loss, capped | `-log(pmax(p_true, 0.001))` | `c(0, -log(0.001))` |
#' | Absolute error | `pmin(abs(error), cap)`, for a `cap` fixed in advance | `c(0, cap)` |
#' | p99 latency | The time, or `Inf` for a timeout, with `value_at_risk(0.99)` | Not needed |
#' | An SLO | `latency > limit`, with [certify()] and the error budget as `target` | Not needed |
#'
#' @param x The losses: a numeric or logical vector; a matrix, data frame or list with one column
#'   for each model; or a formula of the form `loss ~ predictor`, `loss ~ predictor | group`,
#'   `loss ~ 1 | group` or `loss ~ 1`, whose terms may be transformed. See [riskbound-losses].
#' @param ... Must be empty. The arguments that follow it must be named.
#' @param data `NULL`, or a data frame or dbplyr table that contains the variables of the formula. A
#'   dbplyr table is summarised in its database. In a pipe, write `data = _`.
#' @param delta A number from 1e-15 to 0.5: the family-wise error rate, that is, the maximum
#'   probability that *any* statement in the result is false. The confidence level is `1 - delta`.
#' @param support `NULL`, or a numeric vector of length 2: the minimum and maximum possible values.
#'   They must be known in advance, not estimated from the data. `NULL` means `c(0, 1)` for logical
#'   data, and unbounded otherwise.
#' @param better A string: `"lower"` for losses, or `"higher"` for scores such as accuracy. Scores
#'   get lower confidence bounds, on their original scale.
#' @param missing A string that specifies how `NA` and `NaN` are treated. `"error"` rejects them.
#'   `"worst"` imputes, for each confidence limit, the value least favourable to that limit.
#'   `"drop"` is a complete-case analysis, which describes only the population of cases that would
#'   be observed.
#' @param group `NULL`, or a vector or factor that gives the group of each observation in `x`.
#' @param counts `NULL`; a numeric vector of frequencies, which are whole numbers that total at most
#'   1e12 in a sample; or [buckets()], for a histogram. With a formula, it is evaluated in `data`.
#'   Each counted case has exactly that loss, so an average or a rate cannot be given with its
#'   denominator. A formula that divides by `counts` is an error, and so are some precomputed rates.
#'   Rounded rates, those with small, equal or round denominators, and averages of continuous values
#'   are not detected. For sampling or importance weights, use `weights`.
#' @param id `NULL`, or a vector or factor that gives the cluster of each observation, such as its
#'   question or user. Observations in a cluster may be arbitrarily dependent, but clusters must be
#'   independent. Without `weights`, each cluster has equal weight. The result gains the column
#'   `n_ids`, the number of clusters. With a formula, `id` is evaluated in `data`. If clusters span
#'   groups and some cluster lacks a group, the groups must be the levels of a factor. So must the
#'   models, if one of them is observed in fewer than half of the clusters.
#' @param per_id `NULL`, a string or a function: the estimand for clustered data. `"rows"` is the
#'   risk of a random observation from a random cluster. `"mean"`, `"worst"` and `"best"` first
#'   reduce each cluster to that one loss, after which every method is available. So does a
#'   function, which takes the values of one cluster (without their weights), depends on nothing
#'   else, and returns one number within `support`. For pass@5, on logical values with at least 5 in
#'   each cluster, use `better = "higher"` and `per_id = function(x) 1 - dhyper(0, sum(x), sum(!x),
#'   5)`. A function cannot be combined with `missing = "worst"` or a database table. `NULL` means
#'   `"rows"`, except that without `weights` it is an error if the pooled estimate, which weights
#'   observations equally, lies outside the confidence limits: the conclusion then depends on the
#'   choice of estimand.
#' @param weights `NULL`, or a non-negative numeric vector of sampling or importance weights, on any
#'   scale. Each weight must be a known function of its own observation; weights estimated from the
#'   same data are not covered. The result gains the column `n_effective`, Kish's effective sample
#'   size. With a formula, `weights` is evaluated in `data`.
#' @param max_weight A number, required with `weights` and otherwise `NULL`: the largest possible
#'   weight of an observation or, with `id`, the largest possible total weight of a cluster. It must
#'   be known in advance. For example, `weights = 1, max_weight = 50` weights all observations
#'   equally in clusters of up to 50.
#' @param mix `NULL`, or a numeric vector of stratum weights that is named by group and sums to 1.
#'   The groups are then strata, which may have been sampled separately, and the result describes
#'   the population with these proportions. A stratum with positive weight and no observations is
#'   given the worst possible loss. With `missing = "drop"`, the weights apply to each stratum's
#'   complete cases. Groups labelled by haven may be named by value label or by code.
#' @param max_lag `NULL`, or a whole number from 0 to 1e9, for a time series. It asserts that each
#'   model's observations, in the order given, are a stationary series whose past and future are
#'   independent across any gap of `max_lag` observations. Choose it from earlier data; see
#'   `vignette("monitoring")`. The estimand is the marginal distribution, and the table gains the
#'   column `n_blocks`. Groups must be a factor; they share one series, so the lag counts the rows
#'   of all groups. In a long table, a row's model must not depend on any loss. It combines with
#'   `weights`, `missing` and [anytime()], but not with `id`, `counts`, `mix`, a band `method` or a
#'   database table. `0` asserts independence. Otherwise, if `data` has date or date-time columns,
#'   each model's rows in each group must be sorted by one of them.
#'
#'   Without `max_lag` or `id`, input that is visibly in time order is tested for serial dependence:
#'   a `ts`, zoo or xts series, or `data` that is sorted by a date or date-time column. A rejection,
#'   at the 1e-6 level, is an error. Passing the test does not establish independence. A monitor
#'   does not run it.
#' @param population_size `NULL`, or whole numbers from 1 to 1e12: the observations are a simple
#'   random sample without replacement from this many items. With groups, give a size for each,
#'   named after it. The limits are exact (hypergeometric), for a
#'   proportion or [value_at_risk()]; other risks are an error. The table gains `population_size`
#'   and, for a proportion, the limits as numbers of items: `count_bound`, or `count_lower` and
#'   `count_upper`.
#' @param proxy `NULL`, or a cheap prediction of every observation's loss, such as an automatic
#'   judge's score, for [expected_loss()]: a numeric or logical vector, or a table with the shape of
#'   `x`, within a finite `support`. Observations whose loss is `NA` are then unlabelled, and the
#'   labelled ones must be a random subset (of whole clusters, with `id`). It is an error if a test
#'   at the 1e-6 level finds that their proxies differ from the others'. The limits are valid
#'   however biased the proxy is, and the estimate uses it too. `n` counts the labels, and the
#'   result gains the column `n_unlabelled`. With a formula, `proxy` is evaluated in `data`. A
#'   database returns its distinct rows with their counts, so round a continuous proxy there.
#' @param proxy_weight A number from 0 to 1, chosen before the labels are seen: the coefficient of
#'   `proxy`. The best is the slope of the regression of the loss on the proxy. The labels are used
#'   alone if it is 0, or if there are fewer than `2 * proxy_weight` unlabelled units for each one.
#' @examples
#' # The same analysis in wide and in long format.
#' wide <- mortality_losses[c("age_only", "logistic")]
#' risk_bound(wide, value_at_risk(0.9), group = mortality_losses$sex)
#'
#' long <- cbind(stack(wide), sex = mortality_losses$sex)
#' risk_bound(values ~ ind | sex, value_at_risk(0.9), data = long)
#'
#' # Frequencies: three failures in a billion requests.
#' risk_bound(c(FALSE, TRUE), expected_loss(), counts = c(1e9 - 3, 3))
#' @concept stratified sampling
#' @concept strata
#' @concept stratum weights
#' @concept post-stratification
#' @concept cluster sampling
#' @concept clustered data
#' @concept repeated measures
#' @concept sampling weights
#' @concept survey weights
#' @concept importance weights
#' @concept covariate shift
#' @concept effective sample size
#' @concept prediction-powered inference
#' @concept PPI
#' @concept LLM judge
#' @concept LLM-as-a-judge
#' @concept missing data
#' @concept accuracy
#' @concept Brier score
#' @concept log loss
#' @name riskbound-losses
NULL
