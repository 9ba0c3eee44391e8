foreach name : ['access', 'crashes', 'external', 'failures', 'formats', 'placement', 'searches']
  test_programs += {'daemon-' + name: {
    'sources': files(name + '_test.c', 'trials.c'), 'dependencies': service_dep}}
endforeach

test_programs += {'daemon-slurm': {
  'sources': files('slurm_test.c', 'trials.c'), 'dependencies': service_dep, 'suite': 'cluster'}}

test_programs += {'daemon-need': {
  'sources': files('need_test.c'), 'dependencies': scheduler_core_dep}}

test_programs += {'daemon-simulation': {
  'sources': files('simulation/checkers.c', 'simulation/runners.c', 'simulation/schedule.c',
    'simulation/simulation_test.c'),
  'dependencies': scheduler_core_dep}}

test_programs += {'daemon-description': {
  'sources': files('description_test.c', 'trials.c'), 'dependencies': service_dep, 'suite': 'python'}}
