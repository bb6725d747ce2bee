// The two JSON files that MindSpore made from a plan, for scripts that read them.
#pragma once

#include "annotations.hpp"

namespace memory_plan {

void write_summary(const msprof::Capture& capture, const std::string& name, const Plan& plan);

void write_details(const msprof::Capture& capture, const std::string& name, const Plan& plan,
                   const Annotations& annotations);

} // namespace memory_plan
