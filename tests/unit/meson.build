# Debian's doctest has no pkg-config file.
cpp.has_header('doctest/doctest.h', required: true)
doctest_main = static_library('doctest-main', 'main.cpp')
unit_dep = declare_dependency(link_with: doctest_main, dependencies: sdk_dep)

# Each folder adds one test program with test().
foreach folder : ['sdk', 'framework', 'mindspore', 'chrome-trace', 'analysis', 'stragglers']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
