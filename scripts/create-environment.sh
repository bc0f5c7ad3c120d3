#!/bin/sh
# Usage: create-environment.sh FILE PREFIX
# Creates the conda environment that FILE describes, with whichever client is at hand, unless PREFIX
# already holds it. Needs no root.
set -eu
file=$1
prefix=$2

if cmp -s "$file" "$prefix/made-from.yml"; then exit 0; fi
rm -rf "$prefix"
echo "Installing the packages of $file into $prefix" >&2
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --file "$file" --override-channels -c conda-forge
elif client=$(command -v mamba || command -v conda); then
    CONDA_ALWAYS_YES=true "$client" env create --quiet --prefix "$prefix" --file "$file"
elif command -v python3 >/dev/null; then
    installer=$(mktemp -d)
    trap 'rm -rf "$installer"' EXIT
    python3 -m pip install --quiet --target "$installer" 'py-rattler>=0.15,<1' pyyaml
    PYTHONPATH=$installer python3 "$(dirname "$0")/rattler_install.py" "$file" "$prefix"
else
    echo "Install micromamba, mamba, conda or Python 3 with pip, then run make again." >&2
    exit 1
fi
cp "$file" "$prefix/made-from.yml"
