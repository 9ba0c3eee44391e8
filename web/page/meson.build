page_files = custom_target('page_files',
  input: files(
    'index.html',
  ),
  output: 'page_files.inc',
  command: [find_program('embed'), '@INPUT@'],
  capture: true)

page_dep = declare_dependency(
  link_with: static_library('page', 'page.c', page_files, include_directories: root_include),
  include_directories: root_include)
