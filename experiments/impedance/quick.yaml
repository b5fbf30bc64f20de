# The amount of DNA on a bead from its impedance peak, by a regressor alone and by one that also
# reads a classifier's outputs, in under a minute. The peaks are simulated: see README.md.
name: impedance-quick
seed: 1
repeats: 3

params:
  epochs: 30

sweep:
  regressor: {cases: {Alone: scaled, Hybrid: stacked}}

nodes:
  raw:
    type: simulate
    signal: {type: cytometry, beads: 700, levels: [0, 0.01, 0.1, 1, 10, 100]}
  parts: {type: split, input: raw, parts: {train: 0.7, test: 0.3}}
  scaled: {type: normalize, input: parts, per: feature}
  classifier:
    type: train
    input: scaled
    task: classification
    model: {type: mlp, hidden: [40, 20]}
    epochs: $epochs
  stacked: {type: stack, input: classifier}
  net:
    type: train
    input: $regressor
    task: regression
    transform: {type: log, floor: 0.001} # A bare bead counts as a tenth of the lowest level.
    model: {type: mlp, hidden: [40, 20]}
    epochs: $epochs

  classes: {type: evaluate, input: classifier}
  decades: {type: evaluate, input: net, transformed: true, metrics: [rmse, r2, level_slope]}
  amounts: {type: evaluate, input: net, metrics: [mae, smape]}
  results: {type: table, input: decades, rows: regressor, caption: On the logarithmic scale}
  original: {type: table, input: amounts, rows: regressor, caption: In the original unit}
  mistakes: {type: plot, input: classes, kind: confusion}
  levels: {type: plot, input: decades, kind: levels, series: regressor}

  shuffled: {type: rank, input: classifier, method: {type: permutation, part: test}}
  importance: {type: table, input: shuffled, kind: ranking}
