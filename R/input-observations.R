# Observations: the parsed form of any input, on the user's scale.
#
#   table    `value`, and where they apply `count`, `weight`, `proxy`, the factors `predictor` and
#            `group`, the integer code `id`, and the serial design's `block`; a bin has upper
#            endpoint `value`, `low` and `mean`
#   blocks   consecutive runs of `table` rows with common labels: `predictor`, `group` and `size`
#   source   metadata of the input; see new_source()
#   design, scale  NULL until resolve_sampling() and resolve_values() set them
new_observations <- function(table, blocks, source) {
  list(table = table, blocks = blocks, source = source, design = NULL, scale = NULL)
}

# Metadata of observations.
#
#   arg, location  the argument name, and any fixed description of a position, for error messages
#   is_logical     whether the values were logical
#   unit           their unit, if they were durations
#   name           the display name of the values, or NULL; see get_variable_name()
#   has_counts     whether `counts` were supplied without buckets()
#   cumulative     the argument of buckets(), or NULL if the input is not a histogram
#   factors        the names of the terms that were supplied as factors
#   value_labels   haven's named codes, for each term
#   database       NULL, or for a database table the result of new_table_source()
#   is_time_series whether the values were a ts, zoo or xts series
new_source <- function(arg, is_logical = FALSE, unit = NULL, location = NULL, has_counts = FALSE,
                       factors = NULL, database = NULL, is_time_series = FALSE) {
  list(
    arg = arg, is_logical = is_logical, unit = unit, name = NULL, location = location,
    has_counts = has_counts, cumulative = NULL, factors = factors, value_labels = NULL,
    database = database, is_time_series = is_time_series
  )
}

# Describes the position of row `index` in the user's input, for an error message.
describe_position <- function(observations, index) {
  blocks <- observations$blocks
  observations$source$location %||% describe_cell(index, blocks$size, levels(blocks$predictor))
}

# Returns `observations` sorted by predictor and then group, with one block per sample. A `cell` is
# the index of a predictor and group in that order.
sort_by_sample <- function(observations, call) {
  table <- observations$table
  if (is.null(.subset2(table, "predictor")) && is.null(.subset2(table, "group"))) {
    return(observations)
  }
  predictor <- table$predictor %||%
    vctrs::vec_rep_each(observations$blocks$predictor, observations$blocks$size)
  group_names <- levels(table$group)
  group_count <- max(1, length(group_names))
  # Integers sort several times faster than doubles.
  if (nlevels(predictor) * group_count < 2^31) group_count <- as.integer(group_count)
  get_cell <- function(predictor, group) (predictor - 1L) * group_count + group
  get_predictor <- function(cell) (cell - 1) %/% group_count + 1
  get_group <- function(cell) (cell - 1) %% group_count + 1
  key <- as.integer(predictor)
  if (!is.null(table$group)) key <- get_cell(key, as.integer(table$group))
  order <- order(key, method = "radix")
  runs <- vctrs::vec_unrep(key[order])
  # An unused predictor gets an empty sample in every group, and an unused group for every
  # predictor.
  predictors <- seq_len(nlevels(predictor))
  groups <- seq_len(group_count)
  unused_predictors <- setdiff(predictors, get_predictor(runs$key))
  unused_groups <- setdiff(groups, get_group(runs$key))
  used_count <- as.double(length(predictors) - length(unused_predictors))
  check_sample_count(
    nrow(runs) + length(unused_predictors) * group_count + used_count * length(unused_groups), call
  )
  cells <- sort(unique(c(
    runs$key, outer(unused_predictors, groups, get_cell), outer(predictors, unused_groups, get_cell)
  )))
  blocks <- new_blocks(
    new_label_factor(levels(predictor), get_predictor(cells)),
    replace(numeric(length(cells)), match(runs$key, cells), runs$times),
    if (is.null(table$group)) no_group else new_label_factor(group_names, get_group(cells))
  )
  table <- vctrs::vec_slice(table[setdiff(names(table), c("predictor", "group"))], order)
  modify_spec(observations, table = table, blocks = blocks)
}
