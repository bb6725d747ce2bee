// The advice in the summary.
#pragma once

#include "report/runs.hpp"
#include "terminal/screen.hpp"

namespace host {

// `rows` are ranked, so each rule speaks through its worst case. `run` is null if they are from
// several.
void show_findings(const Report& report, const RowNumbers& rows, std::size_t most, const Run* run,
                   Screen& screen);

} // namespace host
