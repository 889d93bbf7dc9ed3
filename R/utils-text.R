# Formatting of counts, lists and names.

pluralise_count <- function(n, noun) {
  paste(format_count(n), if (n == 1) noun else paste0(noun, "s"))
}

# Joins `items` as "a, b and c". Beyond `max_items`, the last item is a count such as "3 more".
format_list <- function(items, max_items = Inf) {
  if (length(items) > max_items) {
    omitted_count <- length(items) - max_items + 1
    items <- c(items[seq_len(max_items - 1)], paste(format_count(omitted_count), "more"))
  }
  last <- length(items)
  if (last < 2) items else paste(toString(items[-last]), "and", items[[last]])
}

quote_text <- function(text) {
  encodeString(text, quote = "\"")
}

# Unique `names`, with `defaults` in place of those that are NULL, NA or empty.
make_unique_names <- function(names, defaults) {
  if (is.null(names) && length(defaults) == 1) {
    return(defaults)
  }
  named_indices <- which(!is.na(names) & nzchar(names))
  make.unique(enc2utf8(replace(defaults, named_indices, names[named_indices])))
}
