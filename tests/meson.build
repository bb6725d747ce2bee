if get_option('tests')
  subdir('unit')
endif
if get_option('benchmarks')
  subdir('bench')
endif
