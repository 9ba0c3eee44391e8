subdir('page')

libuv = dependency('libuv')
microhttpd = dependency('libmicrohttpd', include_type: 'system')
gnutls = dependency('gnutls', include_type: 'system')

openapi = custom_target('openapi', input: 'openapi.json', output: 'openapi.inc',
  command: [find_program('page/embed'), '@INPUT@'], capture: true)

web_dep = declare_dependency(
  link_with: static_library('web',
    'api.c',
    'calls.c',
    'descriptions.c',
    'http.c',
    'listener.c',
    'prometheus.c',
    'reads.c',
    'tls.c',
    'tokens.c',
    'watchers.c',
    openapi,
    dependencies: [storage_dep, page_dep, libuv, microhttpd, gnutls]),
  dependencies: [storage_dep, page_dep, libuv, microhttpd, gnutls])
