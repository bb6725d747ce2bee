sources = files('matrix.cpp', 'operations.cpp', 'plugin.cpp')
dependencies = [cann_export_dep]
