# What `prepare` needs to check a model, without the kernels.
model_config_dep = declare_dependency(
  link_with: static_library('model_config', 'checkpoint_fit.c', 'config.c', 'layout.c',
    dependencies: [common_dep, weights_dep]),
  dependencies: [common_dep, weights_dep])

models_dep = declare_dependency(
  link_with: static_library('models',
    'batch.c',
    'beams.c',
    'device.c',
    'generation.c',
    'heads.c',
    'model.c',
    'parameters.c',
    'pass.c',
    'relative.c',
    'stack_backward.c',
    'stack_forward.c',
    dependencies: [model_config_dep, kernels_dep]),
  dependencies: [model_config_dep, kernels_dep])
