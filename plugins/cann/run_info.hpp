// The run's settings and its communication groups.
#pragma once

#include <cann/metadata.hpp>

namespace cann {

inline constexpr Table groups{{.name = "groups"},  column::Text{"group"}, column::Text{"role"},
                              column::Int{"size"}, column::Text{"ranks"}, column::Text{"group_id"}};

void add_groups(Capture& capture, const Metadata& metadata);

// `task_source` may be null.
void add_run_info(Export& files, const Metadata& metadata, const char* task_source);

} // namespace cann
