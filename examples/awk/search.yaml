# Any program can be a trial: it takes its parameters as words, and prints `fthpo:` lines.
name: awk
command: awk -v rate={{rate}} -v momentum={{momentum}} -f fit.awk
objective: {metric: error, direction: minimize}
epochs: 5
trials: 30
resources: {gpus: 0}
space:
  rate: {loguniform: [0.001, 0.5]}
  momentum: {uniform: [0, 0.9], step: 0.1}
