subdir('finetune')
subdir('python')

runner_dep = declare_dependency(
  link_with: static_library('runner',
    'attempt.c',
    'channel.c',
    'child.c',
    'comparison.c',
    'daemon_link.c',
    'dialogue.c',
    'environment.c',
    'failure.c',
    'fork_server.c',
    'job.c',
    'log.c',
    'model_folder.c',
    'outbox.c',
    'output.c',
    'output_tail.c',
    'report_line.c',
    'report_scanner.c',
    'rerun.c',
    'spool.c',
    'supervisor.c',
    'traceback.c',
    'tree.c',
    dependencies: http_client_dep),
  dependencies: http_client_dep)
