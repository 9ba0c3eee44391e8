hook_tests_dep = declare_dependency(
  link_with: static_library('hook_tests', 'searches.c', dependencies: support_dep),
  dependencies: [mock_daemon_dep, service_dep])

# Several programs, so that they run side by side: each start of Python takes seconds.
foreach name : ['diagnosis', 'examples', 'pause', 'scripts']
  test_programs += {'hook-' + name: {'sources': files(name + '_test.c'),
    'dependencies': hook_tests_dep, 'suite': 'python', 'timeout': 900}}
endforeach
