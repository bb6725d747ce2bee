cmake_minimum_required(VERSION 3.18)
project(tiny-kernels CXX)

find_package(msprof-host 0.1 REQUIRED)
msprof_add_plugin(tiny-kernels plugin.cpp)

enable_testing()
msprof_add_plugin_test(tiny-kernels test.cpp)
