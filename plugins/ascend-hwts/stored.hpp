// What MindSpore's own parsers made of a task log, for captures where the log names no task.
#pragma once

#include "operators.hpp"

#include <mindspore/clock.hpp>

#include <functional>

namespace hwts {

// A row of output_timeline_data_N.txt.
struct TimedRun {
    Operator op;
    std::uint32_t stream;
    std::int64_t start_ns;
    std::int64_t duration_ns;
};

// Passes the rows to `take` in file order.
void read_timeline(const msprof::Capture& capture, const msprof::File& file,
                   const mindspore::Framework& framework, const mindspore::Clock& clock,
                   const std::function<void(std::span<const TimedRun>)>& take);

// Fills `operators` or `operator_types` from the best of the stored summaries.
void read_stored_summaries(msprof::Capture& capture, const mindspore::Framework& framework);

} // namespace hwts
