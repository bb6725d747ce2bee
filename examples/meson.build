# Each folder is a project of its own. They are built here too, so that tests and linters see them.
foreach name, source : {'cpp-reader': 'reader.cpp', 'c-reader': 'reader.c', 'tiny-kernels': 'plugin.cpp'}
  shared_library(name, name / source,
    name_prefix: '',
    dependencies: plugin_dep,
    gnu_symbol_visibility: 'inlineshidden')
endforeach

# Their tests run in the packaging tests, against an installation.
foreach name : ['cpp-reader', 'tiny-kernels']
  static_library(name + '-test', name / 'test.cpp', dependencies: sdk_dep, build_by_default: false)
endforeach
