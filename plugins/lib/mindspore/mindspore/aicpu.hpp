// What the device's AI CPU records of each task it runs. It has two clocks, one in ticks and one in
// microseconds, whose origins may be unrelated.
#pragma once

#include <mindspore/clock.hpp>
#include <mindspore/records.hpp>

namespace mindspore {

inline const Patterns aicpu_task_files{"DATA_PREPROCESS.AICPU.#*.slice_#",
                                       "DATA_PREPROCESS.dev.AICPU.#*.slice_#"};
inline constexpr MarkedRecords aicpu_records{{128}, record_magic};

// Later versions put tasks and waits for input into one file.
inline const Patterns aicpu_mixed_files{"aicpu.data.#*.slice_#"};
inline constexpr MarkedRecords aicpu_mixed_records{{256}, record_magic};
enum class AicpuKind : std::uint8_t { task = 0, input_wait = 3 };
bool is_kind(const char* mixed_record, AicpuKind kind);

// No reading of the microsecond clock is above this, so that nanoseconds fit with any offset.
inline constexpr std::int64_t most_microseconds = 1'000'000'000'000'000;

// As the AI CPU's files count them.
inline constexpr std::int64_t ticks_per_us = 100;

// When a task's kernel ran.
struct AicpuRun {
    std::int64_t start_us = 0;
    std::int64_t end_us = 0;
    msprof::Int start_tick = std::nullopt;
    msprof::Int end_tick = std::nullopt;
};

// What the thread that ran a task measured around it.
struct AicpuThread {
    std::int64_t before_tick = 0;
    std::int64_t after_tick = 0;
    std::int64_t dispatch_us = 0;
    std::int64_t total_us = 0;
};

struct AicpuNode {
    std::string_view name;
    AicpuRun run;
};

// In the text form, a task is a Thread entry and the Node entry just before it, if there is one.
// Both take a batch's line. A node is filled in place, since copying it cost as much as parsing it.
bool parse_aicpu_node(std::string_view entry, AicpuNode& node);
std::optional<AicpuThread> parse_aicpu_thread(std::string_view entry);

// The tick at which a run began, also where only the microsecond clock recorded it.
std::int64_t start_tick(const AicpuRun& run, const AicpuThread& thread);

struct AicpuRecord {
    std::uint16_t stream = 0;
    std::uint16_t task = 0;
    AicpuRun run;
    AicpuThread thread;
};

// A binary task record of either size. Empty if its times are impossible.
std::optional<AicpuRecord> decode_aicpu_record(const char* record, std::size_t size);

// What puts the microsecond clock, in nanoseconds, on the capture's clock. It comes from the first
// task that shows both clocks, and is unknown without one.
msprof::Int aicpu_clock_offset(const msprof::Capture& capture, const Clock& clock);

} // namespace mindspore
