#!/usr/bin/env bash
# Packs a finished build, and prints the package's path. Called by `./dev package`.
# usage: package.sh deb|tarball BUILD_DIR OUT_DIR
set -euo pipefail
umask 022

kind=$1
build=$(realpath "$2")
mkdir -p "$3"
out=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Debian packages whose headers are compiled in, so that no shared library tells of them.
compiled_in=(libboost1.81-dev libcli11-dev libfmt-dev libprotozero-dev libutfcpp-dev libxxhash-dev)

version=$("$build/framework/msprof-host" --version)
version=${version##* }

# install_into PREFIX: an installation can be moved, so the prefix it was built for does not matter.
install_into() {
    local program
    meson install -C "$build" --no-rebuild --quiet --strip --destdir "$work/staged" >&2
    program=$(find "$work/staged" -path '*/bin/msprof-host')
    mkdir -p "$(dirname "$1")"
    mv "${program%/bin/msprof-host}" "$1"
    mapfile -t binaries < <(find "$1" -name '*.so' -o -path '*/bin/msprof-host')
}

# add_notices PREFIX PACKAGE...
add_notices() {
    local folder=$1/share/doc/msprof-host/third-party package
    mkdir -p "$folder"
    for package in "${@:2}"; do
        cp "/usr/share/doc/$package/copyright" "$folder/$package.txt"
        dpkg-query -W "$package" >>"$folder/versions" # leads to the matching source
    done
}

make_deb() {
    local root=$work/root architecture depends
    architecture=$(dpkg --print-architecture)
    install_into "$root/usr"
    add_notices "$root/usr" "${compiled_in[@]}"
    mv "$root"/usr/share/doc/msprof-host/{LICENSE,copyright}
    gzip -9n "$root/usr/share/man/man1/msprof-host.1"
    mkdir "$root/DEBIAN" "$work/debian"
    touch "$work/debian/control" # dpkg-shlibdeps insists on one
    depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "${binaries[@]}")
    cat >"$root/DEBIAN/control" <<CONTROL
Package: msprof-host
Version: $version
Architecture: $architecture
Maintainer: The msprof-host project
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: g++, meson, pkg-config
Section: devel
Priority: optional
Description: analyser of Ascend, GPU and CPU profiles
 Reads the profiler output of a training job and reports where the time went.
 Includes the built-in plugins and the SDK for writing more.
CONTROL
    package=$out/msprof-host_${version}_$architecture.deb
    dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >&2
}

# Copies every library beyond glibc into PREFIX/lib/bundled, with its notice.
bundle_libraries() {
    local library owner
    mkdir -p "$1/lib/bundled"
    while read -r library; do
        # dpkg may know a file under /lib or under /usr/lib.
        owner=$(dpkg-query -S "*${library#/usr}" | sed -n '1s/:.*//p')
        if [[ $owner != libc6 ]]; then
            cp "$library" "$1/lib/bundled/"
            add_notices "$1" "$owner"
        fi
    done < <(ldd "${binaries[@]}" | awk '$2 == "=>" { print $3 }' | sort -u)
    # An RPATH, unlike a RUNPATH, also serves the libraries and plugins that the program loads, and
    # comes before LD_LIBRARY_PATH, which on clusters often leads to an older C++ library.
    # shellcheck disable=SC2016 # the loader expands it
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib/bundled' "$1/bin/msprof-host"
}

make_tarball() {
    local name glibc notices
    name=msprof-host-$version-linux-$(uname -m)
    install_into "$work/$name"
    add_notices "$work/$name" "${compiled_in[@]}"
    bundle_libraries "$work/$name"
    # The notices refer to these texts.
    notices=$work/$name/share/doc/msprof-host/third-party
    grep -rhoP '/usr/share/common-licenses/[\w.-]*\w' "$notices" | sort -u | xargs cp -t "$notices"
    glibc=$(objdump -p "${binaries[@]}" "$work/$name"/lib/bundled/* |
        grep -oP '\bGLIBC_\K[0-9.]+' | sort -V | tail -1)
    cat >"$work/$name/README" <<README
msprof-host $version for Linux on $(uname -m). It needs glibc $glibc or later (see \`ldd --version\`).

Run bin/msprof-host from here, or from wherever you move this folder.
The documentation is in share/doc/msprof-host/. The libraries in lib/bundled/ are Debian's own
builds; their notices are in share/doc/msprof-host/third-party/.
README
    package=$out/$name.tar.gz
    tar -C "$work" --owner=0 --group=0 --numeric-owner --sort=name -czf "$package" "$name"
    echo "The tarball needs glibc $glibc or later." >&2
}

"make_$kind"
echo "$package"
