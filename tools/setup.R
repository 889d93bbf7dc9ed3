# Shared by the scripts in tools/. Installs missing packages without root privileges.

# Returns a writable library, adding R_LIBS_USER to .libPaths() if the first is read-only.
get_writable_library <- function() {
  if (file.access(.libPaths()[[1]], 2) != 0) {
    user_library <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][[1]]
    dir.create(user_library, recursive = TRUE, showWarnings = FALSE)
    .libPaths(c(user_library, .libPaths()))
  }
  .libPaths()[[1]]
}

# Returns the minimum version of each package in these `fields` of DESCRIPTION, named by package.
read_dependencies <- function(fields) {
  entries <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0.0")
  stats::setNames(versions, sub(" .*", "", entries))
}

install_missing <- function(versions) {
  list_missing <- function() {
    is_present <- mapply(function(name, version) {
      nzchar(system.file(package = name)) && utils::packageVersion(name) >= version
    }, names(versions), versions)
    unique(names(versions)[!is_present])
  }
  if (length(list_missing()) > 0) {
    if (identical(getOption("repos")[["CRAN"]], "@CRAN@")) {
      utils::chooseCRANmirror(ind = 1)
    }
    # testthat needs fs, which otherwise asks for a system library that only root could install.
    Sys.setenv(USE_BUNDLED_LIBUV = "1")
    utils::install.packages(list_missing(), get_writable_library(), Ncpus = 2)
  }
  if (length(list_missing()) > 0) {
    stop("Could not install: ", toString(list_missing()), call. = FALSE)
  }
}

# Builds this checkout and installs it in a temporary library, which leaves the checkout untouched.
install_checkout <- function() {
  install_missing(read_dependencies(c("Imports", "LinkingTo")))
  checkout <- setwd(tempdir())
  on.exit(setwd(checkout))
  dir.create("library")
  .libPaths(c(normalizePath("library"), .libPaths()))
  Sys.setenv(MAKEFLAGS = Sys.getenv("MAKEFLAGS", "-j2"))
  message("Compiling riskbound, which takes about a minute.")
  build_status <- tools::Rcmd(c("build", "--no-build-vignettes", shQuote(checkout)), stdout = FALSE)
  stopifnot("The package did not build." = build_status == 0)
  utils::install.packages(Sys.glob("riskbound_*.tar.gz"), "library", repos = NULL, type = "source")
  stopifnot("The package did not install." = dir.exists("library/riskbound"))
}
