check = dependency('check', required: get_option('tests'), include_type: 'system')
if not check.found()
  subdir_done()
endif

# Each folder adds its programs to this table: name -> {sources, dependencies, and optionally
# suite, timeout, args for the compiler}. The suite 'python' needs scripts/setup-python.
test_programs = {}

support_dep = declare_dependency(
  link_with: static_library('test_support',
    'support/main.c',
    'support/processes.c',
    'support/support.c',
    c_args: ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
      '-DBUILD_DIR="@0@"'.format(meson.project_build_root())],
    dependencies: [check, common_dep]),
  dependencies: [check, common_dep])

service_dep = declare_dependency(
  link_with: static_library('test_service', 'support/service.c',
    dependencies: [support_dep, http_client_dep]),
  dependencies: http_client_dep)

subdir('common')
subdir('kernels')
subdir('cuda')
subdir('search')
subdir('tokenizers')
subdir('fuzz')
subdir('data')
subdir('trainer')
subdir('runner')
subdir('daemon')
subdir('cli')
subdir('hook')
subdir('page')
subdir('docs')

foreach name, program : test_programs
  test(name,
    executable('test-' + name, program['sources'],
      c_args: program.get('args', []),
      cpp_args: program.get('args', []),
      dependencies: [support_dep, program.get('dependencies', [])]),
    suite: program.get('suite', 'c'),
    timeout: program.get('timeout', 300))
endforeach
