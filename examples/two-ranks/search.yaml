# The Trainer example on two ranks. As it stands it runs on any CPU. For GPUs, drop --use_cpu and
# --ddp_backend, and ask for {gpus: 2}.
name: two-ranks
command: >-
  torchrun --nproc_per_node 2 ../trainer/train.py
  --use_cpu true --ddp_backend gloo --num_train_epochs 2
resources: {gpus: 0}
objective: eval_accuracy
trials: 4
space:
  learning_rate: {loguniform: [1e-5, 5e-4]}
