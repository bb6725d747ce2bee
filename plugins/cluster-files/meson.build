sources = files('cluster_files.cpp', 'hccl.cpp')
dependencies = [mindspore_dep, simdjson_dep]
