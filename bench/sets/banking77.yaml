# 77 intents, on all rows.
workdir: ../../../shared/data/banking77
space: {}
finetune:
  model: sentence-transformers/all-MiniLM-L6-v2
  train: train.csv
  validation: test.csv
  label: category
  num_train_epochs: 2
  per_device_train_batch_size: 32
  learning_rate: 3e-4
  warmup_ratio: 0.1
