# systemd looks in share/ under /usr/local and ~/.local, but packages use /usr/lib.
unit_parent = get_option('prefix') == '/usr' ? 'lib' : get_option('datadir')
configure_file(input: 'fthpo.service.in', output: 'fthpo.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: unit_parent / 'systemd' / 'user')

# Laid out as in the source, so that the manual's links hold.
doc_dir = get_option('datadir') / 'doc' / 'fthpo'
install_data('../LICENSE', '../README.md', install_dir: doc_dir)
foreach folder : ['docs', 'examples']
  install_subdir('..' / folder, install_dir: doc_dir / folder, strip_directory: true)
endforeach
