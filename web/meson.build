subdir('page')

libuv = dependency('libuv')
microhttpd = dependency('libmicrohttpd', include_type: 'system')
gnutls = dependency('gnutls', include_type: 'system')

web_dep = declare_dependency(
  link_with: static_library('web',
    'api.c',
    'calls.c',
    'http.c',
    'listener.c',
    'reads.c',
    'tls.c',
    'tokens.c',
    'watchers.c',
    dependencies: [storage_dep, page_dep, libuv, microhttpd, gnutls]),
  dependencies: [storage_dep, page_dep, libuv, microhttpd, gnutls])
