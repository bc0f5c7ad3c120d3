#!/bin/sh
# Usage: install-sumo.sh PREFIX
# Installs the pinned SUMO, from its makers' package, as PREFIX/eclipse-sumo/sumo, unless it is there.
set -eu
version=1.29.0
target=$1/eclipse-sumo

if [ -d "$target/eclipse_sumo-$version.dist-info" ]; then exit 0; fi
rm -rf "$target" "$target.part"
echo "Installing SUMO $version into $target" >&2
"$1/bin/python" -m pip install --quiet --root-user-action ignore --no-compile --target "$target.part" \
    "eclipse-sumo==$version" "sumo-data==$version"
mv "$target.part" "$target"
