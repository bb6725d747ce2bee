sources = files('slow_links.cpp')
dependencies = [analysis_dep]
