# Each folder's meson.build sets `sources`, and `dependencies` if it needs more than the SDK.
# Nothing here is given the host's include path, so built-in plugins see what a third party sees.
libraries = ['mindspore', 'chrome-trace', 'cann-export', 'analysis']

known_plugins = [
  'ascend-hwts', 'aicpu-minddata', 'aicpu-ops', 'op-shapes', 'step-trace', 'run-info',
  'gpu-op-type', 'gpu-op-info', 'gpu-cuda-activity', 'gpu-events', 'gpu-minddata', 'cpu-ops',
  'dynamic-shapes', 'host-info', 'input-pipeline', 'memory-plan', 'cluster-files',
  'kineto',
  'cann', 'cann-counters', 'cann-communication', 'cann-host', 'cann-memory',
  'breakdown', 'idle', 'launches', 'memory', 'advice',
  'communication', 'stragglers', 'slow-links',
]

# Header-only, so that a worker has one library fewer to load.
fmt_headers_dep = declare_dependency(
  dependencies: dependency('fmt', include_type: 'system').partial_dependency(includes: true),
  compile_args: '-DFMT_HEADER_ONLY')

foreach name : libraries
  if fs.exists('lib' / name / 'meson.build')
    subdir('lib' / name)
  endif
endforeach

plugin_targets = []
foreach name : 'all' in get_option('plugins') ? known_plugins : get_option('plugins')
  assert(name in known_plugins, 'no plugin "' + name + '"; there are: ' + ', '.join(known_plugins))
  if not fs.exists(name / 'meson.build')
    continue
  endif
  dependencies = []
  subdir(name)
  plugin_targets += shared_library(name, sources,
    name_prefix: '',
    dependencies: [plugin_dep, dependencies],
    gnu_symbol_visibility: 'inlineshidden',
    install: true,
    install_dir: plugin_install_dir)
endforeach
