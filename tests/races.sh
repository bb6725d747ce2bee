#!/usr/bin/env bash
# Runs the tests under ThreadSanitizer. Called by `./dev races`.
# usage: races.sh BUILD_DIR [PYTEST_ARGS]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mkdir -p "$1"
build=$(realpath "$1")
shift
tbb=$build/tbb
export CC=clang-19 CXX=clang++-19

# The sanitizer sees no ordering inside a library that was built without it, and would report every
# task that TBB hands to another thread. So Debian's source of TBB is built here, and not installed.
build_tbb() {
    local apt=(apt-get -qq -o Dir::State="$tbb/apt" -o Dir::State::status=/dev/null
        -o Dir::Cache="$tbb/apt" -o Dir::Etc::SourceList="$tbb/sources.list"
        -o Dir::Etc::SourceParts=/dev/null -o Debug::NoLocking=true)
    rm -rf "$tbb"
    mkdir -p "$tbb/apt/lists/partial"
    # shellcheck disable=SC2016 # the variables are apt's
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
        sort -u >"$tbb/sources.list"
    "${apt[@]}" update
    (cd "$tbb" && "${apt[@]}" source libtbb-dev)
    cmake -S "$tbb"/onetbb-*/ -B "$tbb/build" -G Ninja -DTBB_SANITIZE=thread -DTBB_TEST=OFF \
        -DTBB_STRICT=OFF -DTBB_ENABLE_IPO=OFF
    ninja -C "$tbb/build" tbb
}

compgen -G "$tbb/build/*/libtbb.so" >/dev/null || build_tbb
[[ -f $build/build.ninja ]] ||
    meson setup "$build" "$root" -Dtests=true -Dexamples=true -Db_sanitize=thread \
        -Db_lundef=false -Doptimization=0 -Dcpp_args=-gline-tables-only
ninja -C "$build"

LD_LIBRARY_PATH=$(dirname "$tbb"/build/*/libtbb.so)
export LD_LIBRARY_PATH
# By default each process sleeps for a second at its end, and a plugin's crash is the sanitizer's.
export TSAN_OPTIONS=atexit_sleep_ms=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0
meson test -C "$build" --no-rebuild --print-errorlogs --timeout-multiplier 20 \
    --test-args="'--test-case-exclude=more distinct names*'"
cd "$root/tests"
MSPROF_BUILD=$build exec /usr/bin/python3 -m pytest -q -n auto -m 'not packaging' "$@"
