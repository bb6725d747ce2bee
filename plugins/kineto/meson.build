sources = files('kineto.cpp', 'header.cpp', 'discovery.cpp', 'decoder.cpp', 'names.cpp',
                'collectives.cpp', 'work.cpp')
dependencies = [chrome_trace_dep]
