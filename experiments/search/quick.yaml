# Searches for a network, scores the search honestly, and exports the winner, in under a minute.
# The recordings are the aptasensor example's, which are simulated.
name: search-quick
seed: 1

params:
  trials: 40

sweep:
  cell: [lstm, gru]
  hidden: {from: 4, to: 48, scale: log, integer: true}
  rate: {from: 0.001, to: 0.1, scale: log}

nodes:
  raw:
    type: load
    path: ../aptasensor/data/device*.csv
    layout: files
    time: time_s
    values: [drain_current]
    simulated: true
  clean: {type: outlier-filter, input: raw}
  scaled: {type: normalize, input: clean, method: relative, per: sample, baseline: {to: 50}}
  segments: {type: segment, input: scaled, steps: ../aptasensor/data/additions.csv}

  # The outer folds are only ever scored. The inner ones are there to choose on.
  outer: {type: split, input: segments, folds: 3}
  inner: {type: split, input: outer, folds: 2, into: validation}
  standard: {type: normalize, input: inner, method: zscore, per: dataset}
  net:
    type: train
    input: standard
    task: classification
    model: {type: $cell, hidden: $hidden}
    optimizer: {type: adam, learning_rate: $rate}
    clip: 1
    epochs: 30
    batch_size: 10
  scores: {type: evaluate, input: net, metrics: [accuracy, macro_f1]}
  best:
    type: select
    input: scores
    over: [cell, hidden, rate]
    search: {type: tpe, trials: $trials}
  results: {type: table, input: best, formats: [md, csv, tex]}

  # The same search once more on all the recordings, and its winner fitted on them all.
  model: {type: export, input: best, refit: true}
