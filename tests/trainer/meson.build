trainer_fixture = files('fixture.c')

test_programs += {
  'trainer-models': {
    'sources': [trainer_fixture, files('models_test.c')],
    'dependencies': models_dep},
  'trainer-parity': {
    'sources': [trainer_fixture, files('parity_test.c')],
    'dependencies': training_dep,
    'args': ['-DREFERENCES_DIR="@0@"'.format(meson.current_source_dir() / '../reference/models')]},
  'trainer': {
    'sources': [trainer_fixture, files('train_test.c')],
    'dependencies': training_dep},
  'trainer-saved-models': {
    'sources': [trainer_fixture, files('saved_model_test.c')],
    'suite': 'python'},
}
