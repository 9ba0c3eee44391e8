# Lists of label ids, on a seventh of the rows.
workdir: ../../../shared/data/goemotions
space: {}
finetune:
  model: sentence-transformers/all-MiniLM-L6-v2
  train: train.tsv
  validation: dev.tsv
  header: false
  text: 1
  label: 2
  label_names: labels.txt
  problem_type: multi_label_classification
  max_train_samples: 6000
  max_eval_samples: 1000
  num_train_epochs: 1
  # A new head learns far more slowly at the encoder's rate.
  learning_rate: 2e-3
  layerwise_lr_decay: 0.5
  warmup_ratio: 0.1
