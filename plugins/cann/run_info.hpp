// The run's settings.
#pragma once

#include <cann/metadata.hpp>

namespace cann {

// `task_source` may be null.
void add_run_info(Export& files, const Metadata& metadata, const char* task_source);

} // namespace cann
