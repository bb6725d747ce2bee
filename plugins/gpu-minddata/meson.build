sources = files('gpu_minddata.cpp')
dependencies = [mindspore_dep]
