# Questions with long abstracts, cut short. The commonest answer is right 55% of the time.
workdir: ../../../shared/data/pubmedqa
space: {}
finetune:
  model: sentence-transformers/all-MiniLM-L6-v2
  train: pqal.jsonl
  text: [question, context]
  label: final_decision
  validation_share: 0.2
  max_length: 80
  num_train_epochs: 2
  per_device_train_batch_size: 16
  learning_rate: 1e-4
  warmup_ratio: 0.1
