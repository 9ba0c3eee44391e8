executable('floor', 'floor.c', dependencies: [kernels_dep, dependency('glib-2.0', include_type: 'system')])
subdir('search')
