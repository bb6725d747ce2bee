# It is in a folder of its own, so only tests that name that folder load it.
shared_library('given-tables', 'given_tables.cpp',
  name_prefix: '',
  dependencies: plugin_dep,
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: plugin_install_dir / 'testing')
