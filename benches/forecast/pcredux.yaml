# Forecasts of real qPCR curves, with each of three plates held out in turn.
# Run it with `--set data=FOLDER`, where FOLDER holds `pcredux`.
name: pcredux
seed: 1
repeats: 3

params:
  data: data
  epochs: 60

sweep:
  cycle: [13, 20, 25, 30]
  method:
    cases:
      RNN: {model: {type: rnn, hidden: 32}, per: dataset, interpolate: 0}
      LSTM: {model: {type: lstm, hidden: 32}, per: dataset, interpolate: 0}
      GRU: {model: {type: gru, hidden: 32}, per: dataset, interpolate: 0}
      GRU for each curve: {model: {type: gru, hidden: 32}, per: sample, interpolate: 3}
      Last value: {model: last-value, per: sample, interpolate: 0}
      Sigmoid: {model: sigmoid, per: sample, interpolate: 0}

nodes:
  ras:
    type: load
    path: ${data}/pcredux/derived/RAS00?_curves.csv
    layout: rows
    target: decision
    file_pattern: "{plate}"
    group: plate
  kb:
    type: load
    path: ${data}/pcredux/derived/kbqPCR.csv
    layout: columns
    join: ${data}/pcredux/derived/decision_res_kbqPCR.csv
    target: test.result.1
    file_pattern: "{plate}"
    group: plate
  raw: {type: concat, input: [ras, kb], along: samples}
  flat: {type: baseline, input: raw, method: polynomial, order: 0, windows: {from: 5, to: 12}}
  parts: {type: split, input: flat, folds: 3}
  net:
    type: train
    input: parts
    task: forecast
    forecast: {origin: $cycle, to: 40, per: $method.per, interpolate: $method.interpolate}
    model: $method.model
    optimizer: {type: adam, learning_rate: 0.005}
    clip: 1
    epochs: $epochs
  errors: {type: evaluate, input: net, metrics: mae, pool: true}
  calls: {type: call, input: net, positive: y, negative: n}
  agreement: {type: evaluate, input: calls, metrics: accuracy, pool: true}
  results:
    type: table
    input: [errors, agreement]
    rows: method
    columns: [metric, cycle]
    best_per: cycle
    formats: [md, csv]
