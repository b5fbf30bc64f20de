# What simulate.sh makes the recordings in this folder from.
seed: 1
nodes:
  raw:
    type: simulate
    signal: {type: titration, interval: 4, dead: 1}
    steps: additions.csv
