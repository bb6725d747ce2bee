# Plugins that exist to test the host. Each way of misbehaving is its own file, named after it.
faults = ['none', 'exception', 'segfault', 'stack-overflow', 'abort', 'exit', 'sigkill', 'hang',
          'thread-crash', 'load-crash', 'load-hang', 'discover-crash', 'discover-hang', 'print',
          'consume-crash', 'job-crash', 'undeclared-table', 'undeclared-column', 'wrong-type',
          'bad-text', 'bad-kind', 'escape', 'null-pointer']

foreach fault : faults
  shared_library('fault-' + fault, 'faulty.c', name_prefix: '',
    c_args: '-DFAULT="@0@"'.format(fault), dependencies: [plugin_dep, dependency('threads')])
endforeach

# shared_module leaves undefined symbols for the loader to find.
shared_module('fault-missing-symbol', 'faulty.c', name_prefix: '',
  c_args: ['-DFAULT="missing-symbol"', '-DMISSING_SYMBOL'], dependencies: sdk_dep)
shared_library('fault-no-entry', 'faulty.c', name_prefix: '',
  c_args: ['-DFAULT="no-entry"', '-Dmsprof_plugin_entry=another_name'], dependencies: sdk_dep)

foreach name, flags : {
  'dependant': ['-DNEEDS="faults"', '-DPROVIDES="echoes"'],
  'second-hand': ['-DNEEDS="echoes"', '-DPROVIDES="more_echoes"'],
  'circular': ['-DNEEDS="more_echoes"', '-DPROVIDES="faults"'],
  'newer-minor': ['-DNEEDS="steps"', '-DPROVIDES="echoes"', '-DMINOR=99'],
  'other-major': ['-DNEEDS="steps"', '-DPROVIDES="echoes"', '-DMAJOR=2'],
}
  shared_library(name, 'echo.c', name_prefix: '', c_args: flags, dependencies: plugin_dep)
endforeach

# Built against the header as it was first released, which must never be edited.
shared_library('first-abi', 'first_abi.c', name_prefix: '', include_directories: 'abi-1.0')

shared_library('sheet', 'sheet.cpp', name_prefix: '', dependencies: plugin_dep)

foreach flaw : ['none', 'symbols', 'default', 'column', 'idle', 'help', 'option', 'threads',
                'batches', 'empty', 'cut']
  shared_library('careless-' + flaw, 'careless.c', name_prefix: '',
    c_args: '-DFLAW="@0@"'.format(flaw), dependencies: flaw == 'symbols' ? sdk_dep : plugin_dep)
endforeach
