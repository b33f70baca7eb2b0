#!/bin/sh
# The image's entry point: `pitchpulse`, with the kernels that were compiled when the image was built.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)

# Numba would compile for the builder's exact CPU, and compile again on every other. A level that every
# server has lets the kernels travel. Set NUMBA_CPU_NAME to choose another: it is then compiled at each start.
if grep -qsw avx2 /proc/cpuinfo; then level=x86-64-v3; else level=generic; fi
export NUMBA_CPU_NAME="${NUMBA_CPU_NAME:-$level}" NUMBA_CPU_FEATURES="${NUMBA_CPU_FEATURES:-}"

if [ "${1:-}" = --compile ]; then
    export NUMBA_CACHE_DIR="$root/kernels"
    exec "$root/bin/python" -P -c '
from pitchpulse.stream import Engine
for model in ("default", "paper"):
    Engine(model, players_hz=5).warm_up()'
fi

# Numba reads a cache only where it could also write, and the root file system may be read-only.
NUMBA_CACHE_DIR=$(mktemp -d)
export NUMBA_CACHE_DIR
cp -R --symbolic-link "$root/kernels/." "$NUMBA_CACHE_DIR"
exec "$root/bin/pitchpulse" "$@"
