sources = files('busy_time.cpp', 'communication.cpp', 'summary.cpp')
dependencies = [analysis_dep]
