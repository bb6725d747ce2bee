sources = files('aicpu_ops.cpp', 'task_reader.cpp')
dependencies = [mindspore_dep]
