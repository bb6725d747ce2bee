# Each folder is a project of its own. They are built here too, so that tests and linters see them.
foreach name, source : {'cpp-reader': 'reader.cpp', 'c-reader': 'reader.c', 'tiny-kernels': 'plugin.cpp'}
  shared_library(name, name / source,
    name_prefix: '',
    dependencies: plugin_dep,
    gnu_symbol_visibility: 'inlineshidden')
endforeach
