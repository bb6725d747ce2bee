// The task log and operator times as MindSpore's own parsers wrote them.
#pragma once

#include "stored.hpp"
#include "task_log.hpp"

namespace hwts {

// output_format_data_hwts_N.txt
void export_records(const msprof::Capture& capture, const TaskLog& log, const Operators& operators);

// output_op_compute_time_N.txt and output_timeline_data_N.txt, from the log's named tasks.
void export_executions(const msprof::Capture& capture, const TaskLog& log,
                       const Operators& operators, const mindspore::Clock& clock);

// The same two files, from what the capture stores of them.
void export_stored(const msprof::Capture& capture, const Operators& operators,
                   const mindspore::Clock& clock);

} // namespace hwts
