# A program that links this defines open_back_end; see cases.h.
kernel_cases_dep = declare_dependency(
  link_with: static_library('kernel_cases',
    'activation_cases.c',
    'adamw_cases.c',
    'attention_cases.c',
    'attention_reference.c',
    'cases.c',
    'embed_cases.c',
    'loss_cases.c',
    'memory_cases.c',
    'move_cases.c',
    'norm_cases.c',
    'product_cases.c',
    'rig.c',
    'top_k_cases.c',
    dependencies: [check, common_dep, libm]))

test_programs += {
  'kernels': {'sources': files('kernels_test.c'), 'dependencies': [kernel_cases_dep, kernels_dep]},
}
