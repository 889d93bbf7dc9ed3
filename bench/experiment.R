# The experiment of Snell et al. (2022) on a file of class scores. Each split draws 500 validation
# rows, picks the best bound on the balanced error among 500 thresholds, and compares that bound
# with the risk on the other rows.
#
# Run: Rscript bench/experiment.R FILE [LABEL] [SPLITS]
#   FILE    A comma-separated UTF-8 file with a header, a column of labels, and a column of scores
#           in [0, 1] for each class. A score column's name is its label, or ends in its number.
#   LABEL   The name of the column of labels (default: label).
#   SPLITS  The number of splits (default: 1000).
library(riskbound)
options(width = 120)

validation_rows <- 500
thresholds <- 0:499 / 500
risks <- list(expected_loss(), value_at_risk(0.9), cvar(0.9), var_interval(0.85, 0.95))
methods <- list(
  "Kolmogorov-Smirnov" = kolmogorov_smirnov(), "Berk-Jones" = berk_jones(),
  "Truncated Berk-Jones" = truncated_berk_jones(), "Direct" = direct()
)

abort_script <- function(...) stop(..., call. = FALSE)
quote_values <- function(x) toString(dQuote(x, FALSE), width = 200)

read_table <- function(file, label) {
  abort_unreadable <- function(condition) {
    abort_script("Cannot read ", file, " as comma-separated UTF-8: ", conditionMessage(condition))
  }
  table <- tryCatch(
    utils::read.csv(file,
      colClasses = "character", check.names = FALSE, strip.white = TRUE, fill = FALSE,
      na.strings = character(), row.names = NULL, fileEncoding = "UTF-8-BOM"
    ),
    error = abort_unreadable, warning = abort_unreadable
  )
  # Spreadsheets leave empty rows and nameless empty columns.
  is_filled <- table != ""
  table[!nzchar(names(table)) & colSums(is_filled) == 0] <- NULL
  table <- table[rowSums(is_filled) > 0, , drop = FALSE]
  if (!label %in% names(table) || ncol(table) < 3 || anyDuplicated(names(table)) > 0) {
    abort_script(
      "The first line must name, once each and separated by commas, the column ",
      quote_values(label),
      " and two or more columns of scores. It has ", quote_values(names(table)),
      ". A second argument names another column of labels."
    )
  }
  if (nrow(table) < 2 * validation_rows) {
    abort_script(
      "The file needs ", 2 * validation_rows, " rows or more, but has ", nrow(table), "."
    )
  }
  table
}

parse_scores <- function(text) {
  scores <- array(suppressWarnings(as.numeric(text)), dim(text), list(NULL, colnames(text)))
  invalid <- which(is.na(scores) | scores < 0 | scores > 1, arr.ind = TRUE)
  if (nrow(invalid) > 0) {
    abort_script(
      "Row ", invalid[1, 1], " has ", quote_values(text[invalid[1, , drop = FALSE]]), " in column ",
      quote_values(colnames(text)[invalid[1, 2]]),
      ". Every column but the labels must hold scores from 0 to 1, with a decimal point."
    )
  }
  scores
}

# Returns the indicator matrix of `labels`. Each must match a name in `columns`, never an index.
parse_truth <- function(labels, columns) {
  classes <- sub("^\\.pred_", "", columns)
  numbers <- sub("^\\D+(\\d+)$", "\\1", classes)
  if (!any(labels %in% classes) && anyDuplicated(numbers) == 0) {
    classes <- numbers
  }
  # So that the label 3.0 matches the class 3.
  normalise_label <- function(x) {
    number <- suppressWarnings(as.numeric(x))
    ifelse(is.na(number), x, as.character(number))
  }
  class_indices <- match(normalise_label(labels), normalise_label(classes))
  row <- match(NA, class_indices)
  if (!is.na(row)) {
    abort_script(
      "Row ", row, " has the label ", quote_values(labels[[row]]),
      ", which names none of the columns ",
      quote_values(columns), ". Name each score column after its label."
    )
  }
  outer(class_indices, seq_along(classes), "==")
}

# Returns a memoised function from a threshold to the balanced error of every row.
memoise_balanced_errors <- function(scores, truth) {
  cache <- vector("list", length(thresholds))
  function(threshold) {
    index <- match(threshold, thresholds)
    if (is.null(cache[[index]])) {
      sets <- scores > threshold
      cache[[index]] <<- (rowSums(truth & !sets) + rowSums(sets & !truth) / (ncol(sets) - 1)) / 2
    }
    cache[[index]]
  }
}

# Returns the bound and the held-out risk for the validation `rows`. Both are NA if the bound is
# vacuous, since no threshold is then chosen.
run_split <- function(rows, scores, truth, get_errors, risk, method) {
  rule <- calibrate_threshold(
    scores[rows, ], truth[rows, ], risk,
    thresholds = thresholds, method = method
  )
  if (is.na(rule$threshold)) {
    return(c(NA, NA))
  }
  c(rule$bound, as.data.frame(risk_bound(get_errors(rule$threshold)[-rows], risk))$estimate)
}

arguments <- commandArgs(trailingOnly = TRUE)
settings <- replace(c(NA, "label", "1000"), seq_along(arguments), arguments)
if (!length(arguments) %in% 1:3 || !grepl("^[1-9][0-9]{0,5}$", settings[[3]])) {
  abort_script(
    "Usage: Rscript bench/experiment.R FILE [LABEL] [SPLITS], with SPLITS from 1 to 999999."
  )
}
table <- read_table(settings[[1]], settings[[2]])
scores <- parse_scores(as.matrix(table[names(table) != settings[[2]]]))
truth <- parse_truth(table[[settings[[2]]]], colnames(scores))
get_errors <- memoise_balanced_errors(scores, truth)

set.seed(1)
splits <- replicate(as.integer(settings[[3]]), sample(nrow(scores), validation_rows), FALSE)
cat(
  nrow(scores), "rows,", ncol(scores), "classes,", length(splits), "splits of", validation_rows,
  "rows,", length(thresholds), "thresholds, delta = 0.05\n\n"
)

results <- NULL
for (risk in risks) {
  for (method in names(methods)) {
    values <- vapply(
      splits, run_split, numeric(2), scores, truth, get_errors, risk, methods[[method]]
    )
    results <- rbind(results, data.frame(
      risk = format(risk), method,
      guarantee = round(mean(values[1, ], na.rm = TRUE), 4),
      held_out = round(mean(values[2, ], na.rm = TRUE), 4),
      # The tolerance is for losses that are equal but were rounded differently.
      violations = sum(values[2, ] > values[1, ] + 1e-12, na.rm = TRUE) / length(splits),
      no_bound = mean(is.na(values[1, ]))
    ))
  }
}
print(results, row.names = FALSE, right = FALSE)
