// The end of a summary.
#pragma once

#include "report/report.hpp"
#include "terminal/screen.hpp"

namespace host {

// What failed, was damaged, was skipped or was noted, with repeats on one line.
void summarise_troubles(const Report& report, Screen& screen);

} // namespace host
