# fthpo samples and ranks; loop.sh or loop.py does the training.
name: own-loop
external: true
trials: 8
epochs: 3
objective: loss
space:
  x: {uniform: [-2, 2]}
