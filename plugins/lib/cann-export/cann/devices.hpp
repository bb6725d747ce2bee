// Whose files these are, found without reading much of them.
#pragma once

#include <cann/file_names.hpp>

#include <set>

namespace cann {

// The devices whose tasks the files hold; empty if they do not say. `in_folders` are those that
// have a folder beside the files.
std::set<std::int64_t> find_devices(const Context& context, const std::vector<ExportFile>& files,
                                    const std::set<std::int64_t>& in_folders);

Int find_rank(const Context& context, const std::vector<ExportFile>& files);

} // namespace cann
