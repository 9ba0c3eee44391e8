# Debian's libcsv has no pkg-config file.
libcsv = cc.find_library('csv', has_headers: 'csv.h')

data_dependencies = [common_dep, channel_dep, hub_dep, libcsv, metrics_dep, model_config_dep,
  tokenizers_dep, dependency('openmp', language: 'c')]

data_dep = declare_dependency(
  link_with: static_library('data',
    'base_model.c',
    'class_names.c',
    'columns.c',
    'corpus.c',
    'dataset.c',
    'delimited.c',
    'describe.c',
    'encode.c',
    'findings.c',
    'fit.c',
    'json_rows.c',
    'label_cells.c',
    'label_lists.c',
    'labels.c',
    'layout.c',
    'missing_labels.c',
    'predictions.c',
    'prepare.c',
    'records.c',
    'sections.c',
    'source.c',
    'source_text.c',
    'spellings.c',
    'split.c',
    'store.c',
    'summary.c',
    'table.c',
    'trimming.c',
    'variants.c',
    dependencies: data_dependencies),
  dependencies: data_dependencies)
