sources = files('launches.cpp')
dependencies = [analysis_dep]
