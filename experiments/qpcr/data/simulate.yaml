# What simulate.sh makes the plates in this folder from.
sweep:
  plate: [1, 2, 3]
nodes:
  raw: {type: simulate, signal: {type: amplification, positives: 20, negatives: 12}, seed: $plate}
