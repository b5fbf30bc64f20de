# The impedance study at its published size, on simulated peaks: 105,104 rows, ten architectures for
# classification and for regression, and the hybrid. For a first look, add
# `--set epochs=20 --set screening_epochs=20`.
#
# The paper shuffles rows. Here the eight rows of a bead stay in one part.
name: impedance-paper
seed: 1

params:
  epochs: 10000
  screening_epochs: 5000
  batch: 200
  # The paper does not say what a bare bead counts as. This is a tenth of the lowest level.
  logarithm: {type: log, floor: 1.54e-9}
  formats: [md, csv, tex, docx, xlsx]
  labels:
    architecture: Model
    features: Features
    regressor: Regressor
    class: DNA per bead
    log₁₀ amount: log₁₀ of DNA per bead

sweep:
  features: {cases: {Five: raw_parts, Eight: divided}}
  architecture:
    cases:
      1: [10, 10]
      2: [20, 20]
      3: [20, 20, 10]
      4: [30, 20, 10]
      5: [40, 30, 20, 10]
      6: [60, 50, 30, 20, 10]
      7: [70, 50, 40, 20, 10]
      8: [80, 60, 40, 30, 20]
      9: [100, 80, 60, 50, 20, 10]
      10: [100, 80, 80, 60, 30, 20]
  regressor: {cases: {Model 8: inputs, Hybrid: stacked}}

nodes:
  raw:
    type: simulate
    signal:
      type: cytometry
      beads: 13138
      levels: [0, 1.54e-8, 1.54e-7, 1.54e-6, 1.54e-5, 7.69e-5, 1.54e-4]
  raw_parts: {type: split, input: raw, parts: {train: 0.7, test: 0.3}}
  divided:
    type: derive
    input: raw_parts
    columns:
      real_base: mantissa(real)
      real_power: exponent(real)
      imaginary_base: mantissa(imaginary)
      imaginary_power: exponent(imaginary)
      absolute_base: mantissa(absolute)
      absolute_power: exponent(absolute)
    drop: [real, imaginary, absolute]

  # Five features against eight.
  trial_scores: {type: normalize, input: $features, method: zscore, per: feature}
  trial_inputs: {type: normalize, input: trial_scores, method: minmax, per: feature}
  trial_classifier:
    type: train
    input: trial_inputs
    task: classification
    model: {type: mlp, hidden: [70, 60, 30, 20, 10]}
    epochs: $screening_epochs
    batch_size: $batch
  trial_regressor:
    type: train
    input: trial_inputs
    task: regression
    transform: $logarithm
    model: {type: mlp, hidden: [70, 60, 30, 20, 10]}
    epochs: $screening_epochs
    batch_size: $batch
  trial_classes: {type: evaluate, input: trial_classifier, parts: [train, test], metrics: accuracy}
  trial_decades:
    type: evaluate
    input: trial_regressor
    parts: [train, test]
    transformed: true
    metrics: [mse, r2]

  # The ten architectures.
  scores: {type: normalize, input: divided, method: zscore, per: feature}
  inputs: {type: normalize, input: scores, method: minmax, per: feature}
  classifiers:
    type: train
    input: inputs
    task: classification
    model: {type: mlp, hidden: $architecture}
    epochs: $epochs
    batch_size: $batch
  regressors:
    type: train
    input: inputs
    task: regression
    transform: $logarithm
    model: {type: mlp, hidden: $architecture}
    epochs: $epochs
    batch_size: $batch
  classes: {type: evaluate, input: classifiers, parts: [train, test], metrics: accuracy}
  decades:
    type: evaluate
    input: regressors
    parts: [train, test]
    transformed: true
    metrics: [mse, r2, level_r2]

  # The hybrid: model 9's seven outputs join the eight features as the input of model 8. Those two
  # are the paper's choices, and were not picked by the scores above.
  classifier:
    type: train
    input: inputs
    task: classification
    model: {type: mlp, hidden: [100, 80, 60, 50, 20, 10]}
    epochs: $epochs
    batch_size: $batch
  stacked: {type: stack, input: classifier}
  hybrid:
    type: train
    input: $regressor
    task: regression
    transform: $logarithm
    model: {type: mlp, hidden: [80, 60, 40, 30, 20]}
    epochs: $epochs
    batch_size: $batch
  nine: {type: evaluate, input: classifier}
  hybrid_decades:
    type: evaluate
    input: hybrid
    parts: [train, test]
    transformed: true
    metrics: [mse, r2, level_r2, level_slope]
  hybrid_amounts: {type: evaluate, input: hybrid, metrics: [mae, rmse, r2]}

  # The paper's Tables 1, 3 and 4, and the hybrid's scores.
  counts: {type: table, input: raw_parts, labels: $labels, formats: $formats}
  per_class:
    type: table
    input: nine
    kind: per-class
    metrics: [accuracy, sensitivity, specificity, fpr, fnr]
    labels: {class: DNA per bead, accuracy: ACC, sensitivity: TPR, specificity: TNR}
    caption: Each class against the rest, by model 9
    label: tab:classes
    formats: $formats
  complexity:
    type: table
    input: decades
    rows: architecture
    columns: [metric, part]
    labels: $labels
    caption: Regression of the logarithm of the amount
    label: tab:complexity
    formats: $formats
  comparison:
    type: table
    input: hybrid_decades
    rows: regressor
    columns: [metric, part]
    labels: $labels
    caption: The hybrid against model 8 alone, on the logarithm of the amount
    label: tab:hybrid
    formats: $formats
  original:
    type: table
    input: hybrid_amounts
    rows: regressor
    labels: $labels
    caption: The same predictions in the original unit
    formats: $formats

  # Its Figures 4 to 8.
  feature_classes:
    type: plot
    input: trial_classes
    kind: bar
    x: features
    series: part
    labels: $labels
    caption: Classification from five and from eight features
  feature_decades:
    type: plot
    input: trial_decades
    kind: bar
    x: features
    series: part
    labels: $labels
    caption: Regression from five and from eight features
  accuracy:
    type: plot
    input: classes
    kind: bar
    x: architecture
    series: part
    labels: $labels
    caption: Accuracy of each architecture
  levels:
    type: plot
    input: hybrid_decades
    kind: levels
    series: part
    panels: regressor
    labels: $labels
    caption: The mean prediction at each level
