#!/bin/sh
# Usage: demo.sh BUILD
# The whole DGLight pipeline on a generated grid, with shortened training. Its files go to BUILD/demo.
set -eu
config=$(cd "$(dirname "$0")" && pwd)/demo.json
cd "$1"
rm -rf demo

greenwise() {
    printf '\n$ greenwise %s\n' "$*"
    ./greenwise "$@" --protocol llmlight --config "$config"
}

echo "Every command has --protocol llmlight --config scripts/demo.json, and runs in $1."
greenwise train critic grid:2x2 --duration 1800 --out demo/critic
greenwise train dglight grid:3x3 --critic demo/critic --out demo/dglight
# Another seed is another city: other block lengths and other traffic than the models were trained on.
greenwise compare grid:3x3 --seed 1 --controller fixed --controller maxpressure \
    --controller critic:demo/critic --controller dglight:demo/dglight \
    --baseline maxpressure --out demo/comparison
