sources = files('cpu_ops.cpp')
dependencies = [mindspore_dep]
