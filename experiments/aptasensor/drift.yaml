# A control: simulated blank recordings that only drift, labelled as if analyte had been added.
# Concentration rises with time, so drift alone can predict it. Chance is 1 in 6.
name: aptasensor-drift
seed: 1
repeats: 3

params:
  steps:
    - {start: 0, label: No Analyte}
    - {start: 300, label: 1 nM}
    - {start: 600, label: 10 nM}
    - {start: 900, label: 100 nM}
    - {start: 1200, label: 1 µM}
    - {start: 1500, end: 1800, label: 10 µM}

sweep:
  drift: {cases: {steady: 0, drifting: 0.03}}
  scaling:
    cases:
      whole recording: null
      baseline window: {to: 299}

nodes:
  blanks:
    type: simulate
    signal: {type: titration, recordings: 30, interval: 5, response: 0, drift: $drift, variation: 0.5}
    steps: $steps
  scaled: {type: normalize, input: blanks, method: zscore, per: sample, baseline: $scaling}
  segments: {type: segment, input: scaled, steps: $steps}
  parts: {type: split, input: segments, folds: 3}
  net:
    type: train
    input: parts
    task: classification
    model: {type: lstm, hidden: 25}
    optimizer: {type: adam, learning_rate: 0.005}
    epochs: 30
    batch_size: 20
  scores: {type: evaluate, input: net, metrics: accuracy}
  results:
    type: table
    input: scores
    rows: [scaling]
    columns: [drift]
    caption: Accuracy on blank recordings
