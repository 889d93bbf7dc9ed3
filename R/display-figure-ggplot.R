# Draws a figure with ggplot2.

# Converts `figure`, from new_figure(), to a ggplot.
build_ggplot <- function(figure) {
  get_marks <- function(shape) vctrs::vec_slice(figure$marks, figure$marks$shape == shape)
  keys <- get_legend_keys(figure)
  point_size <- if (figure$is_dense) 0.7 else 2.2 * figure$point_scale
  panel_titles <- stats::setNames(wrap_panel_titles(figure), levels(figure$marks$panel))
  get_style <- function(column) stats::setNames(mark_styles[[column]], rownames(mark_styles))
  ggplot2::ggplot(
    figure$marks, ggplot2::aes(.data$x, .data$y, colour = .data$role, group = .data$series)
  ) +
    ggplot2::geom_blank() +
    lapply(unique(get_marks("area")$role), function(role) {
      areas <- get_marks("area")
      ggplot2::geom_polygon(
        data = vctrs::vec_slice(areas, areas$role == role), fill = mark_styles[role, "colour"],
        show.legend = FALSE
      )
    }) +
    ggplot2::geom_path(
      data = get_marks("line"), linewidth = if (figure$is_dense) 0.2 else 0.6, show.legend = TRUE
    ) +
    ggplot2::geom_path(data = get_marks("rule"), linetype = "dashed") +
    ggplot2::geom_point(
      ggplot2::aes(shape = .data$role, size = ifelse(.data$role == "other", 4, point_size)),
      data = get_marks("point"), show.legend = c(colour = TRUE)
    ) +
    ggplot2::scale_size_identity() +
    ggplot2::scale_shape_manual(
      values = get_style("shape"), limits = rownames(mark_styles), guide = "none"
    ) +
    ggplot2::scale_colour_manual(
      NULL,
      values = get_style("colour"), limits = rownames(mark_styles), breaks = names(figure$legend),
      labels = unname(figure$legend),
      guide = ggplot2::guide_legend(
        nrow = count_legend_rows(figure),
        override.aes = list(
          shape = keys$shape, linetype = keys$line, size = ifelse(keys$shape %in% 15, 4, 2.2)
        )
      )
    ) +
    list(
      build_ggplot_x_scale(figure),
      build_ggplot_y_scale(figure),
      if (any(nzchar(levels(figure$marks$panel)))) {
        ggplot2::facet_wrap("panel",
          ncol = figure$columns, scales = if (figure$free_y) "free" else "free_x",
          labeller = ggplot2::as_labeller(panel_titles)
        )
      }
    ) +
    ggplot2::coord_cartesian(clip = "off") +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::labs(
      title = wrap_labels(figure$title, max_title_width), x = wrap_labels(figure$x, 64),
      y = if (nzchar(figure$y)) wrap_labels(figure$y, 40)
    ) +
    build_ggplot_theme(figure)
}

build_ggplot_theme <- function(figure) {
  ggplot2::theme_bw(10) +
    ggplot2::theme(
      # A legend that is wider than the panels then extends over the row labels, not off the page.
      legend.position = "top", legend.justification = "right", legend.margin = ggplot2::margin(),
      legend.box.spacing = ggplot2::unit(3, "pt"), legend.key.height = ggplot2::unit(10, "pt"),
      plot.title.position = "plot", plot.margin = ggplot2::margin(5, 14, 4, 5),
      panel.spacing.x = ggplot2::unit(12, "pt"), panel.grid.minor = ggplot2::element_blank(),
      strip.text = ggplot2::element_text(
        size = if (figure$columns > 3) 7 else 8, margin = ggplot2::margin(2, 0, 2, 0)
      ),
      axis.text.y = ggplot2::element_text(size = min(8, get_row_label_size(figure)))
    )
}

build_ggplot_y_scale <- function(figure) {
  if (!is.null(figure$rows)) {
    ggplot2::scale_y_reverse(
      breaks = unname(figure$rows), labels = names(figure$rows), expand = c(0, 0.6)
    )
  } else {
    ggplot2::scale_y_continuous(
      n.breaks = if (nlevels(figure$marks$panel) > 6) 3 else 5,
      expand = c(if (figure$expand_y) 0.05 else 0, 0)
    )
  }
}

build_ggplot_x_scale <- function(figure) {
  if (figure$log_x) {
    ggplot2::scale_x_log10()
  } else if (!is.null(figure$ticks)) {
    ggplot2::scale_x_continuous(breaks = unname(figure$ticks), labels = names(figure$ticks))
  } else if (figure$columns > 3) {
    ggplot2::scale_x_continuous(n.breaks = 3)
  } else if (figure$force_linear) {
    ggplot2::scale_x_continuous(breaks = pretty)
  }
}
