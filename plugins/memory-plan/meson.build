sources = files('memory_plan.cpp', 'annotations.cpp', 'decode.cpp', 'export.cpp', 'plan.cpp')
dependencies = [mindspore_dep]
