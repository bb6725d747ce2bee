sources = files('groups.cpp', 'plugin.cpp', 'run_info.cpp', 'spans.cpp', 'summaries.cpp')
dependencies = [cann_export_dep]
