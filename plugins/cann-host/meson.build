sources = files('plugin.cpp')
dependencies = [cann_export_dep]
