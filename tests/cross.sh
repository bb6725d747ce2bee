#!/usr/bin/env bash
# Builds for aarch64 and runs the tests under qemu-user. Called by `./dev cross`.
# usage: cross.sh BUILD_DIR 'LIBRARY_PACKAGES' [PYTEST_ARGS]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mkdir -p "$1"
build=$(realpath "$1")
read -ra packages <<<"$2"
shift 2
sysroot=$build/sysroot
libraries=$sysroot/usr/lib/aarch64-linux-gnu

# The Arm libraries are unpacked here and never installed, so the machine's own stay as they are.
make_sysroot() {
    local state=$build/apt package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
        -o Debug::NoLocking=true)
    rm -rf "$state" "$sysroot"
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends "${packages[@]}"
    for package in "$state"/archives/*.deb; do
        dpkg-deb -x "$package" "$sysroot"
    done
    symlinks_within_sysroot
    rm -rf "$state"
    echo "${packages[*]}" >"$sysroot/packages"
}

symlinks_within_sysroot() {
    local link
    while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done < <(find "$sysroot" -lname '/*')
}

[[ -f $sysroot/packages && $(<"$sysroot/packages") == "${packages[*]}" ]] || make_sysroot

if [[ ! -f $build/build.ninja ]]; then
    cat >"$build/aarch64.ini" <<INI
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
cpp = ['aarch64-linux-gnu-g++', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$sysroot']

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$libraries/pkgconfig', '$sysroot/usr/share/pkgconfig']
boost_includedir = '$sysroot/usr/include'
boost_librarydir = '$libraries'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
INI
    meson setup "$build" "$root" --cross-file "$build/aarch64.ini" -Dtests=true -Dexamples=true \
        -Dwerror=true -Doptimization=0
fi
ninja -C "$build"
# Filling the string pool to its limit takes minutes when unoptimised and emulated.
meson test -C "$build" --no-rebuild --print-errorlogs --timeout-multiplier 20 \
    --test-args="'--test-case-exclude=more distinct names*'"

# The packaging tests compile for this machine and run what they install without the emulator.
# Slurm starts its tasks without it too.
cd "$root/tests"
MSPROF_BUILD=$build MSPROF_RUNNER="qemu-aarch64 -L '$sysroot'" \
    exec /usr/bin/python3 -m pytest -q -n auto -m 'not packaging' --ignore cli/test_slurm.py "$@"
