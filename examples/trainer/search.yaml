# The parameters are appended to the command as --learning_rate 3e-05 and so on.
name: trainer
command: python train.py --num_train_epochs 3
objective: eval_accuracy
trials: 8
space:
  learning_rate: {loguniform: [1e-5, 5e-4]}
  per_device_train_batch_size: {choice: [16, 32]}
