if not add_languages('cpp', native: false, required: false)
  warning('There is no C++ compiler, so the CUDA code is not tested.')
  subdir_done()
endif

stand_in_sources = files('stand_in/cublas.cpp', 'stand_in/fiber.cpp', 'stand_in/machine.cpp',
  'stand_in/memory.cpp', 'stand_in/threads.cpp', 'stand_in/warp.cpp')
foreach name : cuda_sources
  stand_in_sources += configure_file(input: 'on_host.cpp.in', output: name + '_on_host.cpp',
    configuration: {'NAME': name})
endforeach

# A misaligned vector access faults, as it does on a GPU.
stand_in_args = ['-fno-strict-aliasing', '-Wno-unknown-pragmas', '-Wno-missing-field-initializers']
if not get_option('b_sanitize').contains('undefined')
  stand_in_args += ['-fsanitize=alignment', '-fsanitize-undefined-trap-on-error']
endif
stand_in_include = [root_include, include_directories('stand_in')]
stand_in = static_library('cuda_stand_in', stand_in_sources,
  include_directories: stand_in_include,
  cpp_args: stand_in_args + ['-g1'],
  pic: true)
stand_in_dep = declare_dependency(link_with: stand_in, include_directories: stand_in_include)

shared_module('cuda-stand-in', link_whole: stand_in, name_prefix: '')

test_programs += {
  'cuda-stand-in': {
    'sources': files('stand_in_test.cpp'), 'dependencies': stand_in_dep, 'args': stand_in_args},
  'cuda-device': {
    'sources': files('device_test.cpp'), 'dependencies': stand_in_dep, 'args': stand_in_args},
  'cuda-cases': {
    'sources': files('cases_test.cpp'),
    'dependencies': [kernel_cases_dep, stand_in_dep],
    'args': stand_in_args},
  'cuda-bench': {'sources': files('bench_test.c'), 'suite': 'python'},
  'cuda-trainer': {'sources': files('../trainer/fixture.c', 'trainer_test.c'), 'dependencies': libm},
}
