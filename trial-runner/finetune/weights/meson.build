weights_needs = [model_files_dep, dependency('libzip', include_type: 'system')]

weights_dep = declare_dependency(
  link_with: static_library('weights',
    'pickle.c',
    'safetensors_reader.c',
    'safetensors_writer.c',
    'stored_tensor.c',
    'torch_reader.c',
    'weights.c',
    'zip_members.c',
    c_args: '-ftree-vectorize', dependencies: weights_needs),
  dependencies: weights_needs)
