cann_export_dep = declare_dependency(
  include_directories: '.',
  link_with: static_library('cann-export',
    'collectives.cpp', 'database.cpp', 'database_rows.cpp', 'database_tasks.cpp', 'devices.cpp',
    'discovery.cpp', 'export.cpp', 'file_names.cpp', 'host_events.cpp', 'json_walk.cpp',
    'metadata.cpp', 'tasks.cpp', 'timeline.cpp', 'timeline_events.cpp',
    dependencies: [sdk_dep, chrome_trace_dep, json_dep, dependency('sqlite3')],
    pic: true,
    gnu_symbol_visibility: 'inlineshidden'))
