sources = files('gpu_op_type.cpp')
dependencies = [mindspore_dep]
