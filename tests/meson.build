if get_option('tests')
  subdir('unit')
  subdir('plugins')
endif
if get_option('benchmarks')
  subdir('bench')
endif
if get_option('tests') or get_option('fuzzers')
  subdir('fuzz')
endif
