// The AI CPU's tasks as MindSpore's own parser wrote them.
#pragma once

#include "task_reader.hpp"

namespace aicpu {

struct StoredLayout {
    bool has_ticks = false;       // the later one, with an execution time and runs in ticks
    bool has_entry_names = false; // names from Node entries, which are cut down to their type
};

// output_data_preprocess_aicpu_N.txt
void export_tasks(const msprof::Capture& capture, const mindspore::Framework& framework,
                  StoredLayout layout);

} // namespace aicpu
