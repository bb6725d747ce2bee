sources = files('gpu_op_info.cpp')
dependencies = [mindspore_dep]
