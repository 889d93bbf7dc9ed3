# Error hints for converting non-numeric input. No hint assumes a value of `better`.

suggest_conversion <- function(x) {
  if (is.table(x)) {
    return("For a table of frequencies, give its values and `counts`.")
  }
  if (!is.character(x) && !is.factor(x)) {
    return(if (is.object(x) && is.atomic(x)) "Convert it to plain numbers in the unit you mean.")
  }
  text <- unique(as.character(x[!is.na(x)]))
  if (length(text) == 0) {
    return(NULL)
  }
  unparsed <- text[is.na(suppressWarnings(as.double(text)))]
  source <- if (is.factor(x)) "as.character(x)" else "x"
  remedy <- if (length(unparsed) == 0) {
    paste0("Convert it with `as.numeric(", source, ")`.")
  } else if (!anyNA(as.logical(text))) {
    "Convert it with `as.logical(x)`."
  } else if (is.ordered(x)) {
    suggest_level_codes(levels(x))
  } else if (any(grepl("[0-9]", unparsed))) {
    unparsed <- grep("[0-9]", unparsed, value = TRUE)
    suggest_number_parser(unparsed)
  } else if (length(unparsed) < length(text)) {
    paste0(
      "If those are failed or missing cases, `as.numeric(", source, ")` makes them NA, and ",
      "`missing = \"worst\"` allows for any value there."
    )
  } else {
    paste0(
      "For the rate of one value, use `x == ", quote_text(text[[1]]), "`, with ",
      "`better = \"higher\"` if it is a success and `better = \"lower\"` if it is a failure."
    )
  }
  paste0("It holds text such as ", quote_text(c(unparsed, text)[[1]]), ". ", remedy)
}

suggest_level_codes <- function(levels) {
  count <- length(levels)
  paste0(
    "`as.integer(x)` codes the levels from 1 to ", count, ". Give `support = c(1, ", count,
    ")`, with `better = \"higher\"` if ", quote_text(levels[[count]]), " is the best level and ",
    "`better = \"lower\"` if it is the worst."
  )
}

# A hint for parsing `text` as numbers. Every element of `text` must contain a digit.
suggest_number_parser <- function(text) {
  with_commas <- trimws(grep("[0-9],[0-9]", text, value = TRUE))
  matches_all <- function(pattern) length(with_commas) > 0 && all(grepl(pattern, with_commas))
  parsers <- c(
    if (matches_all("^[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?$")) {
      "For a decimal comma, use `as.numeric(sub(\",\", \".\", x))`."
    } else if (matches_all("^[-+]?[0-9.]+,[0-9]+$")) {
      "For a decimal comma, use `as.numeric(sub(\",\", \".\", gsub(\"[.]\", \"\", x)))`."
    },
    if (matches_all("^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+([.][0-9]*)?$")) {
      "For a thousands separator, use `as.numeric(gsub(\",\", \"\", x))`."
    }
  )
  if (length(parsers) > 0) {
    paste(parsers, collapse = " ")
  } else if (all(grepl("^\\s*[<>]", text))) {
    "Replace each censored value by the worst that it could be, and then convert the rest."
  } else {
    "Remove any unit, symbol or separator, and convert every value to a number in one unit."
  }
}
