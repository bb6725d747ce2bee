project('c-reader', 'c',
  default_options: ['c_std=c11', 'cpp_std=c++20', 'buildtype=debugoptimized', 'warning_level=2'])

sdk = dependency('msprof-host')
# pkg-config escapes the blanks in a path.
host = find_program(sdk.get_variable('program').replace('\\ ', ' '))
testing_folder = sdk.get_variable('testing_folder').replace('\\ ', ' ')
sample = meson.current_source_dir() / 'sample'

plugin = shared_library('c-reader', 'reader.c',
  name_prefix: '',
  dependencies: sdk,
  gnu_symbol_visibility: 'hidden')

test('check', host, args: ['plugins', 'check', plugin, '--input', sample])

# Only the unit test needs a C++ compiler.
if add_languages('cpp', native: false, required: false)
  unit = executable('c-reader-test', 'test.cpp',
    dependencies: sdk.partial_dependency(compile_args: true),
    build_by_default: false)
  test('unit', unit, args: [host.full_path(), testing_folder, plugin])
endif
