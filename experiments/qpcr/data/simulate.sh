#!/bin/sh
# Writes the simulated plates in this folder again. Needs `labsweep` on the PATH.
set -eu
cd "$(dirname "$0")"
cache=$(mktemp -d)
for plate in 1 2 3; do
  labsweep show simulate.yaml raw --at plate=$plate --format csv --cache "$cache" | awk -F, -v plate=$plate '
    BEGIN { printf "well,result"; for (cycle = 1; cycle <= 40; cycle++) printf ",%d", cycle }
    NR > 1 && $(NF - 1) == 1 { printf "\nP%d-%02d,%s", plate, ++well, $(NF - 2) }
    NR > 1 { printf ",%.0f", $NF }
    END { print "" }' > plate$plate.csv
done
rm -r "$cache"
# Eight wells of the last plate, with a row for each cycle as an instrument writes them.
awk -F, 'NR % 4 == 1 { for (at = 1; at <= NF; at++) if (at != 2) row[at] = row[at] "," $at }
  END { for (at = 1; at <= 42; at++) if (at != 2) print substr(row[at], 2) }' plate3.csv |
  sed '1s/^well/cycle/' > run.csv
