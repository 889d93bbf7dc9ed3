# Formats reports for knitr documents. All of a report's text is escaped, never parsed as markup.

# Two functions for knitr's current output format: `escape(text)`, for an inline sentence, and
# `report(report)`, for a chunk's output.
get_knit_formatters <- function() {
  as_is <- function(layout) function(report) knitr::asis_output(layout(report))
  as_output <- function(report) writeLines(format_report_text(report))
  switch(knitr::opts_knit$get("out.format") %||% "markdown",
    markdown = ,
    jekyll = list(escape = escape_markdown, report = as_is(format_report_markdown)),
    latex = ,
    sweave = ,
    listings = list(escape = escape_latex, report = as_is(format_report_latex)),
    html = list(escape = escape_markdown, report = as_output),
    list(escape = identity, report = as_output)
  )
}

# Replaces the matches of `pattern` in `text` with `replacement(matches)`, and control characters
# with spaces.
replace_characters <- function(text, pattern, replacement) {
  text <- gsub("[[:cntrl:]]", " ", text)
  matches <- gregexpr(pattern, text, perl = TRUE)
  regmatches(text, matches) <- lapply(regmatches(text, matches), replacement)
  text
}

# Escapes Markdown syntax as numeric entities, which Pandoc converts correctly to HTML, Word and
# LaTeX.
escape_markdown <- function(text) {
  replace_characters(text, "[][\\\\`*_{}<>|#$~^&@\"':]|-(?=-)|\\.(?=\\.)", function(characters) {
    sprintf("&#%d;", vapply(characters, utf8ToInt, 0L))
  })
}

format_table_markdown <- function(table, title) {
  headers <- gsub("_", " ", get_column_headers(table))
  format_lines <- function(columns) paste("|", do.call(paste, c(unname(columns), sep = " | ")), "|")
  # Pandoc sets relative column widths from the number of `dashes`. Text may wrap; numbers must not.
  is_text <- is_text_column(table)
  cell_widths <- vapply(table, function(cells) max(0, nchar(cells)), 0)
  header_widths <- vapply(strsplit(headers, " "), function(words) max(nchar(words)), 0)
  # "%" and some short headers, such as "model", are wider than average text.
  has_percent <- vapply(table, function(cells) any(endsWith(cells, "%"), na.rm = TRUE), NA)
  widths <- ifelse(is_text, pmax(6, pmin(cell_widths, 14)), cell_widths + has_percent)
  widths <- pmax(widths, header_widths)
  dashes <- strrep("-", widths + 3)
  cells <- lapply(table, escape_markdown)
  # LaTeX would break a line after a minus sign.
  if (knitr::is_latex_output()) {
    box_cells <- function(column) sprintf("\\mbox{%s}", escape_latex(column))
    cells[!is_text] <- lapply(table[!is_text], box_cells)
  }
  separators <- ifelse(is_text, paste0(":", dashes), paste0(dashes, ":"))
  c(
    paste(c(
      format_lines(as.list(headers)), format_lines(as.list(separators)),
      format_lines(cells)
    ), collapse = "\n"),
    paste("Table:", escape_markdown(title))
  )
}

format_report_markdown <- function(report) {
  blocks <- c(
    escape_markdown(report$lead), format_report_tables(report, format_table_markdown),
    escape_markdown(report$paragraphs)
  )
  paste0("\n\n", paste(blocks, collapse = "\n\n"), "\n\n")
}

# Escapes LaTeX's special characters. Braces prevent ligatures, and keep a row's leading `[` or `*`
# from being parsed as an argument of the preceding `\\`.
escape_latex <- function(text) {
  escapes <- c(
    "\\" = "\\textbackslash{}", "~" = "\\textasciitilde{}", "^" = "\\textasciicircum{}",
    "<" = "\\textless{}", ">" = "\\textgreater{}", "|" = "\\textbar{}", "\"" = "\\texttt{\"}",
    "[" = "{[}", "]" = "{]}", "*" = "{*}", "-" = "{-}", "`" = "{`}"
  )
  replace_characters(text, "[][\\\\~^<>|\"*`#$%&_{}]|-(?=-)", function(characters) {
    ifelse(characters %in% names(escapes), escapes[characters], paste0("\\", characters))
  })
}

format_table_latex <- function(table, title) {
  headers <- gsub("_", " ", get_column_headers(table))
  format_lines <- function(columns) {
    paste(do.call(paste, c(lapply(unname(columns), escape_latex), sep = " & ")), "\\\\")
  }
  alignment <- paste(ifelse(is_text_column(table), "l", "r"), collapse = "")
  c(
    "\\begin{center}", paste0(escape_latex(title), "\\par\\smallskip"),
    paste0("\\begin{tabular}{", alignment, "}"), "\\hline",
    format_lines(as.list(headers)), "\\hline", format_lines(table), "\\hline",
    "\\end{tabular}", "\\end{center}"
  )
}

format_report_latex <- function(report) {
  paste(c(
    "", sprintf("%s\n", escape_latex(report$lead)),
    format_report_tables(report, format_table_latex),
    paste0("\n", escape_latex(report$paragraphs)), "\n"
  ), collapse = "\n")
}
