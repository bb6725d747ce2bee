test('framework', executable('framework-tests', 'readers_test.cpp', 'tables_test.cpp',
  dependencies: [unit_dep, framework_dep]))
