search_test_dep = declare_dependency(
  link_with: static_library('search_fixtures', 'fixtures.c', '../../bench/search/replay.c',
    dependencies: [check, search_dep]),
  dependencies: search_dep)

foreach name : ['spec', 'sweep', 'command', 'study', 'sampling', 'stopping']
  test_programs += {
    'search-' + name: {'sources': files(name + '_test.c'), 'dependencies': search_test_dep}}
endforeach
