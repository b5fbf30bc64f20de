# The aptasensor study at its published size, on simulated recordings: 180 trainings for each of
# three datasets. For a first look, add `--set epochs=2`.
#
# Each model is scored twice. `control` is whole recordings, held out before anything else, and is
# honest. `test` follows the published protocol, which mixes segments and then shuffles them into
# 60/20/20. It leaks, and its scores are marked.
name: aptasensor-paper
seed: 1

params:
  epochs: 50

sweep:
  dataset:
    cases:
      35-mer adenosine: {steps: protocols/adenosine-35.csv, interval: 1, half: 300 nM, seed: 1}
      31-mer oestradiol: {steps: protocols/oestradiol-31.csv, interval: 1.081, half: 100 nM, seed: 2}
      35-mer oestradiol: {steps: protocols/oestradiol-35.csv, interval: 1.081, half: 30 nM, seed: 3}
  per_class:
    cases: {Original data: 0, 50 segments: 50, 100 segments: 100}
  hidden: {from: 50, to: 500, step: 50}
  optimizer:
    cases:
      Adam: {type: adam, learning_rate: 0.005, beta2: 0.9}
      RMSProp: {type: rmsprop, learning_rate: 0.005}
      SGDM: {type: sgdm, learning_rate: 0.005}
  bidirectional: {cases: {ULSTM: false, BLSTM: true}}

nodes:
  raw:
    type: simulate
    signal: {type: titration, interval: $dataset.interval, half_response: $dataset.half, dead: 1}
    steps: $dataset.steps
    seed: $dataset.seed
  clean: {type: outlier-filter, input: raw}
  scaled: {type: normalize, input: clean, method: zscore, per: sample}
  segments: {type: segment, input: scaled, steps: $dataset.steps}
  normal: {type: outlier-filter, input: segments, on: [noise, jump]}
  held: {type: split, input: normal, parts: {control: 0.2}}
  mixed:
    type: augment
    input: held
    method: {type: mixup, weight: normal}
    per_class: $per_class
  shuffled:
    type: split
    input: mixed
    parts: {train: 0.6, validation: 0.2, test: 0.2}
    allow_leakage: true
  net:
    type: train
    input: shuffled
    task: classification
    model: {type: lstm, hidden: $hidden, bidirectional: $bidirectional}
    optimizer: $optimizer
    schedule: {drop_factor: 0.2, drop_every: 5}
    l2: 0.01
    epochs: $epochs
    batch_size: 20
  scores: {type: evaluate, input: net, parts: [test, control], metrics: [accuracy, macro_f1]}
  published:
    type: table
    input: scores
    part: test
    rows: [per_class, hidden]
    columns: [metric, optimizer, bidirectional]
    caption: Scores on the shuffled test set, as published
    formats: [md, csv, tex]
  honest:
    type: table
    input: scores
    part: control
    rows: [per_class, hidden]
    columns: [metric, optimizer, bidirectional]
    caption: Scores on recordings that were held out whole
    formats: [md, csv, tex]
