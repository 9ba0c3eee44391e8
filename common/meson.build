glib = dependency('glib-2.0', version: '>=2.68', include_type: 'system')
cjson = dependency('libcjson', include_type: 'system')
curl = dependency('libcurl', include_type: 'system')

# Relative where it can be, so that an installed tree can be moved.
libexec_from_bin = (get_option('bindir').contains('/') ? get_option('prefix') : '..') / libexec_dir

common_dep = declare_dependency(
  link_with: static_library('common',
    'error.c',
    'files.c',
    'finetune_settings.c',
    'json.c',
    'paths.c',
    'text.c',
    'threads.c',
    c_args: '-DLIBEXEC_FROM_BIN="@0@"'.format(libexec_from_bin),
    include_directories: root_include, dependencies: [glib, cjson, libm]),
  include_directories: root_include, dependencies: [glib, cjson, libm])

# Apart from the rest, because loading libcurl costs a process several milliseconds.
http_client_dep = declare_dependency(
  link_with: static_library('http_client', 'http_client.c', dependencies: [common_dep, curl]),
  dependencies: [common_dep, curl])
