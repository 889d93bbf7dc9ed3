# The stratified design: each predictor's groups are the strata of one sample, with known
# `stratum_weights`. The stratum sizes may be fixed, so observations are independent but not
# identically distributed. With `id`, the units of each stratum are clusters.

# `sides` is that of the analysis, and decides how an empty stratum is imputed. `unit_design` is the
# unweighted design within each stratum, whose fields this design takes over.
new_mix_design <- function(stratum_weights, sides, unit_design = new_independent_design()) {
  design <- new_design("mix_design", stratum_weights = stratum_weights, sides = sides)
  design[names(unit_design)] <- unit_design
  design
}

# The design within each stratum.
get_unit_design <- function(design) {
  class <- if (is.null(design$id_name)) {
    "independent_design"
  } else if (is.null(design$per_id)) {
    "clustered_design"
  } else {
    "per_id_design"
  }
  `class<-`(design, c(class, "riskbound_design"))
}

# The units are not identically distributed, and the stratum sizes must be fixed.
#' @export
get_valid_tests.mix_design <- function(design) {
  c("betting", "stratified_gaffke")
}

check_mix_names <- function(names, groups, call) {
  if (length(groups) == 0) {
    abort_input(c(
      "{.arg mix} needs groups.",
      i = "Give {.arg group}, or a formula such as {.code loss ~ 1 | stratum}."
    ), call)
  }
  if (anyDuplicated(names) > 0) {
    abort_input("{.arg mix} names the group {.val {names[anyDuplicated(names)]}} twice.", call)
  }
  unknown <- setdiff(names, groups)
  unweighted <- setdiff(groups, names)
  if (length(unknown) + length(unweighted) > 0) {
    abort_input(c(
      "The names of {.arg mix} must be the groups.",
      x = if (length(unknown) > 0) "No group is called {.val {unknown}}.",
      x = if (length(unweighted) > 0) "{.arg mix} has no weight for {.val {unweighted}}.",
      i = "A weight may be 0. A group with no rows must be a level of a factor."
    ), call)
  }
}

# `samples` have their sampling units.
check_nested_clusters <- function(samples, id_name, call) {
  index <- samples$index
  sample <- rep.int(seq_len(nrow(index)), index$units)
  ids <- samples$records$id
  if (!is.null(samples$records$unit)) {
    ids <- replace(integer(length(sample)), get_global_unit_index(samples), ids)
  }
  first <- vctrs::vec_duplicate_id(ids + max(0, ids) * as.integer(index$predictor)[sample])
  repeated <- match(TRUE, first != seq_along(first))
  if (!is.na(repeated)) {
    abort_input(c(
      "With {.arg mix}, each {.arg id} must be in one group, but one {id_name} has rows in both
       {.val {get_labels(index$group, sample[c(first[[repeated]], repeated)])}}.",
      i = "If the groups number their clusters separately, use {.code id = paste(group, id)}.",
      i = "If the clusters were drawn at random, use {.arg weights} in place of {.arg mix}: each
           group's target proportion divided by its sampling proportion."
    ), call)
  }
}

# Merges the groups of each predictor into one sample, in which a unit's weight is its stratum's
# weight divided by the stratum's number of units. A cluster's observations share its weight
# equally.
#' @export
assign_sampling_units.mix_design <- function(design, samples, call) {
  check_mix_names(names(design$stratum_weights), get_group_names(samples), call)
  predictor_count <- as.double(nlevels(samples$index$predictor))
  check_sample_count(predictor_count * nlevels(samples$index$group), call)
  samples <- assign_sampling_units(get_unit_design(design), samples, call)
  if (!is.null(design$id_name)) check_nested_clusters(samples, design$id_name, call)
  index <- samples$index
  stratum_weights <- design$stratum_weights[get_group_names(samples)]
  # Cell matrices have a row for each predictor and a column for each stratum.
  cells <- cbind(as.integer(index$predictor), as.integer(index$group))
  zeros <- matrix(0, predictor_count, length(stratum_weights))
  sizes <- replace(zeros, cells, index$units)
  cell_weights <- stratum_weights[col(sizes)]
  weights <- ifelse(sizes > 0, cell_weights / sizes, 0)
  max_weights <- apply(weights, 1, max)
  empty_mass <- rowSums(cell_weights * (sizes == 0)) * (max_weights > 0)

  records <- samples$records
  cell_unit_weights <- (weights / max_weights)[cells]
  records$weight <- rep.int(cell_unit_weights, index$record_count)
  if (!is.null(records$unit)) {
    unit <- get_global_unit_index(samples)
    counts <- records$count %||% rep(1, length(unit))
    records$weight <- records$weight / core_totals(counts, unit, sum(index$units))[unit]
  }
  records$stratum <- rep.int(cells[, 2], index$record_count)
  is_kept <- index$record_count == 0 | (cell_unit_weights > 0) %in% TRUE
  record_count <- rowSums(replace(zeros, cells, index$record_count * is_kept))
  if (!all(is_kept)) {
    records <- vctrs::vec_slice(records, rep.int(is_kept, index$record_count))
  }
  if (any(empty_mass > 0)) {
    masses <- ifelse(empty_mass > 0, empty_mass / max_weights, 0)
    imputed <- impute_empty_strata(records, masses, design, samples$scale, call)
    predictor <- c(rep.int(seq_along(record_count), record_count), imputed$predictor)
    records <- vctrs::vec_slice(imputed$records, order(predictor))
    record_count <- as.double(tabulate(predictor, nrow(sizes)))
  }
  samples$records <- records
  # Strata of weight 0 are not counted, unless they are all that a predictor has: a note says so.
  sum_strata <- function(counts) {
    rowSums(replace(zeros, cells, counts) * (cell_weights > 0 | max_weights == 0))
  }
  samples$index <- new_frame(
    predictor = new_label_factor(get_predictor_names(samples)), group = factor(NA),
    record_count = record_count, n = sum_strata(index$n), n_missing = sum_strata(index$n_missing),
    units = sum_counts(records$count, record_count),
    n_ids = if (!is.null(design$id_name)) sum_strata(index$units)
  )
  if (all(samples$index$n_missing == 0)) samples$missing <- "error"
  is_empty <- colSums(sizes[max_weights > 0, , drop = FALSE] == 0) > 0 & stratum_weights > 0
  samples$design$stratum_sizes <- sizes
  samples$design$empty_strata <- names(stratum_weights)[is_empty]
  samples$design$stratum_weights <- stratum_weights
  if (is.null(records$unit)) samples else assign_unit_numbers(samples)
}

# The most clusters that are imputed for empty strata. Each needs a record.
max_imputed_clusters <- 1e7

# Returns `records` followed by those imputed for the empty strata, and the `predictor` index of
# each imputed record. They are units interval-censored on the support (at its maximum if
# one-sided), each of weight at most 1. `masses` are the predictors' total weights of empty strata,
# relative to their largest unit weight.
impute_empty_strata <- function(records, masses, design, scale, call) {
  is_clustered <- !is.null(records$unit)
  counts <- ceiling(masses)
  check_size_limit(
    if (is_clustered) sum(counts) else max(counts),
    if (is_clustered) max_imputed_clusters else input_limits$imputed_rows,
    "imputed rows for the empty groups of `mix`", "Collect rows from those groups.", call
  )
  predictor <- rep.int(seq_along(masses), if (is_clustered) counts else counts > 0)
  support <- get_loss_support(scale)
  records$count <- records$count %||% rep(1, nrow(records))
  if (design$sides == 2) {
    records$lower_endpoint <- records$lower_endpoint %||% records$upper_endpoint
  }
  imputed <- new_frame(
    upper_endpoint = support[[2]], lower_endpoint = support[[if (design$sides == 2) 1 else 2]],
    bin_mean = support[[2]], count = if (is_clustered) 1 else counts[predictor],
    weight = (masses / counts)[predictor], stratum = 0L, unit = 0L,
    id = max(records$id, 0L) + seq_along(predictor)
  )
  list(records = vctrs::vec_rbind(records, imputed[names(records)]), predictor = predictor)
}

#' @export
describe_design.mix_design <- function(design) {
  stratum_weights <- design$stratum_weights[design$stratum_weights > 0]
  mix <- if (length(stratum_weights) > 4) {
    paste("the given weights of", length(stratum_weights), "strata")
  } else {
    percentages <- format_number(100 * stratum_weights, 4)
    paste("stratum weights of", format_list(paste0(percentages, "% for ", names(stratum_weights))))
  }
  units <- describe_design(get_unit_design(design))
  unused <- setdiff(names(design$stratum_weights), names(stratum_weights))
  list(
    unit = units$unit, population = paste0("in a population with ", mix, ", ", units$population),
    reweighted = paste0("reweighted to ", mix, ", ", units$population),
    features = c("strata", units$features),
    assumption = if (is.null(design$id_name)) {
      "each stratum's observations are independent draws from that stratum"
    } else {
      paste0("each stratum's whole clusters (", design$id_name, ") are independent draws from it")
    },
    more = c(if (length(design$empty_strata) > 0) {
      strata <- format_list(design$empty_strata, 5)
      imputation <- if (design$sides == 2) "least favourable to each limit" else "worst possible"
      paste0("Strata with no observations, counted as the ", imputation, ": ", strata, ".")
    }, if (length(unused) > 0) {
      paste0("Strata of weight 0, whose observations are not used: ", format_list(unused, 5), ".")
    })
  )
}
