# The qPCR study at its published size, on simulated curves: a network of 3 × 500 units for each
# curve, which learns from that curve's own past. For a first look, add
# `--set epochs=2 --set repeats=2 --set hidden=50`.
name: qpcr-paper
seed: 1
repeats: 10

params:
  epochs: 40
  hidden: 500
  threshold: 3000
  formats: [md, csv, tex, docx, xlsx]
  labels:
    network: Network
    kind: Wells
    cycle: Cycles seen
    points: Interpolated points
    length: Input length
    time: Cycle
    value: Rn

sweep:
  network:
    cases:
      RNN: {type: rnn, hidden: $hidden, layers: 3, activation: linear}
      LSTM: {type: lstm, hidden: $hidden, layers: 3}
      GRU: {type: gru, hidden: $hidden, layers: 3}
  kind:
    cases:
      Positive: {result: positive, origin: 21, to: 35}
      Negative: {result: negative, origin: 25, to: 40}
  # The later the origin, the less of the past is held out.
  cycle:
    cases:
      10: {origin: 10, validation: 0.15}
      11: {origin: 11, validation: 0.1}
      12: {origin: 12, validation: 0.1}
      13: {origin: 13, validation: 0.1}
      14: {origin: 14, validation: 0.1}
      15: {origin: 15, validation: 0.1}
      16: {origin: 16, validation: 0.05}
      17: {origin: 17, validation: 0.05}
      18: {origin: 18, validation: 0.05}
      19: {origin: 19, validation: 0.05}
      20: {origin: 20, validation: 0.05}
      21: {origin: 21, validation: 0.05}
      22: {origin: 22, validation: 0.05}
      23: {origin: 23, validation: 0.05}
      24: {origin: 24, validation: 0.05}
      25: {origin: 25, validation: 0.05}
  points: [2, 10, 50, 200, 600]
  length: [1, 5, 10]

nodes:
  raw: {type: load, path: data/plate1.csv, layout: rows, id: well, target: result, group: none, simulated: true}
  six: {type: filter, input: raw, keep: 'id in ["P1-01", "P1-02", "P1-03", "P1-21", "P1-22", "P1-23"]'}

  # Accuracy: three networks on three positive wells and three negative controls.
  three: {type: filter, input: six, keep: 'target == "${kind.result}"'}
  net:
    type: train
    input: three
    task: forecast
    forecast: &own_past
      origin: $kind.origin
      to: $kind.to
      per: sample
      interpolate: 10
      window: 5
      changes: false
      validation: 0.05
    model: $network
    epochs: $epochs
  errors: {type: evaluate, input: net, span: whole, metrics: [mape, mae, smape]}
  accuracy:
    type: table
    input: errors
    rows: [kind, network]
    best_per: kind
    percent: true
    labels: $labels
    caption: Errors over all forecast cycles
    label: tab:accuracy
    formats: $formats
  curves:
    type: plot
    input: net
    series: network
    panels: [kind, sample]
    columns: 3
    y_range: [0, 7000]
    labels: $labels
    caption: Measured and forecast curves
  losses: {type: plot, input: net, kind: learning, panels: [kind, network], y_log: true, labels: $labels}

  # Earliness: a GRU after each cycle, on one well of each kind.
  two: {type: filter, input: six, keep: 'id in ["P1-03", "P1-23"]'}
  early:
    type: train
    input: two
    task: forecast
    forecast: {<<: *own_past, origin: $cycle.origin, to: 35, validation: $cycle.validation}
    model: &gru {type: gru, hidden: $hidden, layers: 3}
    epochs: $epochs
  ends:
    type: plot
    input: early
    kind: end-points
    x: cycle
    labels: $labels
    caption: The forecast end point against the cycles seen
  critical: {type: call, input: early, threshold: $threshold, over: cycle}
  cq: {type: cq, input: raw}

  # Its parameters: the density of the interpolation, and the length of the input.
  one: {type: filter, input: six, keep: 'id == "P1-03"'}
  dense:
    type: train
    input: one
    task: forecast
    forecast: {<<: *own_past, origin: 21, to: 35, interpolate: $points, window: $length}
    model: *gru
    epochs: $epochs
  offsets: {type: evaluate, input: dense, metrics: mae}
  parameters:
    type: plot
    input: offsets
    x: points
    series: length
    y_title: Error of the end point
    labels: $labels
    caption: The end point's error by interpolation and input length
