// The AI CPU's tasks, from whichever of its files a capture has.
#pragma once

#include <mindspore/aicpu.hpp>
#include <mindspore/framework.hpp>

#include <functional>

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

class TaskReader {
public:
    using Take = std::function<void(std::span<const Task>)>;

    // Passes the tasks of the rawest file that has any to `take`, in file order.
    void read(const msprof::Capture& capture, const Take& take);

    // Read on first use.
    const mindspore::Framework& framework(const msprof::Capture& capture);

    // The file that `read` took them from.
    const msprof::File& source() const { return source_; }

private:
    void read_binary(const msprof::Capture& capture, const mindspore::SliceRun& run,
                     std::size_t record_size, const Take& take);

    std::optional<mindspore::Framework> framework_;
    msprof::File source_;
};

} // namespace aicpu
