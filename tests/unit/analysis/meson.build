test('analysis', executable('analysis-tests', 'intervals_test.cpp',
  dependencies: [unit_dep, analysis_dep]))
