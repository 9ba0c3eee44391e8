tokenizers_dep = declare_dependency(
  link_with: static_library('tokenizers', 'template.c', dependencies: common_dep),
  dependencies: common_dep)
