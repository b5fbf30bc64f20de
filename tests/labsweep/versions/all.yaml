# Every node type, and each way in which it computes, on the aptasensor example's recordings.
seed: 1
sweep:
  hidden: {from: 1, to: 30, integer: true}
  search: {cases: {TPE: {type: tpe, trials: 12}, Halving: {type: halving, trials: 4, cuts: 1}}}
  resampling: [linear, cubic, pchip, bezier, previous, mean]
  smoothing: [savitzky-golay, moving-average, median, gaussian]
  flattening: [polynomial, modpoly, als, rubber-band]
  scaling: [zscore, minmax, robust, center]
  mixing: [mixup, noise, scaling, time_warp]
  cycle: [20, 21, 22]
  forecaster:
    cases:
      Direct: {model: {type: gru, hidden: 3}, per: dataset}
      Alone: {model: linear, per: sample}
      Sigmoid: {model: sigmoid, per: sample}
  model:
    cases:
      LSTM: {model: {type: lstm, hidden: 5, bidirectional: true, dropout: 0.1}, optimizer: adam}
      GRU: {model: {type: gru, hidden: 4, layers: 2}, optimizer: rmsprop}
      RNN: {model: {type: rnn, hidden: 3}, optimizer: sgdm}
      MLP: {model: {type: mlp, hidden: [6, 3]}, optimizer: adam}
nodes:
  raw: {type: load, path: data/device*.csv, layout: files, time: time_s, values: [drain_current]}
  noise: {type: simulate, signal: {type: noise, samples: 12, length: 9}}
  titration: {type: simulate, signal: titration, steps: data/additions.csv}

  early: {type: crop, input: raw, points: 40}
  even: {type: resample, input: early, points: 17, method: $resampling}
  calm: {type: smooth, input: early, window: 5, method: $smoothing}
  flat: {type: baseline, input: early, method: $flattening}
  whole: {type: impute, input: early, method: linear}
  some: {type: filter, input: early, drop: 'contains(id, "03")'}
  more: {type: derive, input: early, columns: {size: abs(drain_current) * 2}, drop: drain_current}
  both: {type: concat, input: [early, more], along: features}
  change: {type: pair, input: [early, whole], combine: difference}
  found: {type: segment, input: raw, detect: true}

  clean: {type: outlier-filter, input: raw}
  scaled: {type: normalize, input: clean, method: zscore, per: sample}
  segments: {type: segment, input: scaled, steps: data/additions.csv, length: 30}
  shuffled: {type: shuffle-labels, input: segments, round: 1}
  parts: {type: split, input: segments, folds: 2}
  fitted: {type: normalize, input: parts, method: $scaling, per: feature}
  mixed: {type: augment, input: parts, method: $mixing, per_class: 20}
  net:
    type: train
    input: parts
    task: classification
    model: $model.model
    optimizer: $model.optimizer
    schedule: {drop_factor: 0.5, drop_every: 1}
    l2: 0.01
    clip: 1
    class_weights: balanced
    epochs: 2
  scores: {type: evaluate, input: net, metrics: [accuracy, macro_f1, mcc, roc_auc]}
  results: {type: table, input: scores, formats: [md, csv, tex, docx, xlsx, html]}
  counts: {type: table, input: parts}
  bars: {type: plot, input: scores, kind: bar, x: model, metrics: accuracy, formats: svg}
  tests: {type: compare, input: scores, metrics: accuracy, between: model}
  standards: {type: filter, input: segments, drop: 'target == "No Analyte"'}
  curve: {type: calibrate, input: standards}

  chips: {type: simulate, signal: {type: resonance, negatives: 3, positives: 3, points: 64}}
  summary:
    type: features
    input: chips
    extract: [{type: wavelet, scales: 3}, fourier, statistics, peak, {type: valley, of: width}]
  beads: {type: simulate, signal: {type: cytometry, beads: 24, frequencies: 2}}
  halves: {type: split, input: beads, parts: {test: 0.3}}
  level: {type: normalize, input: halves, per: feature}
  few: {type: pca, input: level, components: 2}
  map: {type: tsne, input: level, perplexity: 5, iterations: 250}
  dots: {type: plot, input: map, formats: svg}
  sorter: {type: train, input: level, task: classification, model: knn}
  stacked: {type: stack, input: sorter}
  amount: {type: train, input: stacked, task: regression, model: knn, transform: {type: log, floor: 0.1}}
  decades: {type: evaluate, input: amount, transformed: true}
  means: {type: plot, input: decades, kind: levels, formats: svg}
  by_class: {type: rank, input: level, method: relieff, keep: 2}
  by_amount: {type: rank, input: level, method: rrelieff}
  by_model: {type: rank, input: sorter, method: permutation}
  ranking: {type: table, input: by_class, kind: ranking}
  inner: {type: split, input: parts, parts: {validation: 0.3}}
  tried: {type: train, input: inner, task: classification, model: {type: gru, hidden: $hidden}, epochs: 4}
  judged: {type: evaluate, input: tried}
  best: {type: select, input: judged, over: hidden, search: $search}
  winners: {type: table, input: best}
  final: {type: export, input: best, refit: true}

  wells: {type: simulate, signal: {type: amplification, positives: 5, negatives: 3}}
  plates: {type: split, input: wells, parts: {test: 0.3}}
  cycles: {type: cq, input: plates}
  ahead:
    type: train
    input: plates
    task: forecast
    forecast: {origin: $cycle, to: 30, per: $forecaster.per, interpolate: 1}
    model: $forecaster.model
    epochs: 2
  calls: {type: call, input: ahead, over: cycle}
  errors: {type: evaluate, input: ahead, span: whole}
  ends: {type: plot, input: ahead, kind: end-points, x: cycle, series: forecaster, formats: svg}

  slides: {type: simulate, signal: {type: micrographs, volts: 2, each: 3, size: 64, beads: 6}}
  spots: {type: detect, input: slides, template: {radius: 5}, scales: [1, 1.2]}
  strings: {type: chains, input: spots}
  overlay: {type: plot, input: strings, formats: svg}
  masks:
    type: image
    input: slides
    steps: [grey, stretch, threshold, dilate, open, fill-holes, clear-border, close, erode, {type: resize, width: 20}]
  moved: {type: augment, input: masks, method: {type: flip_shift, shift: 2}, copies: 1}
  seen: {type: train, input: moved, task: regression, model: {type: cnn, channels: [4], size: 20}, epochs: 2}
  frozen: {type: embed, input: masks, model: {type: cnn, channels: [4], size: 20}}

  copied: {type: command, input: cycles, apply: [cp, input.csv, output.csv]}
  guessed:
    type: command
    input: plates
    task: classification
    fit: [cp, targets.csv, state]
    apply: [sh, -c, 'echo sample,prediction > output.csv; cut -d, -f1 input.csv | uniq | sed "1d; s/$/,positive/" >> output.csv']
