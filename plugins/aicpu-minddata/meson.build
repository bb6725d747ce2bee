sources = files('aicpu_minddata.cpp')
dependencies = [mindspore_dep]
