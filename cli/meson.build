cli_dep = declare_dependency(
  link_with: static_library('cli',
    'api.c',
    'columns.c',
    'commands.c',
    'completion.c',
    'control.c',
    'export.c',
    'export_csv.c',
    'export_html.c',
    'follow.c',
    'format.c',
    'help.c',
    'init.c',
    'inline_spec.c',
    'invocation.c',
    'local_daemon.c',
    'logs.c',
    'lookup.c',
    'open.c',
    'programs.c',
    'run.c',
    'safe_text.c',
    'screen.c',
    'status.c',
    'submission.c',
    'suggest.c',
    'table.c',
    'trial_list.c',
    'view_overview.c',
    'view_ranking.c',
    'view_search.c',
    'view_trial.c',
    dependencies: http_client_dep),
  dependencies: http_client_dep)

# Debian's zsh looks in one folder under /usr, and in another under /usr/local.
zsh_folder = get_option('prefix') == '/usr' ? 'vendor-completions' : 'site-functions'
cli_printed_files = {
  'fthpo.1': {'words': ['help', '--man'], 'folder': get_option('mandir') / 'man1'},
  'fthpo.bash': {
    'words': ['completion', 'bash'],
    'folder': get_option('datadir') / 'bash-completion' / 'completions',
  },
  '_fthpo': {
    'words': ['completion', 'zsh'],
    'folder': get_option('datadir') / 'zsh' / zsh_folder,
  },
}
