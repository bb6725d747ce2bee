sources = files('ascend_hwts.cpp', 'export_executions.cpp', 'export_records.cpp', 'operators.cpp',
  'stored.cpp', 'task_log.cpp')
dependencies = [mindspore_dep]
