#!/bin/sh
# Writes the simulated recordings in this folder again. Needs `labsweep` on the PATH.
set -eu
cd "$(dirname "$0")"
cache=$(mktemp -d)
labsweep show simulate.yaml raw --format csv --cache "$cache" | awk -F, '
  NR > 1 && !seen[$1]++ { print "time_s,drain_current" > $1 }
  NR > 1 { printf "%s,%.4e\n", $4, $5 > $1 }'
rm -r "$cache"
