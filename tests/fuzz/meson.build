# Only scripts/fuzz builds these, since they need clang. name -> [dependencies, more sources]
fuzzers = {
  'data_file': [data_dep, []],
  'data_labels': [data_dep, []],
  'tokenizer_files': [tokenizers_dep, 'round_trip.c'],
  'tokenizer_text': [tokenizers_dep, 'round_trip.c'],
  'weights': [weights_dep, []],
}

fixtures_dir = meson.project_source_root() / 'tests/tokenizers/fixtures/tokenizers'
foreach name, needs : fuzzers
  executable(name, name + '_fuzz.c', needs[1],
    c_args: '-DFIXTURES_DIR="@0@"'.format(fixtures_dir),
    link_args: '-fsanitize=fuzzer',
    dependencies: needs[0],
    build_by_default: false)
endforeach
