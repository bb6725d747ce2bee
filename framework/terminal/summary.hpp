// Where the time went, on one screen.
#pragma once

#include "report/runs.hpp"
#include "terminal/screen.hpp"

namespace host {

void summarise(const Report& report, Screen& screen);

// What failed, was damaged, was skipped or was noted, with repeats on one line.
void summarise_troubles(const Report& report, Screen& screen);

} // namespace host
