sources = files('ascend_marks.cpp', 'export.cpp', 'gpu_trace.cpp', 'step_trace.cpp', 'stored_steps.cpp')
dependencies = [mindspore_dep]
