analysis_include = include_directories('include')
analysis_lib = static_library('analysis',
  'activity.cpp', 'growing_array.cpp', 'intervals.cpp', 'launch_calls.cpp', 'spans.cpp',
  include_directories: analysis_include,
  dependencies: sdk_dep,
  pic: true,
  gnu_symbol_visibility: 'inlineshidden')
analysis_dep = declare_dependency(link_with: analysis_lib, include_directories: analysis_include)
