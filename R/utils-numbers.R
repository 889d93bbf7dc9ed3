# Clamping and formatting of numbers.

clamp_to_range <- function(values, range) pmin(pmax(values, range[[1]]), range[[2]])

# Formats `x` to `digits` significant digits. `direction` 1 rounds up and -1 rounds down, so that a
# printed bound remains valid; 0 rounds to nearest.
format_number <- function(x, digits = 4, direction = 0) {
  to_text <- function(value) sprintf("%.*g", as.integer(digits), value + 0)
  to_number <- function(text) as.double(replace(text, text == "NA", NA))
  text <- to_text(x)
  misrounded <- which(direction * (x - to_number(text)) > 0)
  step <- 10^(floor(log10(abs(x))) - digits + 1)
  text[misrounded] <- to_text(to_number(text) + direction * step)[misrounded]
  large <- which(abs(to_number(text)) >= 10^digits & abs(to_number(text)) < 1e15)
  replace(text, large, sprintf("%.0f", to_number(text)[large]))
}

# The shortest text that parses back to `x`.
format_exactly <- function(x) {
  text <- sprintf("%.15g", x)
  for (format in c("%.16g", "%.17g")) {
    inexact <- which(as.double(replace(text, is.na(x), NA)) != x)
    text[inexact] <- sprintf(format, x[inexact])
  }
  text
}

# As format_number(), with the fewest further digits that keep the magnitude of each of `x` on the
# same side of that of its element of `targets`. So rounding cannot contradict a decision.
format_beside_targets <- function(x, digits, direction, targets) {
  get_side <- function(values) sign(abs(values) - abs(as.double(targets)))
  repeat {
    text <- format_number(x, pmin(digits, 15), direction)
    text[digits > 15] <- format_exactly(x[digits > 15])
    is_crossed <- get_side(as.double(replace(text, is.na(x), NA))) != get_side(x) & digits <= 15
    if (!any(is_crossed, na.rm = TRUE)) {
      return(text)
    }
    digits <- digits + is_crossed %in% TRUE
  }
}

# Rewrites numeric `text` with thousands separators, and without an exponent unless it is extreme.
format_readably <- function(text) {
  values <- as.double(replace(text, text == "NA", NA))
  small <- which(abs(values) >= 1e-7 & abs(values) < 1e-4)
  exponents <- as.integer(sub(".*e", "", text[small]))
  text[small] <- paste0(
    ifelse(values[small] < 0, "-0.", "0."), strrep("0", -exponents - 1),
    gsub("^-|[.]|e.*", "", text[small])
  )
  prettyNum(text, big.mark = ",", decimal.mark = ".", input.d.mark = ".", preserve.width = "none")
}

format_count <- function(n) {
  formatC(n, format = "f", digits = 0, big.mark = ",", decimal.mark = ".")
}

format_percent <- function(proportion) {
  paste0(sprintf("%.13g", 100 * round(proportion, 15)), "%")
}

format_confidence <- function(delta) {
  if (delta < 1e-6) {
    paste("confidence 1 -", format_number(delta, 6, 1))
  } else {
    paste0(format_number(round(100 - 100 * delta, 11), 8, -1), "% confidence")
  }
}

format_limits <- function(rows, digits) {
  list(lower = format_number(rows$lower, digits, -1), upper = format_number(rows$upper, digits, 1))
}
