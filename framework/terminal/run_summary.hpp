// The sections of the summary that describe one run.
#pragma once

#include "report/runs.hpp"
#include "terminal/screen.hpp"

namespace host {

// Time, steps, ranks, input, memory, and at most `most` rows of each ranking.
void summarise_run(const Report& report, const Run& run, std::size_t most, Screen& screen);

} // namespace host
