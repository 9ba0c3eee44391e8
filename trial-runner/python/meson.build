# The hook, which the runner looks for in a folder named python beside itself.
run_command('ln', '-sfnr', meson.current_source_dir(), meson.project_build_root() / 'python',
  check: true)
install_data('sitecustomize.py', install_dir: libexec_dir / 'python')
install_subdir('fthpo_hook', install_dir: libexec_dir / 'python', exclude_directories: '__pycache__')
