mindspore_lib = static_library('mindspore',
  'aicpu.cpp', 'clock.cpp', 'files.cpp', 'framework.cpp', 'layout.cpp', 'records.cpp',
  'side_files.cpp',
  dependencies: sdk_dep,
  pic: true,
  gnu_symbol_visibility: 'inlineshidden')
mindspore_dep = declare_dependency(link_with: mindspore_lib, include_directories: '.')
