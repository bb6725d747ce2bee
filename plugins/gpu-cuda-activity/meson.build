sources = files('gpu_cuda_activity.cpp')
dependencies = [mindspore_dep]
