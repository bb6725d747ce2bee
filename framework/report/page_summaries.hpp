#pragma once

#include "report/report.hpp"

namespace host {

// What the page shows for all ranks together, from every row of the report. `TABLE/all` has one
// row for those rows of TABLE that differ only by capture, and counts them in `#captures`.
Tables summarise_captures(const Report& report);

} // namespace host
