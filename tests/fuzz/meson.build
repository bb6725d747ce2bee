# Without `fuzzers` the sources are only compiled, so that they keep up with the host.
fuzz_support = static_library('fuzz-support', 'mutator.cpp', 'samples.cpp', dependencies: framework_dep)
foreach name : ['csv', 'stream', 'results', 'plugins']
  build_target(name + '-fuzzer', name + '_fuzzer.cpp',
    target_type: get_option('fuzzers') ? 'executable' : 'static_library',
    link_args: '-fsanitize=fuzzer',
    link_whole: fuzz_support,
    dependencies: framework_dep)
endforeach
