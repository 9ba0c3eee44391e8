mock_daemon_dep = declare_dependency(
  link_with: static_library('mock_daemon', 'mock_daemon.c',
    dependencies: [support_dep, dependency('libmicrohttpd', include_type: 'system')]))

test_programs += {'runner': {
  'sources': files('delivery_test.c', 'failure_test.c', 'process_test.c', 'report_test.c',
    'rerun_test.c', 'suites.c'),
  'dependencies': [mock_daemon_dep, runner_dep]}}
