# A scikit-learn model that is swept, cached, scored and exported like a built-in one. The curves
# are the qPCR example's, which are simulated.
name: own-model
seed: 1
repeats: 3

sweep:
  depth: [1, 3]

nodes:
  raw:
    type: load
    path: ../qpcr/data/plate*.csv
    layout: rows
    id: well
    target: result
    group: none
    simulated: true
  parts: {type: split, input: raw, parts: {test: 0.3}}
  boosted:
    type: command
    input: parts
    task: classification
    fit: [python3, boosting.py, fit]
    apply: [python3, boosting.py, apply]
    files: [boosting.py, exchange.py, requirements.txt]
    params: {max_depth: $depth, n_estimators: 50}
  scores: {type: evaluate, input: boosted, metrics: [accuracy, roc_auc]}
  results: {type: table, input: scores, rows: depth}
  model: {type: export, input: boosted, where: {depth: 3}}
