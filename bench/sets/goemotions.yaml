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
  # At the encoder's rate, a new head would not yet put any label above 0.5.
  learning_rate: 2e-3
  layerwise_lr_decay: 0.5
  warmup_ratio: 0.1
