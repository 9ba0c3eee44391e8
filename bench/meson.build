executable('floor', 'floor.c', dependencies: [kernels_dep, dependency('glib-2.0', include_type: 'system')])
subdir('search')
executable('service-client', 'service/client.c', dependencies: http_client_dep, build_by_default: false)
