test('chrome-trace', executable('chrome-trace-tests', 'parser_test.cpp',
  dependencies: [unit_dep, chrome_trace_dep]))
