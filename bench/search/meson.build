executable('search-quality', 'functions.c', 'main.c', 'problem.c', 'replay.c', 'synthetic.c',
  'tables.c', dependencies: search_dep, build_by_default: false)
executable('search-suggest', 'suggest.c', dependencies: search_dep, build_by_default: false)
