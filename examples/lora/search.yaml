# {{trainer}} sets learning_rate on the script's SFTConfig, which has no flag for it. Four
# evaluations let a poor one-epoch trial stop early. The winner's model folder holds the adapter.
name: lora
command: python train.py --rank {{rank}} --alpha {{alpha}} {{trainer}}
objective: eval_loss
trials: 8
evaluations: 4
space:
  learning_rate: {loguniform: [1e-4, 3e-3]}
  adapter: {choice: [{rank: 4, alpha: 8}, {rank: 16, alpha: 32}]}
