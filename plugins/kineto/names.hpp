// What the names and categories in a trace mean.
#pragma once

#include "trace.hpp"

#include <string>
#include <string_view>

namespace kineto {

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// Knows the spellings of 2021 and of today. A step is told by its name: see step_number.
Category category_of(std::string_view category);

// 7 for "ProfilerStep#7".
Int step_number(std::string_view name);

bool is_communication_kernel(std::string_view name);
bool waits_for_device(std::string_view runtime_call);
bool fetches_batch(std::string_view range);

// "at::reduce_kernel" for "void at::reduce_kernel<512, 1>(Args)".
std::string_view function_name(std::string_view kernel);

// The name with the folders of any absolute path taken out, since they often name a user.
std::string without_folders(std::string_view name);

} // namespace kineto
