test('framework', executable('framework-tests', 'page_test.cpp', 'readers_test.cpp',
  'tables_test.cpp',
  dependencies: [unit_dep, framework_dep]))
