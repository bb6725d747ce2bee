sources = files('gpu_events.cpp', 'launchers.cpp')
dependencies = [mindspore_dep]
