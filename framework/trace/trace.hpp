// The timeline of all ranks in Chrome's trace event format, for Perfetto.
#pragma once

#include "report/formatting.hpp"
#include "trace/selection.hpp"

namespace host {

// Hands gzip to `sink`, and returns how many spans and steps it holds.
std::int64_t write_trace(const Report& report, const TraceFilter& filter, const Sink& sink);

} // namespace host
