# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Sourced by the commands that need a build with a sanitizer.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/setup.sh
. "$here/../setup.sh"

# Builds the targets after the first two arguments in $build/$1, with the
# sanitizers $2, and makes that the folder $build.
build_sanitized() {
  local options=("-Db_sanitize=$2" -Db_lundef=false -Doptimization=0 -Ddebug=false)
  local flags="-gline-tables-only -fno-sanitize-recover=all"

  # For libFuzzer. It costs the suite less than a build of its own would.
  [[ $1 != address ]] ||
    flags+=" -fsanitize=fuzzer-no-link -fsanitize-coverage-allowlist=$here/coverage.txt"
  install_packages clang-14 libclang-rt-14-dev llvm-14
  build+=/$1
  setup_options=("${options[@]}" "-Dc_args=$flags")
  CC=clang-14 build_project "${@:3}"
  export G_SLICE=always-malloc G_DEBUG=gc-friendly UBSAN_OPTIONS=print_stacktrace=1
  # LLVM replaces a thread's signal stack, which AddressSanitizer would then unmap.
  # LeakSanitizer can misread the size of a library's thread-local block, and crash.
  export ASAN_OPTIONS=allocator_may_return_null=1:use_sigaltstack=0:intercept_tls_get_addr=0
  # Freed memory that it holds back counts against the cap in the test of limits.
  ASAN_OPTIONS+=:quarantine_size_mb=64
  export LSAN_OPTIONS=suppressions=$here/leaks.supp:print_suppressions=0
}
