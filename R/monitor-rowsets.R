# A rowset: checked observations that a monitor has not yet analysed, on the user's scale.
#
#   rows    `time` as a double, the columns of an observations table other than its labels, and the
#           indices `predictor` and `group` into `labels` (1 without groups) and `id` into `ids`
#   labels  a list of the `predictor` and `group` labels
#   ids     NULL, or the distinct ids, from encode_stored_ids()

# Reads the first call of a monitor. Returns its `rowset`, `observations` and `timing`.
read_first_rowset <- function(input, analysis, call) {
  design <- read_design(input, analysis, call)
  parsed <- parse_monitor_input(input, analysis, call)
  if (is.null(parsed)) {
    abort_input("{.arg data} has no rows.", call)
  }
  timing <- read_times(parsed$times, NULL, call)
  if (is_serial_design(design)) check_serial_groups(parsed$observations, call)
  observations <- resolve_monitor_sampling(parsed$observations, design, input, analysis, call)
  c(build_rowset(observations, input, timing, call), list(timing = timing))
}

# As read_first_rowset(), for the update `input` of `monitor`, and also returns the monitor's
# `scale`. NULL if a database table has no rows.
read_next_rowset <- function(monitor, input, call) {
  stored <- monitor$samples
  check_same_design(input, stored$design, call)
  if (is_serial_design(stored$design)) {
    series_input <- modify_spec(input, max_lag = stored$design$max_lag)
    read_serial_design(series_input, monitor$analysis, NULL, call)
  }
  parsed <- parse_monitor_input(input, monitor$analysis, call)
  if (is.null(parsed)) {
    return(NULL)
  }
  timing <- read_times(parsed$times, monitor, call)
  observations <- parsed$observations
  source <- observations$source
  scale <- infer_scale(monitor, observations, input, call)
  check_same_value_type(observations, scale, call)
  check_missing_allowed(observations, input, call)
  # Logical values are 0 and 1 within the monitor's support, and do not narrow it.
  support <- if (source$is_logical) scale$support else input$support
  if (!is.null(support)) {
    input <- modify_spec(input, support = convert_batch_unit(support, scale$unit, source$unit))
  }
  observations <- resolve_monitor_sampling(
    observations, stored$design, input, monitor$analysis, call
  )
  result <- build_rowset(observations, input, timing, call)
  check_same_label_structure(result$rowset$labels, monitor, input, call)
  # With `id`, whether a new label occurs must not depend on the losses.
  known <- c(monitor$state$labels, recursive = TRUE)
  if (has_ids(stored) && !all(c(result$rowset$labels, recursive = TRUE) %in% known)) {
    check_undeclared_labels(observations, call)
  }
  result$rowset$rows <- convert_to_scale(
    result$rowset$rows, result$observations$scale, scale, monitor$analysis$targets
  )
  c(result, list(timing = timing, scale = scale))
}

# Returns the parsed `observations` and the value of `time` as `times`, or NULL for an empty
# database table.
parse_monitor_input <- function(input, analysis, call) {
  if (is_database_input(input)) {
    return(scan_monitor_table(input, analysis, call))
  }
  observations <- parse_input(input, analysis, call)
  check_no_automatic_unit(input, call)
  times <- if (!is.null(input$time)) as_times(evaluate_input_term(input$time, input, call), call)
  list(observations = observations, times = times)
}

# As resolve_sampling(), except that labels need no declaration and blocks are formed later.
resolve_monitor_sampling <- function(observations, design, input, analysis, call) {
  observations <- resolve_sampling(
    observations, new_independent_design(), input, modify_spec(analysis, method = NULL), call
  )
  observations$design <- design
  observations
}

# Returns the scale of `monitor` once it has the new `observations`. They supply its unit and
# support if it has had only missing values, which imply neither.
infer_scale <- function(monitor, observations, input, call) {
  scale <- monitor$samples$scale
  if (!observations$source$is_logical) {
    scale$is_binary <- NULL
  }
  if (monitor$state$has_observed_values || !is.null(scale$unit) || scale$histogram) {
    return(scale)
  }
  inferred <- read_scale(observations, input, call)
  scale[c("support", "unit")] <- inferred[c("support", "unit")]
  scale$is_binary <- inferred$is_binary
  scale
}

# Checks the values of `observations`, and returns them with their `rowset`.
build_rowset <- function(observations, input, timing, call) {
  time <- timing$values
  if (length(time) > 1) {
    time <- recycle_over_columns(time, "time", observations$blocks$size, function(x, ...) x, call)
  }
  group <- observations$table$group
  is_histogram <- !is.null(observations$source$cumulative)
  if (is_histogram) {
    # Each time of each group has its own histogram.
    keys <- new_frame(time = rep_len(time, nrow(observations$table)), group = group)
    cells <- vctrs::vec_group_id(keys)
    keys <- vctrs::vec_unique(keys)
    observations$table$group <- new_label_factor(as.character(seq_len(nrow(keys))), cells)
  }
  observations <- resolve_values(observations, input, call)
  table <- observations$table
  blocks <- observations$blocks
  if (is_histogram) {
    cells <- rep.int(as.integer(blocks$group), blocks$size)
    time <- keys$time[cells]
    group <- keys$group[cells]
  }
  predictor <- table$predictor %||% blocks$predictor
  predictor_index <- as.integer(predictor)
  if (is.null(table$predictor)) predictor_index <- rep.int(predictor_index, blocks$size)
  rowset <- list(
    rows = new_frame(
      table[setdiff(names(table), c("predictor", "group"))],
      time = time, predictor = predictor_index,
      group = if (is.null(group)) 1L else as.integer(group)
    ),
    labels = list(predictor = levels(predictor), group = as.character(levels(group))),
    ids = if (!is.null(input$id)) read_ids(input, table$id, call)
  )
  list(rowset = rowset, observations = observations)
}

# Returns the stored form of each id code. `codes` starts with those of the input's rows.
read_ids <- function(input, codes, call) {
  ids <- as_labels(evaluate_input_term(input$id, input, call), "id", call)
  rows <- replace(integer(max(codes)), codes[seq_along(ids)], seq_along(ids))
  stored <- encode_stored_ids(ids[rows])
  if (is.character(stored)) check_ids_not_split(stored[duplicated(stored)], call)
  stored
}

# Returns `ids` as integers if they are, since formatting them is slow, and otherwise as text.
encode_stored_ids <- function(ids) {
  if (!is.numeric(ids) || get_primary_class(ids) != "plain") {
    return(enc2utf8(as.character(ids)))
  }
  is_integer <- all(abs(ids) <= .Machine$integer.max & ids == trunc(ids))
  if (is_integer) as.integer(ids) else format_exactly(as.double(ids))
}

# c() alone would format 100000 as "1e+05".
concatenate_ids <- function(earlier, later) {
  as_text <- function(ids) if (is.integer(ids)) sprintf("%d", ids) else ids
  has_text <- is.character(earlier) || is.character(later)
  if (has_text) c(as_text(earlier), as_text(later)) else c(earlier, later)
}

# Concatenates two rowsets, of which `earlier` may be NULL.
bind_rowsets <- function(earlier, later) {
  if (is.null(earlier)) {
    return(later)
  }
  labels <- Map(union, earlier$labels, later$labels)
  all_ids <- concatenate_ids(earlier$ids, later$ids)
  ids <- unique(all_ids)
  rows <- recode_labels(later, labels)
  rows$id <- if (!is.null(ids)) match(all_ids, ids)[length(earlier$ids) + rows$id]
  list(rows = bind_rows_with_defaults(earlier$rows, rows), labels = labels, ids = ids)
}

# The rows of `rowset`, with `predictor` and `group` as indices into `labels`.
recode_labels <- function(rowset, labels) {
  rows <- rowset$rows
  for (kind in names(labels)) {
    codes <- match(rowset$labels[[kind]], labels[[kind]])
    if (!identical(codes, seq_along(codes))) rows[[kind]] <- codes[rows[[kind]]]
  }
  rows
}

# Row-binds two tables of rows. A column that only one has takes its default in the other.
bind_rows_with_defaults <- function(earlier, later) {
  add_defaults <- function(rows, other) {
    for (name in setdiff(names(other), names(rows))) {
      rows[[name]] <- if (name == "count") rep(1, nrow(rows)) else rows$value
    }
    rows
  }
  vctrs::vec_rbind(add_defaults(earlier, later), add_defaults(later, earlier))
}

# The rowset of the rows where `keep` is TRUE, with only their ids; NULL if there are none.
filter_rowset <- function(rowset, keep) {
  if (all(keep) || !any(keep)) {
    return(if (any(keep)) rowset)
  }
  rowset$rows <- vctrs::vec_slice(rowset$rows, keep)
  if (!is.null(rowset$ids)) {
    used <- unique(rowset$rows$id)
    rowset$ids <- rowset$ids[used]
    rowset$rows$id <- match(rowset$rows$id, used)
  }
  rowset
}

# The number of observations in `rows`, which may be NULL.
count_row_observations <- function(rows) {
  if (is.null(rows$count)) as.double(NROW(rows)) else sum(rows$count)
}

# As convert_unit(), but returns `x` unchanged if either unit is NULL, as it is for a batch or a
# monitor with no observed value.
convert_batch_unit <- function(x, from, to) {
  if (is.null(from) || is.null(to)) x else convert_unit(x, from, to)
}

# Converts the values of `rows` from the scale `from` to the unit and support of `to`. Despite
# rounding error, the endpoints of the support map to its endpoints, and a value within 4 machine
# epsilons (relative) of one of `targets` becomes that target.
convert_to_scale <- function(rows, from, to, targets) {
  if (identical(from$unit, to$unit)) {
    return(rows)
  }
  for (column in intersect(c("value", "low", "mean"), names(rows))) {
    original <- rows[[column]]
    values <- clamp_to_range(convert_batch_unit(original, from$unit, to$unit), to$support)
    for (target in targets) {
      values[abs(values - target) <= 4 * .Machine$double.eps * abs(target)] <- target
    }
    values[original == from$support[[1]]] <- to$support[[1]]
    values[original == from$support[[2]]] <- to$support[[2]]
    rows[[column]] <- values
  }
  rows
}
