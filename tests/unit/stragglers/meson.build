test('stragglers', executable('stragglers-tests', 'stragglers_test.cpp',
  '../../../plugins/stragglers/alignment.cpp', '../../../plugins/stragglers/outliers.cpp',
  include_directories: '../../../plugins/stragglers',
  dependencies: unit_dep))
