#!/usr/bin/env bash
# Runs the package under stress, on Linux with GCC.
# Usage: tools/sanitize.sh [address|thread|gctorture|interrupt|memory]...
# `address` includes the undefined-behaviour sanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(cd "$scratch" && R CMD build --no-build-vignettes "$checkout" > /dev/null)

# Installs the build named $1 with the compiler flags $2, once, and sets R_LIBS to it.
use_build() {
  export R_LIBS=$scratch/$1
  [ -d "$R_LIBS" ] && return
  mkdir "$R_LIBS"
  printf 'CXX17FLAGS = %s\nLDFLAGS += %s\n' "$2" "$2" > "$scratch/Makevars"
  R_MAKEVARS_USER=$scratch/Makevars MAKEFLAGS=-j2 \
    R CMD INSTALL --no-test-load --no-byte-compile -l "$R_LIBS" "$scratch"/riskbound_*.tar.gz \
    > "$scratch/install.log" 2>&1 || { cat "$scratch/install.log"; false; }
}

# R itself is not instrumented, so the sanitizer is preloaded into R's own process alone.
run_sanitized_r() {
  local runtime
  runtime="$(g++ -print-file-name="$1"):$(g++ -print-file-name=libstdc++.so)"
  shift
  R CMD setarch -R env "LD_PRELOAD=$runtime" "$(R RHOME)/bin/exec/R" --no-echo --no-save "$@"
}

check_address() {
  use_build address "-g -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  echo 'testthat::test_dir("tests/testthat", package = "riskbound", load_package = "installed", reporter = "check")' \
    > "$scratch/tests.R"
  ASAN_OPTIONS=detect_leaks=0 run_sanitized_r libasan.so -f "$scratch/tests.R"
}

check_thread() {
  use_build thread "-g -O1 -fsanitize=thread"
  TSAN_OPTIONS=halt_on_error=1 run_sanitized_r libtsan.so -f tools/stress.R --args thread
}

check_gctorture() { use_build plain -O2 && Rscript tools/stress.R gctorture; }
check_interrupt() { use_build plain -O2 && Rscript tools/stress.R interrupt; }
check_memory() { use_build plain -O2 && (ulimit -v 2000000 && Rscript tools/stress.R memory); }

[ $# -gt 0 ] || set -- address thread gctorture interrupt memory
for check in "$@"; do
  "check_$check"
  echo "$check: clean"
done
