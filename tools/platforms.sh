#!/usr/bin/env bash
# Builds the core, without R, for other platforms. Needs Debian 12 on x86-64, and root if packages
# are missing. Usage: tools/platforms.sh [windows|arm64|libcxx]...
#   windows  compiles and links with mingw-w64; nothing is run
#   arm64    runs under qemu, and compares with the output of GCC on this machine
#   libcxx   runs with clang and libc++, the toolchain of a Mac, and compares likewise
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

packages=(
  g++ g++-mingw-w64-x86-64-posix g++-aarch64-linux-gnu qemu-user clang libc++-dev libc++abi-dev
  libboost-dev r-cran-rcppeigen
)
if ! dpkg -s "${packages[@]}" > /dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi

# A cross compiler must see Boost, but none of this machine's other headers.
mkdir "$scratch/include"
ln -s /usr/include/boost "$scratch/include"
flags=(-Isrc/core -std=c++17 -O2 -DNDEBUG -pthread -isystem "$scratch/include")
flags+=(-isystem /usr/lib/R/site-library/RcppEigen/include)

# Builds $scratch/NAME/driver.exe. Usage: build NAME COMPILER [FLAG]...
build() {
  local output_directory=$scratch/$1
  shift
  find src/core -type d -printf "$output_directory/%p\n" | xargs mkdir -p "$output_directory/tools"
  find src/core tools/platforms.cpp -name '*.cpp' |
    xargs -P 2 -I {} "$@" "${flags[@]}" -c {} -o "$output_directory/{}.o"
  find "$output_directory" -name '*.o' \
    -exec "$@" -pthread -o "$output_directory/driver.exe" {} +
}

reference=$scratch/reference.txt
write_reference() {
  [ -f "$reference" ] && return
  build x86 g++
  "$scratch/x86/driver.exe" > "$reference"
}

check_windows() { build windows x86_64-w64-mingw32-g++-posix; }

check_arm64() {
  write_reference
  build arm64 aarch64-linux-gnu-g++ -static -Wno-psabi
  qemu-aarch64 "$scratch/arm64/driver.exe" "$reference"
}

check_libcxx() {
  write_reference
  build libcxx clang++ -stdlib=libc++
  "$scratch/libcxx/driver.exe" "$reference"
}

[ $# -gt 0 ] || set -- windows arm64 libcxx
for check in "$@"; do
  "check_$check"
  echo "$check: passed"
done
