project('fthpo', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DFTHPO_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
  '-Wno-format-nonliteral', '-Wno-missing-field-initializers', language: 'c')

root_include = include_directories('.')
libexec_dir = get_option('libexecdir') / 'fthpo'
libm = cc.find_library('m')

subdir('common')
subdir('kernels')
subdir('search')
subdir('storage')
subdir('web')
subdir('scheduler')
subdir('trial-runner')
subdir('cli')

# Every program lands in the build folder's top level, where the others look for it.

# The command, and the man page and completions that it prints.
fthpo = executable('fthpo', 'cli/main.c', dependencies: cli_dep, install: true)
foreach name, made : cli_printed_files
  custom_target(name, output: name, command: [fthpo, made['words']], capture: true,
    install: true, install_dir: made['folder'])
endforeach

# The daemon.
daemon = executable('fthpo-daemon', daemon_sources, dependencies: scheduler_core_dep,
  install: true, install_dir: libexec_dir)
custom_target('spec_schema', output: 'spec.schema.json', capture: true,
  command: [daemon, '--print-spec-schema'], install: true, install_dir: get_option('datadir') / 'fthpo')

# The trial runner. Binding every symbol at the start spares each fork from doing it again.
executable('fthpo-runner', 'trial-runner/main.c', dependencies: runner_dep,
  link_args: '-Wl,-z,now', install: true, install_dir: libexec_dir)

# The built-in trainer.
executable('fthpo-trainer', trainer_sources, dependencies: trainer_deps,
  install: true, install_dir: libexec_dir)

# The CUDA back end.
if cuda_found
  shared_module('fthpo-cuda', cuda_objects,
    name_prefix: '',
    link_language: 'cpp',
    dependencies: cuda_dependencies,
    install_rpath: ':'.join(cuda_library_dirs),
    install: true,
    install_dir: libexec_dir)
endif

subdir('packaging')
subdir('tests')
subdir('bench')
