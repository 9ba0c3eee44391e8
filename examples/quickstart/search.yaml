# Routes a tenant's message to one of eight teams. Run it with: fthpo run search.yaml
name: quickstart
trials: 8
objective: eval_accuracy

space:
  learning_rate: {loguniform: [2e-5, 1e-3]}
  per_device_train_batch_size: {choice: [8, 16, 32]}
  warmup_ratio: {uniform: [0, 0.2], step: 0.05}

finetune:
  model: sentence-transformers/all-MiniLM-L6-v2   # or scratch, which needs no download
  train: train.csv
  validation: validation.csv
  text: message
  label: team
  num_train_epochs: 3
