# The voltage that drew beads into chains, from micrographs, in under a minute: by counting the
# chains, and by a small convolutional network. The images are simulated: see README.md.
name: pearl-chains-quick
seed: 1

sweep:
  model: {cases: {Forest: forest, kNN: knn, Ridge: {type: linear, method: ridge}}}

nodes:
  raw: {type: simulate, signal: {type: micrographs, each: 20}}

  beads: {type: detect, input: raw, template: {radius: 5}, scales: 1}
  counts: {type: chains, input: beads}
  overlay: {type: plot, input: counts, kind: images}
  parts: {type: split, input: counts, parts: {train: 0.8, test: 0.2}}
  scaled: {type: normalize, input: parts, per: feature}
  counted: {type: train, input: scaled, task: regression, model: $model}

  masks:
    type: image
    input: raw
    steps: [threshold, fill-holes, {type: resize, width: 96}]
  held: {type: split, input: masks, parts: {train: 0.8, test: 0.2}}
  flipped: {type: augment, input: held, method: {type: flip_shift, shift: 4}, copies: 1}
  net:
    type: train
    input: flipped
    task: regression
    model: {type: cnn, channels: [16, 32, 32]}
    optimizer: {type: adam, learning_rate: 0.005}
    schedule: {drop_factor: 0.2, drop_every: 8}
    epochs: 12
    batch_size: 16

  by_chains: {type: evaluate, input: counted}
  by_network: {type: evaluate, input: net}
  results:
    type: table
    input: [by_chains, by_network]
    rows: [input, model]
    labels: {input: From, input=by_chains: Chain counts, input=by_network: Small CNN}
  predicted: {type: plot, input: by_network, kind: predicted}
