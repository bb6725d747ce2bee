#pragma once

#include "trace.hpp"

#include <msprof/context.hpp>

#include <string>

namespace kineto {

// Reads a trace's events in parallel. `envelope` receives the rest of the document.
Trace read_events(const msprof::Context& context, const msprof::File& file, std::string& envelope);

} // namespace kineto
