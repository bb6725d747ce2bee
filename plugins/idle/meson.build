sources = files('idle.cpp', 'longest_gaps.cpp')
dependencies = [analysis_dep]
