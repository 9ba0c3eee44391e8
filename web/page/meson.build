page_files = custom_target('page_files',
  input: files(
    'app.js',
    'charts.js',
    'dom.js',
    'format.js',
    'icon.svg',
    'index.html',
    'parts.js',
    'plot.js',
    'ranking.js',
    'route.js',
    'scales.js',
    'search_view.js',
    'sidebar.js',
    'source.js',
    'style.css',
    'trial_view.js',
    'welcome.js',
  ),
  output: 'page_files.inc',
  command: [find_program('embed'), '@INPUT@'],
  capture: true)

page_dep = declare_dependency(
  link_with: static_library('page', 'page.c', page_files, include_directories: root_include),
  include_directories: root_include)
