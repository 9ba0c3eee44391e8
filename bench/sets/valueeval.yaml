# Twenty 0/1 columns, in a TSV file that quotes nothing.
workdir: ../../../shared/data/valueeval
space: {}
finetune:
  model: sentence-transformers/all-MiniLM-L6-v2
  train: train.tsv
  validation: validation.tsv
  text: Premise
  label:
    - "Self-direction: thought"
    - "Self-direction: action"
    - "Stimulation"
    - "Hedonism"
    - "Achievement"
    - "Power: dominance"
    - "Power: resources"
    - "Face"
    - "Security: personal"
    - "Security: societal"
    - "Tradition"
    - "Conformity: rules"
    - "Conformity: interpersonal"
    - "Humility"
    - "Benevolence: caring"
    - "Benevolence: dependability"
    - "Universalism: concern"
    - "Universalism: nature"
    - "Universalism: tolerance"
    - "Universalism: objectivity"
  max_train_samples: 3000
  max_eval_samples: 800
  max_length: 64
  num_train_epochs: 3
  learning_rate: 2e-4
  warmup_ratio: 0.1
