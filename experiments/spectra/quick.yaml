# Positive or negative, from a chip's reflection spectra before and after a specimen, in under a
# minute. The spectra are simulated: see README.md beside this file.
name: spectra-quick
seed: 1

sweep:
  reading: {cases: {Raw spectra: both, Features: summary}}
  model:
    cases:
      SVM: svm
      Forest: forest
      MLP: {type: mlp, hidden: [100, 50]}

nodes:
  raw: {type: simulate, signal: {type: resonance, negatives: 120, positives: 40, points: 512}}
  band: {type: crop, input: raw, from: 500, to: 900}
  scaled: {type: normalize, input: band, method: minmax, per: sample}
  parts: {type: split, input: scaled, folds: 5}
  both: {type: pair, input: parts, by: chip, first: {stage: before}}
  change: {type: pair, input: parts, by: chip, first: {stage: before}, combine: difference}
  summary:
    type: features
    input: change
    extract:
      - {type: wavelet, scales: [2, 4, 8, 16], wavelet: mexican-hat}
      - {type: fourier, bands: 4, to: 0.1}
      - {type: statistics, of: [mean, variance, sign_changes]}
      - {type: peak, from: 620, to: 690}
      - {type: valley, from: 620, to: 690}
  standard: {type: normalize, input: $reading, per: feature}
  net: {type: train, input: standard, task: classification, model: $model}
  scores: {type: evaluate, input: net, metrics: [sensitivity, specificity], positive: positive}
  results: {type: table, input: scores, rows: [reading, model], percent: true}

  ranked: {type: rank, input: summary, method: relieff}
  importance: {type: table, input: ranked, kind: ranking, top: 5}

  pairs: {type: pair, input: scaled, by: chip, first: {stage: before}, combine: difference}
  map: {type: tsne, input: pairs}
  clusters: {type: plot, input: map}
  differences: {type: plot, input: pairs}
