sources = files('breakdown.cpp')
dependencies = [analysis_dep]
