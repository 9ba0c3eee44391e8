subdir('channel')
subdir('hub')
subdir('weights')
subdir('tokenizers')
subdir('metrics')
subdir('models')
subdir('data')
subdir('training')

trainer_sources = files('crash.c', 'main.c')
trainer_deps = [training_dep, dependency('libdw', include_type: 'system')]
