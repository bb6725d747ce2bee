communication = '../../../plugins/communication'
test('analysis', executable('analysis-tests', 'intervals_test.cpp', communication / 'busy_time.cpp',
  include_directories: include_directories(communication),
  dependencies: [unit_dep, analysis_dep]))
