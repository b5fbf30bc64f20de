# The end of an amplification curve from its first cycles, in under a minute. Each plate is held out
# in turn. The curves are simulated: see README.md beside this file.
name: qpcr-quick
seed: 1
repeats: 2

sweep:
  cycle: {from: 10, to: 30, step: 2}
  model:
    cases:
      GRU: {type: gru, hidden: 16}
      Last value: last-value
      Sigmoid: sigmoid

nodes:
  raw:
    type: load
    path: data/plate*.csv
    layout: rows
    id: well
    target: result
    file_pattern: "{plate}"
    group: plate
    simulated: true
  flat: {type: baseline, input: raw, method: polynomial, order: 0, windows: {from: 3, to: 8}}
  parts: {type: split, input: flat, folds: 3}
  net:
    type: train
    input: parts
    task: forecast
    forecast: {origin: $cycle, to: 40}
    model: $model
    optimizer: {type: adam, learning_rate: 0.01}
    clip: 1
    epochs: 100
    batch_size: 16
  errors: {type: evaluate, input: net, metrics: mae, pool: true}
  calls: {type: call, input: net, threshold: 1000}
  agreement: {type: evaluate, input: calls, metrics: accuracy, pool: true}
  results:
    type: table
    input: [errors, agreement]
    where: {cycle: [14, 20, 26, 30]}
    rows: [cycle, model]
    best_per: cycle
    labels: {cycle: Cycles seen, mae: MAE at cycle 40}
  earliness: {type: plot, input: agreement, x: cycle, series: model, labels: {cycle: Cycles seen}}
  forecasts:
    type: plot
    input: net
    where: {cycle: 20}
    series: model
    y_range: [-500, 7000]
    labels: {time: Cycle, value: Fluorescence}

  # The cycle from which three forecasts running are above the threshold, beside the ordinary Cq.
  # Of a curve that is still flat, a model forecasts the mean end, so this threshold lies above that.
  critical: {type: call, input: net, threshold: 3500, over: cycle}
  cq: {type: cq, input: raw, baseline: {from: 3, to: 8}}
