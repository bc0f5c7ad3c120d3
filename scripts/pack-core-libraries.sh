#!/bin/sh
# Usage: pack-core-libraries.sh BUILD ENVIRONMENT ARCHIVE
# Packs the libraries and headers that BUILD's program took from ENVIRONMENT, for a machine with no network.
set -eu
build=$1
environment=$(realpath "$2")
archive=$3
core=$(mktemp -d)
trap 'rm -rf "$core"' EXIT
mkdir "$core/lib" "$core/include"

# The C++ and OpenMP runtimes come too, since the libraries may need newer ones than that machine has.
ldd "$build/greenwise" "$build/greenwise-curl.so" "$build/greenwise-gemm.so" "$build/greenwise-workbooks.so" |
    sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u | while read -r library; do
    case $(realpath "$library") in "$environment"/*) ;; *) continue ;; esac
    name=$(basename "$library")
    strip --strip-debug -o "$core/lib/$name" "$library"
    ln -sf "$name" "$core/lib/${name%%.so*}.so"
done
ninja -C "$build" -t deps | sed -n 's|^ .*/\.deps/include/||p' | sort -u |
    (cd "$environment/include" && xargs cp --parents -t "$core/include")

XZ_OPT="-2 -T0" tar -cJf "$archive.part" -C "$core" .
mv "$archive.part" "$archive"
du -h "$archive"
