sources = files('kineto.cpp', 'header.cpp', 'discovery.cpp', 'devices.cpp', 'decoder.cpp',
                'names.cpp', 'collectives.cpp', 'host_work.cpp', 'device_work.cpp')
dependencies = [chrome_trace_dep]
