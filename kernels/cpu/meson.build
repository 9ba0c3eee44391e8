cpu_libraries = [cc.find_library('dnnl', has_headers: ['dnnl.h']), dependency('openmp'), libm]

# The operations are compiled once for each instruction set, and one is picked at run time.
instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma',
      '-mprefer-vector-width=512'],
  }
endif

cpu_operations = []
foreach name, flags : instruction_sets
  cpu_operations += static_library('cpu_' + name,
    'activation.c',
    'adamw.c',
    'attention.c',
    'head.c',
    'install.c',
    'loss.c',
    'moves.c',
    'norm.c',
    'product.c',
    'relative.c',
    'sparse_product.c',
    'thin_product.c',
    'tiles.c',
    'top_k.c',
    # These let loops vectorise and, unlike -ffast-math, keep NaN and the order of sums.
    c_args: ['-DCPU_ISA=' + name, '-fno-math-errno', '-fno-trapping-math', '-ffp-contract=fast',
      flags],
    include_directories: root_include,
    dependencies: cpu_libraries)
endforeach

cpu_kernels_dep = declare_dependency(
  sources: files('bf16_products.c', 'cpu.c', 'free_memory.c', 'workers.c'),
  link_with: cpu_operations,
  dependencies: cpu_libraries)
