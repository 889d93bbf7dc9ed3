# Times a bound on a Parquet file through DuckDB against DuckDB's own histogram of the same file.
# Usage: tools/engines.sh bench [rows]
library(riskbound)

row_count <- as.numeric(c(commandArgs(trailingOnly = TRUE), 1e8)[1])
file <- tempfile(fileext = ".parquet")

# Another process writes the file, so that the peak memory below is that of the queries.
write_script <- sprintf(
  "invisible(DBI::dbExecute(DBI::dbConnect(duckdb::duckdb()), %s))",
  deparse(sprintf("COPY (SELECT random() AS loss FROM range(%.0f)) TO '%s'", row_count, file))
)
stopifnot(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(write_script))) == 0)

con <- DBI::dbConnect(duckdb::duckdb())
invisible(DBI::dbExecute(con, sprintf("CREATE VIEW losses AS SELECT * FROM '%s'", file)))
lazy <- dplyr::tbl(con, "losses")

histogram <- "SELECT FLOOR(loss * 10000) AS bin, COUNT(*), MIN(loss), MAX(loss)
  FROM losses GROUP BY bin"
time_call <- function(expr) system.time(expr)[["elapsed"]]
time_bound <- function(risk, ...) {
  time_call(risk_bound(loss ~ 1, risk, data = lazy, support = c(0, 1), ...))
}
seconds <- apply(replicate(3, c(
  "GROUP BY into 10,000 bins" = time_call(DBI::dbGetQuery(con, histogram)),
  "expected_loss()" = time_bound(expected_loss()),
  "cvar(0.9)" = time_bound(cvar(0.9)),
  "value_at_risk(0.99)" = time_bound(value_at_risk(0.99)),
  "cdf_bound()" = time_call(cdf_bound(loss ~ 1, data = lazy))
)), 1, median)

cat(sprintf("%g rows, median of 3 runs\n", row_count))
cat(sprintf("%-26s %6.2f s %6.2fx\n", names(seconds), seconds, seconds / seconds[[1]]), sep = "")
# The last column of gc() is the peak memory use, in MB.
heap <- gc()
cat(sprintf("peak of R's heap           %6.0f MB\n", sum(heap[, ncol(heap)])))
if (file.exists("/proc/self/status")) {
  peak <- as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
  cat(sprintf("peak with DuckDB's own     %6.0f MB\n", peak / 1024))
}
DBI::dbDisconnect(con)
