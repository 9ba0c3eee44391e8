# Text to text, on a tenth of the rows.
workdir: ../../../shared/data/e2e-nlg
space: {}
finetune:
  model: google-t5/t5-small
  train: devset.csv
  validation: testset_w_refs.csv
  text: mr
  target: ref
  max_train_samples: 480
  max_eval_samples: 200
  num_train_epochs: 1
  learning_rate: 1e-3
  warmup_ratio: 0.1
