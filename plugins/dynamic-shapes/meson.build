sources = files('dynamic_shapes.cpp')
dependencies = [mindspore_dep, simdjson_dep]
