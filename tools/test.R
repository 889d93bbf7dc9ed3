# Runs the tests on this checkout. Run from the package's root.

source("tools/setup.R")
# tools/engines.sh installs the database engines; the others serve the vignettes, or one test.
suggested <- read_dependencies("Suggests")
unneeded <- c("duckdb", "RPostgres", "sparklyr", "modeldata", "rmarkdown", "survey")
install_missing(suggested[!names(suggested) %in% unneeded])
install_checkout()

Sys.setenv(NOT_CRAN = "true")
stopifnot(file.copy("tests/testthat", tempdir(), recursive = TRUE, copy.mode = FALSE))
results <- as.data.frame(testthat::test_dir(
  file.path(tempdir(), "testthat"),
  package = "riskbound", load_package = "installed", reporter = "check", stop_on_failure = FALSE
))
failed <- sum(results$failed + results$error + results$warning)
cat(sprintf("%d passed, %d failed\n", sum(results$passed), failed))
quit(status = as.integer(failed > 0))
