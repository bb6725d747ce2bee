if get_option('tests')
  subdir('unit')
  subdir('plugins')
endif
if get_option('benchmarks')
  subdir('bench')
endif
