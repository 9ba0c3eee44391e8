training_dep = declare_dependency(
  link_with: static_library('training',
    'checkpoint.c',
    'course.c',
    'evaluation.c',
    'examples.c',
    'learner.c',
    'optimizer.c',
    'saved_model.c',
    'train.c',
    'trial.c',
    dependencies: [channel_dep, data_dep, models_dep, tokenizers_dep]),
  dependencies: [channel_dep, data_dep, models_dep, tokenizers_dep])
