sources = files('host_info.cpp')
dependencies = [mindspore_dep]
