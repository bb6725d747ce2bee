#include <cann/file_names.hpp>

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

#include <map>
#include <tuple>

namespace cann {
namespace {

struct Pattern {
    std::string_view table;
    std::string_view extension;
    Kind kind;
};

constexpr auto patterns = std::to_array<Pattern>({
    {"kernel_details", "csv", Kind::tasks},
    {"op_summary", "csv", Kind::tasks},
    {"ascend_pytorch_profiler", "db", Kind::database},
    {"ascend_mindspore_profiler", "db", Kind::database},
    {"msprof", "db", Kind::database},
    {"trace_view", "json", Kind::timeline},
    {"msprof", "json", Kind::timeline},
    {"task_time", "json", Kind::timeline_part},
    {"hccl", "json", Kind::timeline_part},
    {"task_time", "csv", Kind::task_times},
    {"op_statistic", "csv", Kind::op_statistic},
    {"step_trace_time", "csv", Kind::step_summary},
    {"step_trace", "csv", Kind::iteration_table},
    {"step_trace", "json", Kind::iteration_timeline},
    {"analysis", "db", Kind::analysis},
    {"communication", "json", Kind::communication},
    {"communication_matrix", "json", Kind::matrix},
    {"api_statistic", "csv", Kind::api_statistic},
    {"operator_details", "csv", Kind::operator_details},
    {"memory_record", "csv", Kind::memory_record},
    {"operator_memory", "csv", Kind::operator_memory},
    {"npu_module_mem", "csv", Kind::module_memory},
    {"l2_cache", "csv", Kind::l2_cache},
    {"profiler_info", "json", Kind::profiler_info},
    {"profiler_metadata", "json", Kind::metadata},
});

// Fills in what follows the table's name. False if the vendor would not have written it.
bool parse_suffix(std::string_view suffix, FileName& name) {
    constexpr std::size_t time_digits = 14;
    if (suffix.find_first_not_of("0123456789_slice") != std::string_view::npos) {
        return false;
    }
    if (const auto last = suffix.substr(suffix.rfind('_') + 1);
        last.size() >= time_digits && parse_digits(last)) {
        name.time = take_last(suffix, '_');
    }
    if (const std::size_t at = suffix.find("_slice_"); at != std::string_view::npos) {
        name.slice = parse_digits(suffix.substr(at + 7));
        suffix = name.slice ? suffix.substr(0, at) : suffix;
    }
    if (suffix.empty()) {
        return true;
    }
    name.numbers = suffix.substr(1);
    return suffix.front() == '_' && name.first_number() &&
           suffix.find_first_not_of("0123456789_") == std::string_view::npos;
}

// Of two names for one table, the framework's has more in it than msprof's.
int preference(const FileName& name) {
    const bool is_msprof = name.table == "op_summary" || name.table == "msprof";
    return is_msprof ? 0 : 1;
}

} // namespace

std::string folded(std::string_view text) {
    std::string result = lower_case(text);
    std::erase_if(result, [](char c) { return c == ' ' || c == '_'; });
    return result;
}

Int parse_digits(std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos ? parse_integer(text)
                                                                          : std::nullopt;
}

Int device_of_folder(std::string_view folder) {
    const std::string_view name = last_component(folder);
    return name.starts_with("device_") ? parse_digits(name.substr(7)) : std::nullopt;
}

Int FileName::first_number() const { return parse_digits(numbers.substr(0, numbers.find('_'))); }

std::optional<FileName> parse_file_name(std::string_view name) {
    const std::string_view extension = take_last(name, '.');
    if (name == "info.json" && parse_digits(extension)) {
        return FileName{.kind = Kind::device_info, .table = name, .numbers = extension};
    }
    for (const Pattern& pattern : patterns) {
        FileName parsed{.kind = pattern.kind, .table = pattern.table};
        if (extension == pattern.extension && name.starts_with(pattern.table) &&
            parse_suffix(name.substr(pattern.table.size()), parsed)) {
            return parsed;
        }
    }
    return std::nullopt;
}

std::vector<ExportFile> without_repeats(const std::vector<ExportFile>& files) {
    using TableKey = std::tuple<std::string_view, Kind, std::string_view, std::string_view>;
    const auto table_of = [](const ExportFile& entry) {
        return TableKey{entry.file.folder, entry.name.kind, entry.name.table, entry.name.numbers};
    };
    std::map<Kind, int> preferred;
    std::map<TableKey, const FileName*> newest_of_table;
    std::map<std::pair<TableKey, Int>, const FileName*> newest_of_slice;
    for (const ExportFile& entry : files) {
        const FileName& name = entry.name;
        preferred[name.kind] = std::max(preferred[name.kind], preference(name));
        for (const FileName** newest :
             {&newest_of_table[table_of(entry)], &newest_of_slice[{table_of(entry), name.slice}]}) {
            *newest = *newest == nullptr || (*newest)->time < name.time ? &name : *newest;
        }
    }
    std::vector<ExportFile> kept;
    for (const ExportFile& entry : files) {
        const FileName& name = entry.name;
        const bool now_sliced = newest_of_table[table_of(entry)]->slice.has_value();
        if (preference(name) == preferred[name.kind] && name.slice.has_value() == now_sliced &&
            newest_of_slice[{table_of(entry), name.slice}] == &name) {
            kept.push_back(entry);
        }
    }
    return kept;
}

} // namespace cann
