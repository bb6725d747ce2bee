sdk_dep = declare_dependency(include_directories: include_directories('include'))

# Undefined symbols are link errors, so a plugin cannot reach into the host.
plugin_dep = declare_dependency(
  dependencies: sdk_dep,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map')

plugin_install_dir = get_option('libdir') / 'msprof-host'
