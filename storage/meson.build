sqlite = dependency('sqlite3', version: '>=3.35')

storage_dep = declare_dependency(
  link_with: static_library('storage',
    'columns.c',
    'layout.c',
    'records.c',
    'schema.c',
    'store.c',
    'stored.c',
    'views.c',
    'writes.c',
    dependencies: [common_dep, search_dep, sqlite]),
  dependencies: [common_dep, search_dep, sqlite])
