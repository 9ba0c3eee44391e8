test_programs += {
  'page': {
    'sources': files('browser.c', 'page_test.c'),
    'dependencies': cli_searches_dep,
    'suite': 'browser',
  },
}
