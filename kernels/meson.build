subdir('cpu')

kernels_dep = declare_dependency(
  include_directories: root_include,
  link_with: static_library('kernels', 'cuda_module.c',
    include_directories: root_include,
    dependencies: [cpu_kernels_dep, cc.find_library('dl', required: false)]))

subdir('cuda')
