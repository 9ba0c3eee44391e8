cli_searches_dep = declare_dependency(
  link_with: static_library('cli_searches', 'searches.c', dependencies: support_dep),
  dependencies: service_dep)

foreach name : ['commands', 'connection', 'export', 'init', 'terminal', 'usage']
  test_programs += {
    'cli-' + name: {
      'sources': files(name + '_test.c'),
      'dependencies': [cli_searches_dep, cc.find_library('util')],
    },
  }
endforeach
test_programs += {'cli-safe-text': {'sources': files('safe_text_test.c'), 'dependencies': cli_dep}}
