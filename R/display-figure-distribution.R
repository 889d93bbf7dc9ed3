# Figures of distribution functions and their confidence bands.

#' @export
build_result_figure.cdf_bound <- function(x) {
  noun <- if (x$analysis$sides == 1) "lower confidence band" else "confidence band"
  build_distribution_figure(
    x, format_confidence_title(x$analysis$delta, noun, nrow(x$samples$index))
  )
}

#' @export
build_result_figure.inverted_statistic <- function(x) {
  ranks <- thin_indices(x$n, 1000)
  new_figure(
    list(
      new_marks("line", "estimate", c(0, x$n), 0:1),
      new_marks("line", "bound", ranks, x$levels[ranks]),
      if (x$sides == 2) new_marks("line", "bound", ranks, x$upper_levels[ranks], series = 2)
    ),
    legend = c(estimate = "rank / n", bound = "boundary"),
    title = paste0(x$statistic$label, ", ", format_confidence(x$delta)), x = "Rank",
    y = "Uniform order statistic"
  )
}

# A figure of the empirical CDF and its confidence band. With `limits`, a matrix with a row per risk
# of a single sample, there is a panel per risk. Otherwise there is a panel per sample, or one
# shared panel for more than `max_panels` samples.
build_distribution_figure <- function(x, title, limits = NULL) {
  samples <- x$samples
  scale <- samples$scale
  sample_count <- nrow(samples$index)
  overlay <- sample_count > max_panels
  windows <- if (!is.null(limits)) lapply(x$analysis$risks, get_level_range)
  steps <- thin_ecdf(samples, overlay, windows)
  if (is.null(limits)) {
    has_panels <- sample_count > 1 && !overlay
    panels <- if (has_panels) truncate_sample_labels(samples, 22)[steps$sample] else ""
    bound_methods <- list(get_band_bound_method(x$analysis, samples, NULL))
    layers <- build_band_curves(steps, samples, bound_methods[[1]], panels, overlay)
    # Extend each curve to the range of all samples, so that the panels have the same x axis.
    layers <- lapply(
      layers, extend_to_axis_limits, get_finite_range(orient_values(scale, steps$loss))
    )
  } else {
    risks <- x$analysis$risks
    bound_specs <- specify_bounds(x$analysis, samples, samples$index$units, NULL)
    bound_methods <- lapply(bound_specs, `[[`, "upper")
    layers <- do.call(c, lapply(seq_along(risks), function(index) {
      panel <- paste0(get_risk_labels(x, is_table = FALSE)[[index]], describe_limits(x, index))
      c(
        build_risk_marks(risks[[index]], x$table$estimate[[index]], limits[index, ], panel),
        build_band_curves(steps, samples, bound_methods[[index]], panel, overlay, windows[[index]])
      )
    }))
  }
  any_band <- any(vapply(bound_methods, has_band, NA))
  n_shown <- length(unique(steps$sample))
  values <- orient_values(scale, steps$loss)
  is_log <- is.null(limits) && has_long_tail(values)
  if (is_log) {
    layers <- lapply(layers, function(marks) {
      if (!is.null(marks)) replace(marks, "x", list(log10(pmax(marks$x, 0))))
    })
  }
  new_figure(
    c(layers, list(new_marks("line", "estimate", NA, 0))),
    legend = c(
      estimate = describe_ecdf(samples, has_estimate = !is.null(limits)),
      bound = if (is.null(limits)) {
        "confidence band"
      } else if (any_band) {
        "band (confidence bound dashed)"
      } else {
        "confidence bound"
      },
      other = "confidence band of each sample", weight = "quantiles used"
    ),
    title = paste0(
      title,
      if (sample_count > 200) paste0(" (", n_shown, " of ", format_count(sample_count), " samples)")
    ),
    x = paste0(get_value_name(scale), if (is_log) ", log scale"),
    y = paste("Proportion at or", choose_by_direction(scale, "below", "above")),
    free_y = !is.null(limits), ticks = if (is_log) get_log_ticks(log10(get_finite_range(values)))
  )
}

# The legend label of the empirical CDF of `samples` and, if `has_estimate`, of the risk's estimate.
describe_ecdf <- function(samples, has_estimate) {
  paste0(
    "empirical", if (has_proxy(samples)) ", labels only",
    if (has_imputed_records(samples)) ", worst case imputed",
    if (has_estimate) {
      is_proxied <- has_proxy(samples) && uses_proxy(samples)
      paste0(" (estimate", if (is_proxied) " with the proxy", " dashed)")
    }
  )
}

# Whether `values` are positive, and a linear axis would put half of them in its first tenth.
has_long_tail <- function(values) {
  values <- values[is.finite(values)]
  length(values) > 0 && min(values) > 0 && max(values) > 10 * stats::median(values)
}

# The bound or limits in row `index` of `x$table`, as a suffix for the panel title. They are given
# as text because their marks can coincide, as on 0/1 losses.
describe_limits <- function(x, index) {
  row <- vctrs::vec_slice(x$table, index)
  scale <- x$samples$scale
  if (is.null(row[["bound"]])) {
    paste0(": ", paste(unlist(format_limits(row, 3)), collapse = " to "))
  } else if (orient_values(scale, row$bound) %in% Inf) {
    ": no finite bound"
  } else {
    paste0(": ", get_bound_relation(scale), " ", format_bound(scale, row$bound, 3))
  }
}

# Adds a vertex next to each infinite end of the step curve `line`, at the matching end of
# `x_range`.
extend_to_axis_limits <- function(line, x_range) {
  if (NROW(line) == 0) {
    return(line)
  }
  last <- nrow(line)
  line <- vctrs::vec_slice(line, c(1, seq_len(last), last))
  added <- c(2, last + 1)
  line$x[added] <- x_range[(line$x[added] > 0) + 1]
  line
}

# The range of quantile levels in the panel of `risk`: `risk$from` to `risk$to`, with padding.
get_level_range <- function(risk) {
  padding <- max(risk$to - risk$from, min(risk$from, 1 - risk$to)) / 2
  c(max(0, risk$from - padding), min(1, risk$to + padding))
}

# Whether `bound_method` uses a confidence band on the CDF.
has_band <- function(bound_method) {
  !is.null(bound_method$sides)
}

# The rows of compute_ecdf() to draw: at most about 200 samples, and 1000 steps of each (100 if
# `overlay`). As many steps again are kept within each of `windows`, a list of level ranges.
thin_ecdf <- function(samples, overlay, windows) {
  steps <- compute_ecdf(samples)
  by_sample <- split(seq_len(nrow(steps)), steps$sample)
  kept <- lapply(by_sample[thin_indices(length(by_sample), 200)], function(rows) {
    thin_rows <- function(rows) rows[thin_indices(length(rows), if (overlay) 100 else 1000)]
    cdf <- steps$cdf[rows]
    subsets <- lapply(windows, function(window) rows[cdf >= window[[1]] & cdf <= window[[2]]])
    sort(unique(unlist(lapply(c(list(rows), subsets), thin_rows))))
  })
  vctrs::vec_slice(steps, as.integer(unlist(kept)))
}

# A list of step curves for each sample in `steps`: its empirical CDF, unless `overlay`, and the
# sides of its band, clipped to the levels in `window`. Where steps were thinned out, each limit
# takes its more conservative neighbour's value, so the drawn band is still valid.
build_band_curves <- function(steps, samples, bound_method, panels, overlay, window = c(0, 1)) {
  is_band <- has_band(bound_method)
  if (is_band) {
    steps <- add_cdf_limits(steps, samples, bound_method, NULL)
  }
  steps$panel <- rep_len(panels, nrow(steps))
  role <- if (overlay) "other" else "bound"
  curves <- lapply(split(steps, steps$sample), function(rows) {
    sample <- rows$sample[[1]]
    # `levels` has one value before each step and one after the last, from best loss to worst.
    build_curve <- function(role, levels, series) {
      x <- orient_values(samples$scale, c(-Inf, rep(rows$loss, each = 2), Inf))
      clipped <- clip_steps(x, rep(levels, each = 2), window)
      new_marks("line", role, clipped$x, clipped$y, rows$panel[[1]], paste(sample, series))
    }
    list(
      if (!overlay) build_curve("estimate", c(0, rows$cdf), "empirical"),
      if (is_band) build_curve(role, c(0, rows$lower), "lower"),
      if (is_band && bound_method$sides == 2) {
        build_curve(role, c(rows$upper_left_limit, 1), "upper")
      }
    )
  })
  unlist(curves, recursive = FALSE, use.names = FALSE)
}

# Clips the non-decreasing step curve with vertices (`x`, `y`) to the `y` range `window`. The
# interior vertices of a horizontal run are dropped, so that they do not extend the x axis.
clip_steps <- function(x, y, window) {
  is_kept <- c(y[-1], -Inf) >= window[[1]] | y >= window[[1]]
  is_kept <- is_kept & (c(Inf, y[-length(y)]) <= window[[2]] | y <= window[[2]])
  is_kept <- is_kept & !(c(NA, y[-length(y)]) == y & y == c(y[-1], NA)) %in% TRUE
  list(x = x[is_kept], y = clamp_to_range(y[is_kept], window))
}

# Marks for one risk: shading over its quantile levels, unless they span [0, 1], and vertical dashed
# lines at `estimate` and the finite `limits`.
build_risk_marks <- function(risk, estimate, limits, panel) {
  limits <- limits[is.finite(limits)]
  # A single quantile has zero width, so it is padded to be visible.
  padding <- if (risk$from == risk$to) 0.01 * diff(get_level_range(risk)) else 0
  levels <- c(risk$from - padding, risk$to + padding)
  list(
    if (diff(levels) < 1) {
      new_marks("area", "weight", c(-Inf, Inf, Inf, -Inf), rep(levels, each = 2), panel)
    },
    new_marks("rule", "estimate", estimate, c(-Inf, Inf), panel),
    new_marks(
      "rule", "bound", rep(limits, each = 2), c(-Inf, Inf), panel, rep(seq_along(limits), each = 2)
    )
  )
}
