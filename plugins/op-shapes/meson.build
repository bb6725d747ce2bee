sources = files('binary_tensors.cpp', 'op_shapes.cpp', 'stored_tensors.cpp', 'text_tensors.cpp')
dependencies = [mindspore_dep, json_dep]
