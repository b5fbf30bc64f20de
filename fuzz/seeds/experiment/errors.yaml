nodes:
  a: {type: any, rate: -1, model: {type: net, hidden: [1, 2]}, input: [a, é]}
  ? b
  : |
    text
