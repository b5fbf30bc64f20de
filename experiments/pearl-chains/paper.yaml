# The pearl-chain study at its published size, on simulated micrographs: 2,000 images of each of two
# particles, by both of its paths. For a first look, add `--set each=5 --set epochs=1`.
#
# The weights of ResNet-50 and MobileNetV2 are downloaded. AlexNet and GoogLeNet start from nothing,
# unless `--set alexnet=FILE.safetensors` and `--set googlenet=FILE.safetensors` give them weights.
name: pearl-chains-paper
seed: 1

params:
  each: 200
  epochs: 30
  alexnet: random
  googlenet: random
  resnet: timm/resnet50.a1_in1k
  mobilenet: timm/mobilenetv2_100.ra_in1k
  size: 224
  metrics: [mae, mre, mse, rmse, r2, within]
  formats: [md, csv, tex, docx, xlsx]
  labels: {particle: Particle, model: Model, network: Network, optimizer: Optimizer, within: Within 0.5 V}

sweep:
  particle:
    cases:
      Yeast: {radius: 6, half_voltage: 6, seed: 1}
      Polystyrene: {radius: 8, half_voltage: 4, seed: 2}
  model:
    cases:
      kNN: knn
      SVM: svm
      Random forest: forest
      MLP: mlp
      Linear regression: linear
  network:
    cases:
      AlexNet: {type: alexnet, weights: $alexnet, size: $size}
      ResNet-50: {type: resnet50, weights: $resnet, size: $size}
      MobileNetV2: {type: mobilenet-v2, weights: $mobilenet, size: $size}
      GoogLeNet: {type: googlenet, weights: $googlenet, size: $size}
  optimizer:
    cases:
      Adam: {type: adam, learning_rate: 0.0001}
      RMSProp: {type: rmsprop, learning_rate: 0.0001}
      SGDM: {type: sgdm, learning_rate: 0.0001}

nodes:
  raw:
    type: simulate
    signal:
      type: micrographs
      each: $each
      size: 640
      beads: 140
      radius: $particle.radius
      half_voltage: $particle.half_voltage
    seed: $particle.seed

  # The classical path.
  beads: {type: detect, input: raw, template: {radius: $particle.radius}, scales: 1}
  counts: {type: chains, input: beads, longest: 18}
  overlay: {type: plot, input: counts, kind: images, caption: Beads and their chains}
  parts: {type: split, input: counts, parts: {train: 0.8, test: 0.2}}
  filled: {type: impute, input: parts, method: median}
  scaled: {type: normalize, input: filled, per: feature}
  ranked: {type: rank, input: scaled, method: rrelieff}
  ranking: {type: table, input: ranked, kind: ranking, labels: $labels, formats: $formats}
  counted: {type: train, input: ranked, task: regression, model: $model}
  classical: {type: evaluate, input: counted, metrics: $metrics, tolerance: 0.5}
  by_chains:
    type: table
    input: classical
    rows: [particle, model]
    best_per: particle
    labels: $labels
    caption: The voltage from the counts of chains
    label: tab:classical
    formats: $formats

  # The deep path.
  masks:
    type: image
    input: raw
    steps:
      - grey
      - threshold
      - {type: dilate, shape: cross}
      - {type: open, shape: horizontal}
      - fill-holes
      - clear-border
      - {type: close, shape: horizontal}
      - {type: resize, width: $size}
  segmented: {type: plot, input: masks, caption: What the networks see}
  held: {type: split, input: masks, parts: {train: 0.8, test: 0.2}}
  moved: {type: augment, input: held, method: {type: flip_shift, shift: 30}, copies: 1}
  net:
    type: train
    input: moved
    task: regression
    model: $network
    optimizer: $optimizer
    epochs: $epochs
    batch_size: 16
  deep: {type: evaluate, input: net, metrics: $metrics, tolerance: 0.5}
  by_networks:
    type: table
    input: deep
    rows: [particle, network, optimizer]
    best_per: particle
    labels: $labels
    caption: The voltage from the images
    label: tab:deep
    formats: $formats
  predicted: {type: plot, input: deep, kind: predicted, panels: [optimizer, network], same_scales: false, labels: $labels}
  losses: {type: plot, input: net, series: optimizer, panels: [particle, network], y_log: true, labels: $labels}
