sources = files('details.cpp', 'plugin.cpp')
dependencies = [cann_export_dep]
