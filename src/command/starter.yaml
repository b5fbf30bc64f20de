# A first experiment, on simulated recordings. For your own data: labsweep init FILE
seed: 1

params:
  additions:
    - {start: 0, label: 0 nM}
    - {start: 100, label: 10 nM}
    - {start: 200, label: 100 nM}
    - {start: 300, end: 400, label: 1 µM}

sweep:
  hidden: [16, 32]

nodes:
  recordings: {type: simulate, signal: {type: titration, recordings: 20, interval: 2}, steps: $additions}
  scaled: {type: normalize, input: recordings, method: center, per: sample, baseline: {to: 98}}
  segments: {type: segment, input: scaled, steps: $additions}
  folds: {type: split, input: segments, folds: 5}
  common: {type: normalize, input: folds, method: zscore, per: dataset}
  net: {type: train, input: common, task: classification, model: {type: gru, hidden: $hidden}, epochs: 100}
  scores: {type: evaluate, input: net}
  results: {type: table, input: scores, rows: hidden, columns: metric, formats: [md, csv]}
