// Steps, as every form of step trace is read into.
#pragma once

#include <mindspore/clock.hpp>
#include <mindspore/marks.hpp>

#include <functional>

namespace steps {

// A communication operator's place in the step: the same in every step that has it.
struct Slot {
    msprof::Int stream;           // unknown on a GPU
    std::int64_t index = 0;       // among those of its stream
    std::string label;            // in the stored file's column names
    std::string name;             // the operator's, if known
    std::size_t stream_place = 0; // streams' columns come in order of their first marks

    // "stream_520_0_AllGather"
    std::string column() const {
        return "stream_" + (stream ? std::to_string(*stream) : "ops") + '_' +
               std::to_string(index) + '_' + label;
    }
};

// Times here are the recording counter's in nanoseconds, from 0 to below 2^62, without the offset
// to the capture's clock.
struct Communication {
    std::size_t slot;
    std::int64_t start;
    std::int64_t end;
    bool has_columns = true; // not where its stream's marks in the step do not pair up
};

struct Step {
    msprof::Int number; // unknown for communication outside any whole step
    std::int64_t start = 0;
    std::int64_t forward = 0;
    msprof::Int backward = std::nullopt; // unknown in inference
    std::int64_t end = 0;
    std::vector<Communication> communication = {};
};

// What one reading of a trace fills in and calls.
struct Trace {
    // Receives the steps in order. Those slots that a step uses exist by then.
    std::function<void(Step&, msprof::Place)> take;
    // Work for threads that would wait for `take`. A reader calls it from its parallel steps.
    std::function<void()> meanwhile = [] {};
    std::vector<Slot> slots = {};
    std::string forward_operator = {};
    std::string backward_operator = {};
};

inline const mindspore::Patterns training_files{"training_trace.*.slice_#"};
inline const mindspore::Patterns point_files{"Framework.*point.#*.slice_#"};
inline const mindspore::Patterns step_info_files{"Framework.step_info.#*.slice_#"};
inline constexpr std::string_view gpu_file = "step_trace_profiling_#.txt";
inline constexpr std::string_view gpu_operators_file = "gpu_op_detail_info_#.csv";
inline constexpr std::string_view stored_file = "step_trace_raw_#_detail_time.csv";
inline constexpr std::string_view start_suffix = "_start_point";
inline constexpr std::string_view end_suffix = "_end_point";

// Each does nothing if the capture lacks its files.
void read_ascend_marks(const msprof::Capture& capture, const mindspore::Clock& clock, Trace& trace);
void read_gpu_trace(const msprof::Capture& capture, const mindspore::Clock& clock, Trace& trace);
void read_stored_steps(const msprof::Capture& capture, const mindspore::Clock& clock, Trace& trace);

__extension__ using Sum = __int128;

// Halves go to the even neighbour.
inline std::int64_t rounded_mean(Sum sum, std::int64_t count) {
    const Sum size = sum < 0 ? -sum : sum;
    const Sum mean = size / count + (2 * (size % count) + size / count % 2 > count ? 1 : 0);
    return static_cast<std::int64_t>(sum < 0 ? -mean : mean);
}

} // namespace steps
