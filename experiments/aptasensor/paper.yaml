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
  formats: [md, csv, tex, docx, xlsx]
  labels:
    class: Analyte concentration
    per_class: Training data
    hidden: Hidden units
    bidirectional: direction
    time: Time
    current: Drain current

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

  # The paper's Tables 5 and 6, then 8, 10 and 12, then 9, 11 and 13.
  available:
    type: table
    input: normal
    part: samples
    columns: dataset
    labels: $labels
    caption: Segments left after removing outliers
    formats: $formats
  divided:
    type: table
    input: held
    columns: [dataset, part]
    labels: $labels
    caption: Segments for the networks and for the control set
    formats: $formats
  published:
    type: table
    input: scores
    part: test
    rows: [per_class, hidden]
    columns: [metric, optimizer, bidirectional]
    best_per: [per_class, optimizer, bidirectional]
    labels: $labels
    caption: Scores on the shuffled test set, as published
    label: tab:published
    formats: $formats
  honest:
    type: table
    input: scores
    part: control
    rows: [per_class, hidden]
    columns: [metric, optimizer, bidirectional]
    best_per: [per_class, optimizer, bidirectional]
    labels: $labels
    caption: Scores on recordings that were held out whole
    label: tab:honest
    formats: $formats
  effects:
    type: compare
    input: scores
    kind: importance
    part: control
    metrics: accuracy
    labels: $labels
    formats: $formats

  # Its Figures 6, 7 and 9, then 10 to 12.
  recordings:
    type: plot
    input: [raw, segments]
    where: {status: kept}
    panels: dataset
    most: 1
    same_scales: false
    labels: $labels
    caption: A raw recording of each dataset, divided at the additions
  outliers:
    type: plot
    input: [raw, normal]
    where: {dataset: 35-mer oestradiol}
    panels: status
    same_scales: false
    labels: $labels
    caption: Recordings that were kept and rejected
  mixtures:
    type: plot
    input: mixed
    where: {dataset: 35-mer adenosine, per_class: 50 segments, part: train}
    panels: class
    series: origin
    most: 4
    same_scales: false
    labels: $labels
    y_title: Drain current (z-score)
    caption: Segments and their mixtures
  original:
    type: plot
    input: scores
    where: {dataset: 35-mer adenosine, per_class: Original data}
    part: control
    metrics: accuracy
    x: hidden
    series: optimizer
    panels: bidirectional
    labels: $labels
    caption: Networks trained on the original segments alone
  augmentation:
    type: plot
    input: scores
    where: {dataset: 35-mer adenosine, optimizer: Adam}
    part: test
    metrics: accuracy
    x: hidden
    series: per_class
    panels: bidirectional
    labels: $labels
    caption: The effect of mixing, by the published protocol
  direction:
    type: plot
    input: scores
    where: {dataset: 35-mer adenosine, per_class: 100 segments}
    part: control
    metrics: accuracy
    x: hidden
    series: bidirectional
    panels: optimizer
    labels: $labels
    caption: One direction against both
