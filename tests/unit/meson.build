doctest_dep = dependency('doctest', include_type: 'system')
doctest_main = static_library('doctest-main', 'main.cpp', dependencies: doctest_dep)
unit_dep = declare_dependency(link_with: doctest_main, dependencies: [doctest_dep, sdk_dep])

# Each folder adds one test program with test().
foreach folder : ['sdk', 'framework', 'mindspore', 'chrome-trace', 'analysis', 'stragglers']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
