# Calls the wells of a run while the instrument writes it: `labsweep run live.yaml --watch`.
# The curves are simulated, and README.md beside this file shows how to play the instrument.
name: qpcr-live
seed: 1

params:
  file: data/run.csv

sweep:
  cycle: {from: 10, to: 35}

nodes:
  finished: {type: load, path: 'data/plate[12].csv', layout: rows, id: well, target: result, group: none, simulated: true}
  running: {type: load, path: $file, layout: columns, group: none, simulated: true}
  all: {type: concat, input: [finished, running], along: samples, names: [finished, running]}
  flat: {type: baseline, input: all, method: polynomial, order: 0, windows: {from: 3, to: 8}}
  parts: {type: split, input: flat, where: {source: running}, into: live}
  net:
    type: train
    input: parts
    task: forecast
    forecast: {origin: $cycle, to: 40, window: 5}
    model: {type: gru, hidden: 16}
    optimizer: {type: adam, learning_rate: 0.01}
    clip: 1
    epochs: 100
    batch_size: 16
  # Of a curve that is still flat, a model forecasts the mean end, so the threshold lies above that.
  calls: {type: call, input: net, threshold: 3500, over: cycle}
