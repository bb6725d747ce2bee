sources = files('busy_time.cpp', 'communication.cpp')
dependencies = [analysis_dep]
