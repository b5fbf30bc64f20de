name: "µ ${size}"
seed: 1
repeats: 2
params: {size: 3, shared: &shared {type: any, random: true}}
sweep:
  rate: {from: 1e-3, to: 0.01, factor: 10}
  hidden: {from: 1, to: $size, step: 2}
  model:
    cases:
      A: {kind: plain, branch: a}
      B: {kind: {type: net, hidden: [$hidden, 2]}, branch: b}
exclude: [{model: B, hidden: [3]}]
nodes:
  a: {<<: *shared, folds: 2, parts: {train: 0.7, test: 0.3}}
  b: $shared
  c:
    type: any # a comment
    input: $model.branch
    model: $model.kind
    rate: $rate
    parts: ['x${hidden}$$', !!str 012]
  d: {type: any, input: c, gathers: [fold, rate]}
!size=4
!model=A,B
