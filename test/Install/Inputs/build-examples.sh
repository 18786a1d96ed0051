#!/usr/bin/env bash
# Builds each example as a project of its own, against an installed RefOps.
# usage: build-examples.sh EXAMPLES PREFIX OUTPUT
set -euo pipefail

for example in "$1"/*/; do
  build=$3/$(basename "$example")
  cmake -S "$example" -B "$build" -DCMAKE_PREFIX_PATH="$2"
  cmake --build "$build"
done
