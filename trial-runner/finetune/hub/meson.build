model_files_dep = declare_dependency(
  link_with: static_library('model_files', 'model_files.c', dependencies: common_dep),
  dependencies: common_dep)

hub_dep = declare_dependency(
  link_with: static_library('hub',
    'blob.c',
    'connection.c',
    'environment.c',
    'hub.c',
    'snapshot.c',
    dependencies: [model_files_dep, curl]),
  dependencies: [model_files_dep, curl])
