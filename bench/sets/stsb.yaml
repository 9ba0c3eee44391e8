# Similarity scores, from a file with no header.
workdir: ../../../shared/data/stsb
space: {}
objective: eval_spearman
finetune:
  model: sentence-transformers/all-MiniLM-L6-v2
  train: stsb-en-train.csv
  validation: stsb-en-dev.csv
  header: false
  text: [1, 2]
  label: 3
  num_train_epochs: 2
  max_train_samples: 2400
  per_device_train_batch_size: 16
  learning_rate: 1e-4
  warmup_ratio: 0.1
