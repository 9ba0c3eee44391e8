executable('model-probe', 'probe.c', dependencies: [tokenizers_dep, weights_dep, hub_dep])
