#!/usr/bin/env bash
# Lints all R code, checks the direction of dependencies in R/, and checks the C++ for format,
# compiler warnings and clang-tidy's findings.
# lintr needs the package installed. Usage: tools/lint.sh [r|dependencies|format|warnings|tidy]...
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find src -name '*.cpp' ! -name RcppExports.cpp ! -path 'src/bundles/*' | sort)
mapfile -t headers < <(find src -name '*.h' | sort)
mapfile -t flags < <(Rscript -e '
  linked <- vapply(c("Rcpp", "RcppEigen", "BH"), function(p) system.file("include", package = p), "")
  writeLines(c("-std=c++17", "-Isrc/core", "-DNDEBUG", paste0("-isystem", c(R.home("include"), linked[nzchar(linked)]))))')

# .lintr suppresses two false positives: methods of a generic in another file, and variables that
# only a cli message uses.
lint_r() {
  Rscript -e '
    lints <- lintr::lint_dir(".", pattern = "[.](R|Rmd)$")
    print(lints)
    quit(status = as.integer(length(lints) > 0))'
}

lint_dependencies() { Rscript tools/check-dependencies.R; }

lint_format() { clang-format --dry-run --Werror "${sources[@]}" "${headers[@]}"; }

lint_warnings() {
  printf '%s\n' "${sources[@]}" |
    xargs -P 2 -n 1 g++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror "${flags[@]}"
}

lint_tidy() {
  printf '%s\n' "${sources[@]}" | xargs -P 2 -I {} clang-tidy --quiet {} -- "${flags[@]}" \
    2> >(grep -v 'warnings\? generated' >&2)
}

[ $# -gt 0 ] || set -- r dependencies format warnings tidy
for check in "$@"; do "lint_$check"; done
