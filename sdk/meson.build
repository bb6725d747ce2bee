sdk_dep = declare_dependency(include_directories: include_directories('include'))

# Undefined symbols are link errors, so a plugin cannot reach into the host.
plugin_dep = declare_dependency(
  dependencies: sdk_dep,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map')

plugin_install_dir = get_option('libdir') / 'msprof-host'
data_install_dir = get_option('datadir') / 'msprof-host'

install_subdir('include/msprof', install_dir: get_option('includedir'))
install_data('plugin.map', install_dir: data_install_dir)
subdir('testing')

# Each file finds the prefix from its own folder, so an installation can be moved.
foreach file : [
  ['msprof-host.pc', 'pkgconfig', '${prefix}', '${pcfiledir}'],
  ['msprof-host-config.cmake', 'cmake/msprof-host', '${_msprof_prefix}', '${CMAKE_CURRENT_LIST_DIR}'],
]
  folder = get_option('datadir') / file[1]
  prefix = file[3]
  foreach level : folder.split('/')
    prefix += '/..'
  endforeach
  configure_file(input: file[0] + '.in', output: file[0], install_dir: folder, configuration: {
    'version': meson.project_version(),
    'prefix': prefix,
    'include_folder': file[2] / get_option('includedir'),
    'version_script': file[2] / data_install_dir / 'plugin.map',
    'program': file[2] / get_option('bindir') / 'msprof-host',
    'plugin_folder': file[2] / plugin_install_dir,
    'testing_folder': file[2] / plugin_install_dir / 'testing',
  })
endforeach

configure_file(input: 'msprof-host-config-version.cmake.in', output: '@BASENAME@',
  configuration: {'version': meson.project_version()},
  install_dir: get_option('datadir') / 'cmake/msprof-host')

# With this folder on its path, pkg-config prefers this file, which describes the build tree.
configure_file(input: 'msprof-host.pc.in', output: 'msprof-host-uninstalled.pc', configuration: {
  'version': meson.project_version(),
  'prefix': '${pcfiledir}/..',
  'include_folder': (meson.current_source_dir() / 'include').replace(' ', '\\ '),
  'version_script': (meson.current_source_dir() / 'plugin.map').replace(' ', '\\ '),
  'program': '${prefix}/framework/msprof-host',
  'plugin_folder': '${prefix}/plugins',
  'testing_folder': '${pcfiledir}/testing',
})
