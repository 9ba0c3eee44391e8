test_programs += {
  'tokenizers': {'sources': files('tokenizer_test.c'), 'dependencies': tokenizers_dep},
  'weights': {'sources': files('weights_test.c'), 'dependencies': weights_dep},
  'hub': {'sources': files('hub_test.c', 'mock_hub.c'), 'dependencies': hub_dep},
}

executable('model-probe', 'probe.c', dependencies: [tokenizers_dep, weights_dep, hub_dep])
