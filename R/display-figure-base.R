# Draws a figure with base graphics.

# Draws `figure`, from new_figure(), and restores the graphics parameters on exit.
draw_figure <- function(figure) {
  panels <- split(figure$marks, figure$marks$panel)
  columns <- figure$columns
  old_par <- graphics::par(no.readonly = TRUE)
  on.exit(graphics::par(old_par[c("mfrow", "cex", "oma", "mar", "mgp", "las", "tcl", "xpd")]))
  graphics::par(mfrow = c(count_panel_rows(figure), columns))
  graphics::par(
    cex = if (length(panels) > 3) 0.7 else 0.85, mgp = c(2, 0.5, 0), las = 1, tcl = -0.25
  )
  text_size <- graphics::par("cex")
  size <- graphics::par("din")
  line_height <- graphics::par("cin")[[2]] * text_size
  label_scale <- get_row_label_size(figure, size[[2]]) / graphics::par("ps") / text_size
  label_lines <- max(0, graphics::strwidth(names(figure$rows), "inches", cex = label_scale)) /
    line_height
  ticks <- unlist(lapply(panels, function(marks) format(pretty(get_finite_range(marks$y)))))
  axis_lines <- if (is.null(figure$rows)) max(2.2, 0.7 + 0.6 * nchar(ticks)) else 0.7
  title <- figure$title
  if (rlang::is_string(title)) {
    title <- wrap_labels(title, max_title_width * size[[1]] / 7)
  }
  title_lines <- 1.3 * count_lines(title)
  panel_titles <- wrap_panel_titles(figure)
  graphics::par(
    oma = c(
      1.2, label_lines * (!figure$free_y) + 0.2 + 1.1 * nzchar(figure$y),
      title_lines + 0.3 + count_legend_rows(figure), 0.4
    ),
    mar = c(
      1.6, axis_lines + label_lines * figure$free_y,
      0.3 + any(nzchar(panel_titles)) * count_lines(panel_titles), 0.7
    )
  )
  label_width <- line_height * label_lines * if (figure$free_y) columns else 1
  panel_width <- (size[[1]] - 0.3 - label_width) / columns
  panel_title_scale <- get_fitting_scale(panel_titles, panel_width - 0.25, 0.95)
  for (index in seq_along(panels)) {
    has_labels <- figure$free_y || (index - 1) %% columns == 0
    draw_panel(panels[[index]], figure, if (has_labels) label_scale)
    graphics::mtext(panel_titles[[index]], 3, 0.2, cex = panel_title_scale * text_size)
  }
  draw_centred_text(title, size[[2]] - (0.2 + title_lines / 2) * line_height, 1.1, font = 2)
  draw_axis_labels(figure)
  if (length(figure$legend) > 0) {
    legend_lines <- title_lines + 0.2 + count_legend_rows(figure) / 2
    draw_legend(figure, size[[2]] - legend_lines * line_height)
  }
}

# The character expansion, at most `max_scale`, at which all of `text` fits in `width` inches.
get_fitting_scale <- function(text, width, max_scale = 1, font = 1) {
  min(max_scale, max(0.1, width) / graphics::strwidth(text, "inches", font = font))
}

# Draws `text` centred across the device, `y` inches from its bottom.
draw_centred_text <- function(text, y, max_scale, font) {
  graphics::text(
    graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(y, "inches"), text,
    cex = get_fitting_scale(text, 0.94 * graphics::par("din")[[1]], max_scale, font), font = font,
    xpd = NA
  )
}

# Draws the axis labels centred on the grid of panels, and scaled to fit beside it.
draw_axis_labels <- function(figure) {
  margins <- graphics::par("omi")
  grid_size <- graphics::par("din") - c(sum(margins[c(2, 4)]), sum(margins[c(1, 3)]))
  for (side in 1:2) {
    label <- figure[[c("x", "y")[[side]]]]
    graphics::mtext(label, side, 0.1,
      outer = TRUE, las = 0,
      cex = graphics::par("cex") * get_fitting_scale(label, 0.96 * grid_size[[side]])
    )
  }
}

# Draws the `marks` of one panel, clamped to the plot region. `label_scale` is the character
# expansion of the row labels, or NULL to omit them.
draw_panel <- function(marks, figure, label_scale) {
  graphics::plot.new()
  y_range <- get_finite_range(if (figure$free_y) marks$y else figure$marks$y)
  has_row_labels <- !is.null(figure$rows)
  graphics::plot.window(
    get_finite_range(if (any(is.finite(marks$x))) marks$x else figure$marks$x),
    if (has_row_labels) rev(y_range) + c(0.5, -0.5) else y_range, if (figure$log_x) "x" else "",
    yaxs = if (figure$expand_y && !has_row_labels) "r" else "i"
  )
  rows <- figure$rows[is_in_range(figure$rows, y_range)]
  graphics::abline(h = rows, col = "grey93")
  edges <- c(graphics::grconvertX(0:1, "npc"), graphics::grconvertY(0:1, "npc"))
  marks$x <- clamp_to_range(marks$x, edges[1:2])
  marks$y <- clamp_to_range(marks$y, range(edges[3:4]))
  for (series in split(marks, factor(marks$series, unique(marks$series)))) {
    style <- mark_styles[series$role[[1]], ]
    switch(series$shape[[1]],
      area = graphics::polygon(series$x, series$y, col = style$colour, border = style$colour),
      line = graphics::lines(
        series$x, series$y,
        col = style$colour, lwd = if (figure$is_dense) 0.5 else 1.6
      ),
      rule = graphics::lines(series$x, series$y, col = style$colour, lwd = 1.2, lty = 2),
      point = graphics::points(
        series$x, series$y,
        col = style$colour, pch = style$shape, xpd = TRUE,
        cex = if (figure$is_dense) 0.45 else 1.1 * figure$point_scale
      )
    )
  }
  graphics::axis(1, figure$ticks, names(figure$ticks) %||% TRUE, col = "grey70")
  if (!has_row_labels) {
    graphics::axis(2, col = "grey70")
  } else if (!is.null(label_scale) && length(rows) > 0) {
    graphics::mtext(names(rows), 2, 0.4, at = rows, cex = label_scale * graphics::par("cex"))
  }
  graphics::box(col = "grey70")
}

# Draws the legend centred across the device, `y` inches from its bottom.
draw_legend <- function(figure, y) {
  keys <- get_legend_keys(figure)
  draw_keys <- function(scale, plot) {
    graphics::legend(
      graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(y, "inches"),
      paste0(figure$legend, "  "),
      col = keys$colour, pch = keys$shape, lty = keys$line, lwd = 1.6, seg.len = 1.2,
      pt.cex = ifelse(keys$shape %in% 15, 1.8, 1), x.intersp = 0.5, text.width = NA,
      ncol = ceiling(length(figure$legend) / count_legend_rows(figure)), bty = "n", xjust = 0.5,
      yjust = 0.5, xpd = NA, cex = scale, plot = plot
    )
  }
  width <- draw_keys(1, FALSE)$rect$w / diff(graphics::par("usr")[1:2]) * graphics::par("pin")[[1]]
  draw_keys(min(0.9, 0.94 * graphics::par("din")[[1]] / width), TRUE)
}
