cuda_sources = [
  'activation', 'adamw', 'attention', 'column_sums', 'device', 'embed', 'flash_backward',
  'flash_forward', 'loss', 'memory', 'module', 'norm', 'product', 'relative_bias',
  'relative_positions', 'rows', 'top_k',
]

# nvcc is run as a plain program: meson's own CUDA support looks for it only on the PATH.
cuda_found = false
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if not nvcc.found() or not add_languages('cpp', native: false, required: get_option('cuda'))
  subdir_done()
endif

# sm_80's code also runs on sm_86 and sm_89, and cards after sm_90 compile its PTX.
nvcc_flags = ['-std=c++17', '-O3', '-I' + meson.project_source_root(),
  '-gencode', 'arch=compute_75,code=sm_75',
  '-gencode', 'arch=compute_80,code=[sm_80,sm_90,compute_80]',
  '-Xptxas', '--warn-on-spills,--warn-on-local-memory-usage',
  '-Xcompiler', '-fPIC,-fvisibility=hidden']

probe = run_command(nvcc, nvcc_flags, '-E', '-x', 'cu', '/dev/null', '-o', '/dev/null', '--verbose',
  check: false)
toolkit = probe.stderr().split('#$ TOP=').get(1, '/usr').split('\n')[0]
cuda_library_dirs = [toolkit / 'lib64', toolkit / 'lib']
cxx = meson.get_compiler('cpp')
cublas = cxx.find_library('cublas', dirs: cuda_library_dirs, required: false)
cudart = cxx.find_library('cudart_static', dirs: cuda_library_dirs, required: false)

if probe.returncode() != 0 or not cublas.found() or not cudart.found()
  problem = ('@0@ can\'t build the CUDA back end. It needs CUDA Toolkit 12 or later with cuBLAS, '
    + 'and a g++ that the toolkit supports. nvcc ended with: @1@').format(nvcc.full_path(),
    probe.stderr().strip().split('\n')[-1])
  assert(not get_option('cuda').enabled(), problem)
  warning(problem)
  subdir_done()
endif

cuda_found = true
cuda_objects = []
foreach name : cuda_sources
  cuda_objects += custom_target(name + '.cu',
    input: name + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, nvcc_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
cuda_dependencies = [cublas, cudart, dependency('threads'), cc.find_library('dl', required: false),
  cc.find_library('rt', required: false)]
