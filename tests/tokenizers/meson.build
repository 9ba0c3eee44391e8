hub_support = files('hub_support.c', 'mock_hub.c')

test_programs += {
  'tokenizers': {'sources': files('tokenizer_test.c'), 'dependencies': tokenizers_dep},
  'weights': {'sources': files('weights_test.c'), 'dependencies': weights_dep},
  'hub': {'sources': files('hub_test.c') + hub_support, 'dependencies': hub_dep},
  'hub-python': {
    'sources': files('hub_python_test.c') + hub_support,
    'dependencies': hub_dep,
    'suite': 'python',
  },
}

executable('model-probe', 'probe.c', dependencies: [tokenizers_dep, hub_dep])
