chrome_trace_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library('chrome-trace', 'parser.cpp', 'repair.cpp',
    dependencies: [sdk_dep, simdjson_dep],
    pic: true,
    gnu_symbol_visibility: 'inlineshidden'))
