sources = files('advice.cpp', 'facts.cpp', 'idle_rules.cpp', 'kernel_rules.cpp', 'tally.cpp',
                'transfer_rules.cpp')
dependencies = [analysis_dep, fmt_headers_dep]
