sources = files('aicpu_ops.cpp', 'export.cpp', 'task_reader.cpp')
dependencies = [mindspore_dep]
