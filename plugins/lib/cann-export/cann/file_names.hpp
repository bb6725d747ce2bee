// What the name of an exported file says about it.
#pragma once

#include <msprof/context.hpp>

namespace cann {

using namespace msprof;

enum class Kind : std::uint8_t {
    // Sources of tasks, best first.
    tasks,
    database,
    timeline,
    timeline_part, // repeats some lanes of the timeline
    task_times,
    // Other tables.
    op_statistic,
    step_summary,
    iteration_table,
    iteration_timeline,
    analysis,
    communication,
    matrix,
    api_statistic,
    operator_details,
    memory_record,
    operator_memory,
    module_memory,
    l2_cache,
    // Descriptions of the run, which make no capture by themselves.
    profiler_info,
    metadata,
    device_info,
};

constexpr bool holds_tasks(Kind kind) { return kind <= Kind::task_times; }
constexpr bool is_description(Kind kind) { return kind >= Kind::profiler_info; }

// <table>[_<numbers>][_slice_<k>][_<time>].<extension>
struct FileName {
    Kind kind = Kind::tasks;
    std::string_view table = {};
    std::string_view numbers = {}; // "0_2_1": device (or rank), model, iteration
    Int slice = std::nullopt;
    std::string_view time = {};

    Int first_number() const;
};

std::optional<FileName> parse_file_name(std::string_view name);

struct ExportFile {
    File file;
    FileName name;
};

// Leaves out the files that another repeats: earlier exports, and a table's copy under another
// name.
std::vector<ExportFile> without_repeats(const std::vector<ExportFile>& files);

constexpr std::string_view last_component(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

// The N of a folder named device_N.
Int device_of_folder(std::string_view folder);

// In lower case and without blanks and underscores, as the names of columns are compared.
std::string folded(std::string_view text);

// The value of a text that is nothing but digits.
Int parse_digits(std::string_view text);

} // namespace cann
