# Concentration classes from the drain current of an aptasensor, in under a minute.
# The recordings are simulated: see README.md beside this file.
name: aptasensor-quick
seed: 1
repeats: 3

params:
  epochs: 20

sweep:
  hidden: [25, 50]
  per_class: [0, 40]
  bidirectional: {cases: {ULSTM: false, BLSTM: true}}
  optimizer:
    cases:
      Adam: {type: adam, learning_rate: 0.005, beta2: 0.9}
      SGDM: {type: sgdm, learning_rate: 0.005}

nodes:
  raw:
    type: load
    path: data/device*.csv
    as: series
    layout: files
    time: time_s
    values: [drain_current]
    simulated: true
  clean: {type: outlier-filter, input: raw}
  scaled: {type: normalize, input: clean, method: zscore, per: sample}
  segments: {type: segment, input: scaled, steps: data/additions.csv}
  parts: {type: split, input: segments, parts: {train: 0.7, test: 0.3}}
  mixed: {type: augment, input: parts, method: mixup, per_class: $per_class}
  net:
    type: train
    input: mixed
    task: classification
    model: {type: lstm, hidden: $hidden, bidirectional: $bidirectional}
    optimizer: $optimizer
    schedule: {drop_factor: 0.2, drop_every: 10}
    l2: 0.001
    epochs: $epochs
    batch_size: 20
  scores: {type: evaluate, input: net, metrics: [accuracy, macro_f1]}
  results:
    type: table
    input: scores
    part: test
    metrics: accuracy
    rows: [per_class, hidden]
    columns: [optimizer, bidirectional]
    formats: [md, csv, tex]
  # A model that needs no tuning, beside one of the networks.
  rocket: {type: train, input: mixed, task: classification, model: minirocket}
  rocket_scores: {type: evaluate, input: rocket}
  versus:
    type: table
    input: [scores, rocket_scores]
    where: {hidden: 50, bidirectional: BLSTM, optimizer: Adam}
    metrics: accuracy
    rows: per_class
    columns: input
    labels: {input: Model, input=scores: BLSTM, input=rocket_scores: MiniRocket}
  sizes:
    type: plot
    input: scores
    metrics: accuracy
    kind: bar
    x: per_class
    series: [optimizer, bidirectional]
    panels: hidden
  mistakes:
    type: plot
    input: scores
    kind: confusion
    where: {hidden: 50, per_class: 40, bidirectional: BLSTM, optimizer: Adam}
  recordings: {type: plot, input: [raw, segments]}
