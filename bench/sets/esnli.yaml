# Sentence pairs, on a third of the rows.
workdir: ../../../shared/data/esnli
space: {}
finetune:
  model: sentence-transformers/all-MiniLM-L6-v2
  train: dev.csv
  validation: test.csv
  text: [premise, hypothesis]
  max_train_samples: 3000
  max_eval_samples: 1000
  num_train_epochs: 1
  per_device_train_batch_size: 16
  learning_rate: 1e-4
  warmup_ratio: 0.1
