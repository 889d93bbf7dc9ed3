# The user's query as SQL. No dplyr verb is applied to it, since dbplyr may merge a verb into the
# query and change its rows: a select() after distinct() narrows the DISTINCT.

# The SQL that collect() runs, without a final ORDER BY that only determines the order of the rows.
render_query <- function(data, call) {
  sql <- as.character(rethrow_database_error(dbplyr::remote_query(data), call))
  # dbplyr omits that clause from a subquery, with a warning, and keeps one that has a LIMIT.
  unordered <- as.character(suppressWarnings(dbplyr::sql_render(data, subquery = TRUE)))
  is_sort_only <- length(unordered) == 1 && startsWith(sql, paste0(unordered, "\nORDER BY")) &&
    !grepl("DISTINCT\\s+ON", sql, ignore.case = TRUE)
  if (is_sort_only) unordered else sql
}

# A subquery that selects `columns` of the user's query under the names `aliases`.
build_table_sql <- function(data, columns, aliases, engine) {
  query <- sprintf("(%s\n)", render_query(data, engine$call))
  names <- colnames(data)
  # Engines resolve a name without regard to case, so `x` and `X` are selected by position.
  if (any(tolower(columns) %in% tolower(names)[duplicated(tolower(names))])) {
    indexed_names <- paste0("index_", seq_along(names))
    query <- sprintf(
      "(WITH riskbound_columns (%s) AS %s SELECT * FROM riskbound_columns)",
      join_sql(indexed_names), query
    )
    identifiers <- indexed_names[match(columns, names)]
  } else {
    identifiers <- as.character(DBI::dbQuoteIdentifier(engine$con, columns))
  }
  fields <- join_sql(paste(identifiers, "AS", aliases))
  sprintf("(SELECT %s FROM %s riskbound_query) riskbound_table", fields, query)
}

# Returns all the rows of `data`, from any back end.
collect_table <- function(data, call) rethrow_database_error(dplyr::collect(data), call)
