// The files that hold an Ascend device's tasks and operator times, from the rawest on.
#pragma once

#include <mindspore/files.hpp>

namespace mindspore {

inline const Patterns task_log_files{"hwts.data.#*.slice_#", "hwts.log.data.*.slice_#"};
inline constexpr std::string_view task_log_text_file = "output_format_data_hwts_#.txt";
inline constexpr std::string_view timeline_file = "output_timeline_data_#.txt";
inline constexpr std::string_view operator_times_file = "output_op_compute_time_#.txt";
inline constexpr std::string_view operator_detail_file = "aicore_intermediate_#_detail.csv";
inline constexpr std::string_view operator_type_file = "aicore_intermediate_#_type.csv";
inline constexpr std::string_view pynative_detail_file = "pynative_op_intermediate_#_detail.csv";
inline constexpr std::string_view pynative_type_file = "pynative_op_intermediate_#_type.csv";

inline const Patterns task_files =
    task_log_files + Patterns{task_log_text_file,   timeline_file,      operator_times_file,
                              operator_detail_file, operator_type_file, pynative_detail_file,
                              pynative_type_file};

} // namespace mindspore
