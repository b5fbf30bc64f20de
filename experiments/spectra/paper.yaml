# The spectra study at its published size, on simulated spectra: 594 chips with antibodies, split
# 70/30, and a control set of 768 chips without any, which no model is fitted on.
name: spectra-paper
seed: 1

params:
  epochs: 30
  formats: [md, csv, tex, docx, xlsx]
  labels:
    reading: Input
    model: Model
    rule: Method
    wavelength: Wavelength
    reflectance: Reflectance
    source=valid: With antibodies
    source=control: Control

sweep:
  reading:
    cases:
      Raw data: both
      Features: engineered
      Difference: standard # Not in the paper.
  model:
    cases:
      SVM: {type: svm, gamma: 1}
      MLP: {type: mlp, hidden: [100, 50]}
      # Not in the paper: scikit-learn's default, which follows the number of inputs.
      SVM (scaled gamma): svm
  rule: {cases: {Valley shift: shift, Mean absolute difference: distance}}
  source: [valid, control]

nodes:
  valid:
    type: simulate
    signal: {type: resonance, negatives: 486, positives: 108, points: 2048}
  control:
    type: simulate
    signal: {type: resonance, negatives: 36, positives: 732, points: 2048, shift: 0}
    seed: 2
  all: {type: concat, input: [valid, control], along: samples, names: [valid, control]}
  scaled: {type: normalize, input: all, method: minmax, per: sample}
  held: {type: split, input: scaled, where: {source: control}, into: control}
  parts: {type: split, input: held, parts: {train: 0.7, test: 0.3}}

  # The raw input: 2 × 2,048 values.
  both: {type: pair, input: parts, by: chip, first: {stage: before}}

  # The 83 features: 30 scales and 10 bands of each spectrum, and 3 of their difference.
  transforms:
    type: features
    input: both
    extract:
      - {type: wavelet, scales: 30}
      - {type: fourier, bands: 10, to: 0.05} # 50 cycles over the 1,000 nm
  change: {type: pair, input: parts, by: chip, first: {stage: before}, combine: difference}
  moments:
    type: features
    input: change
    extract: {type: statistics, of: [mean, variance, sign_changes]}
  features: {type: concat, input: [transforms, moments], along: features}
  engineered: {type: normalize, input: features, method: minmax, per: feature}

  standard: {type: normalize, input: change, per: dataset}

  net:
    type: train
    input: $reading
    task: classification
    model: $model
    optimizer: {type: sgdm, learning_rate: 0.1, momentum: 0}
    epochs: $epochs
  scores: {type: evaluate, input: net, metrics: [sensitivity, specificity], positive: positive}

  # The methods that the paper argues against, each with one threshold that is set on `train`.
  valleys:
    type: features
    input: both
    extract: {type: valley, from: 620, to: 690, reach: 6}
  shift:
    type: derive
    input: valleys
    columns: {shift: reflectance_second_valley_position - reflectance_first_valley_position}
    drop: [reflectance_first_valley_position, reflectance_second_valley_position]
  distance: {type: features, input: change, extract: {type: statistics, of: mean_abs}}
  threshold: {type: train, input: $rule, task: classification, model: {type: tree, max_depth: 1}}
  usual: {type: evaluate, input: threshold, metrics: [sensitivity, specificity], positive: positive}

  # The paper's Tables 1 and 2.
  counts:
    type: table
    input: both
    labels: $labels
    caption: Chips in each part
    formats: $formats
  performance:
    type: table
    input: scores
    rows: [reading, model]
    columns: [part, metric]
    percent: true
    bold: false
    labels: $labels
    caption: Sensitivity and specificity, and the same models on chips without antibodies
    label: tab:performance
    formats: $formats
  baselines:
    type: table
    input: usual
    rows: rule
    columns: [part, metric]
    percent: true
    bold: false
    labels: $labels
    caption: The usual methods on the same chips
    label: tab:baselines
    formats: $formats

  # Its Figures 1 and 4.
  spectra:
    type: plot
    input: valid
    series: stage
    panels: class
    most: 1
    x_range: [600, 800]
    labels: $labels
    caption: A negative and a positive chip, before and after the specimen
  chips: {type: filter, input: $reading, keep: 'source == "${source}"'}
  map: {type: tsne, input: chips}
  clusters:
    type: plot
    input: map
    panels: [source, reading]
    same_scales: false
    labels: $labels
    caption: t-SNE of each input, with and without antibodies
