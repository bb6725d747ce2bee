sources = files('ascend_hwts.cpp', 'export.cpp', 'operators.cpp', 'stored.cpp', 'task_log.cpp')
dependencies = [mindspore_dep]
