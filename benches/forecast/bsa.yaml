# The final response of a real biosensor, forecast from the start of its 13 hours.
# Run it with `--set data=FOLDER`, where FOLDER holds `bsa-kinetics`.
name: bsa
seed: 1

params:
  data: data

sweep:
  origin: {cases: {1 h: 3600, 3 h: 10800}}
  model: {cases: {GRU: {type: gru, hidden: 32}, Last value: last-value, Sigmoid: sigmoid}}

nodes:
  raw:
    type: load
    path: ${data}/bsa-kinetics/ExperimentalTrainingSet.csv
    layout: rows
    target: Concentration
    group: none
  parts: {type: split, input: raw, folds: 5}
  net:
    type: train
    input: parts
    task: forecast
    forecast: {origin: $origin, to: 46790.84}
    model: $model
    optimizer: {type: adam, learning_rate: 0.005}
    clip: 1
    epochs: 60
  errors: {type: evaluate, input: net, metrics: [mae, r2], pool: true}
  results: {type: table, input: errors, rows: model, columns: [metric, origin], best_per: origin}
