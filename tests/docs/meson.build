test_programs += {
  'docs': {'sources': files('docs_test.c', 'markdown.c'), 'dependencies': cli_dep},
}
