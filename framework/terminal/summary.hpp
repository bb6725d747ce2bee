// Where the time went, on one screen.
#pragma once

#include "report/runs.hpp"
#include "terminal/screen.hpp"

namespace host {

void summarise(const Report& report, Screen& screen);

} // namespace host
