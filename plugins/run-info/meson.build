sources = files('run_info.cpp')
dependencies = [mindspore_dep, json_dep]
