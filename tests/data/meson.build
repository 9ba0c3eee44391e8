test_programs += {'data': {
  'sources': files(
    'file_test.c',
    'fixture.c',
    'label_test.c',
    'metrics_test.c',
    'prepare_test.c',
    'public_set_test.c',
    'settings_test.c',
    'split_test.c'),
  'dependencies': data_dep}}
