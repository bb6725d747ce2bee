sources = files('input_pipeline.cpp', 'queues.cpp', 'sampled.cpp', 'verdict.cpp')
dependencies = [mindspore_dep, simdjson_dep]
