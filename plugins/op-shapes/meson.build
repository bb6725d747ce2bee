sources = files('ascend_tensors.cpp', 'op_shapes.cpp')
dependencies = [mindspore_dep, json_dep]
