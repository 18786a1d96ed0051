#!/bin/sh
# Runs a ref-runner command with the reference, by default, and for AVX2 where
# the host has it. Fails if any of the runs does.
set -eu
"$@" --reference
"$@"
if grep -qw avx2 /proc/cpuinfo; then
  "$@" --cpu haswell --threads 1
fi
