// The AI CPU's tasks, from whichever of its files a capture has.
#pragma once

#include <mindspore/aicpu.hpp>
#include <mindspore/framework.hpp>
#include <mindspore/sink.hpp>

namespace aicpu {

inline constexpr std::string_view stored_text_file = "output_data_preprocess_aicpu_#.txt";
inline constexpr std::string_view stored_csv_file = "aicpu_intermediate_#.csv";

// What the stored files call a task that has neither a name nor an id.
inline constexpr std::string_view unnamed_label = "unnamed";

struct Task {
    msprof::Text name = msprof::Text::null;
    msprof::Int stream = std::nullopt; // with `id`, only in the binary forms
    msprof::Int id = std::nullopt;
    std::int64_t total_ns = 0;    // from the driver's taking the task to its end
    std::int64_t dispatch_ns = 0; // the part of that before the thread began it
    // The kernel's run, on the clocks that recorded it.
    std::int64_t start_tick = 0;
    std::int64_t end_tick = 0;
    msprof::Int run_us = std::nullopt;
    msprof::Int start_us = std::nullopt; // only where the file gives the run no ticks
};

using Sink = mindspore::Sink<Task>;
using MakeSink = mindspore::MakeSink<Task>;

// Passes the tasks of the rawest file that has any to sinks. `source` is set to each file before
// it is read.
void read_tasks(const msprof::Capture& capture, const mindspore::Framework& framework,
                const MakeSink& make_sink, msprof::File& source);

} // namespace aicpu
