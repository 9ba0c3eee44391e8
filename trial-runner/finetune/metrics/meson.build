metrics_dep = declare_dependency(
  link_with: static_library('metrics', 'bleu.c', 'metrics.c', 'ranks.c', 'rouge.c',
    dependencies: common_dep),
  dependencies: common_dep)
