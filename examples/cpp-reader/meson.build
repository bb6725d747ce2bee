project('cpp-reader', 'cpp',
  default_options: ['cpp_std=c++20', 'buildtype=debugoptimized', 'warning_level=2'])

sdk = dependency('msprof-host')
# pkg-config escapes the blanks in a path.
host = find_program(sdk.get_variable('program').replace('\\ ', ' '))
testing_folder = sdk.get_variable('testing_folder').replace('\\ ', ' ')
sample = meson.current_source_dir() / 'sample'

# With its own copy of the C++ library, the plugin loads whatever compiler built the host.
plugin = shared_library('cpp-reader', 'reader.cpp',
  name_prefix: '',
  dependencies: sdk,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: meson.get_compiler('cpp').get_supported_link_arguments('-static-libstdc++'))

unit = executable('cpp-reader-test', 'test.cpp',
  dependencies: sdk.partial_dependency(compile_args: true),
  build_by_default: false)
test('unit', unit, args: [host.full_path(), testing_folder, plugin])
test('check', host, args: ['plugins', 'check', plugin, '--input', sample])
