project('msprof-host', ['c', 'cpp'],
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'c_std=c11', 'optimization=2',
                    'debug=false', 'warning_level=2',
                    # Headers dominate compile time, so a target's files are compiled in groups.
                    'unity=on', 'unity_size=12'])

cpp = meson.get_compiler('cpp')
fs = import('fs')
add_project_arguments('-Wshadow', '-Wno-missing-field-initializers', language: ['c', 'cpp'])
if get_option('fuzzers')
  # Tracing every comparison takes half of a run, and the seeds already hold the magic numbers.
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all',
                        '-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth',
                        '-D_GLIBCXX_ASSERTIONS', '-gline-tables-only',
                        '-Wno-deprecated-declarations', # libstdc++ 12's own, in stable_sort
                        language: ['c', 'cpp'])
endif

# Used by both the host and plugins.
json_dep = dependency('boost', version: '>=1.81', modules: ['json'], include_type: 'system')
simdjson_dep = dependency('simdjson', include_type: 'system')

subdir('sdk')
subdir('framework')
subdir('plugins')
if get_option('examples')
  subdir('examples')
endif
subdir('tests')
