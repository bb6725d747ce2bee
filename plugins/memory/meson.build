sources = files('memory.cpp')
dependencies = [analysis_dep]
