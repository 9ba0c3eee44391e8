# Debian's libcsv has no pkg-config file.
libcsv = cc.find_library('csv', has_headers: 'csv.h')

# From a file's bytes to labelled examples.
corpus_sources = files(
  'class_names.c',
  'columns.c',
  'corpus.c',
  'delimited.c',
  'findings.c',
  'json_rows.c',
  'label_cells.c',
  'label_lists.c',
  'labels.c',
  'layout.c',
  'missing_labels.c',
  'records.c',
  'source.c',
  'source_text.c',
  'spellings.c',
  'split.c',
  'summary.c',
  'table.c')

data_dependencies = [common_dep, channel_dep, hub_dep, libcsv, metrics_dep, model_config_dep,
  tokenizers_dep, dependency('openmp', language: 'c')]

data_dep = declare_dependency(
  link_with: static_library('data', corpus_sources,
    'base_model.c',
    'dataset.c',
    'describe.c',
    'encode.c',
    'fit.c',
    'predictions.c',
    'prepare.c',
    'sections.c',
    'store.c',
    'variants.c',
    dependencies: data_dependencies),
  dependencies: data_dependencies)
