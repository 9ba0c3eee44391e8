model_config_dep = declare_dependency(
  link_with: static_library('model_config', 'config.c', dependencies: common_dep),
  dependencies: common_dep)
