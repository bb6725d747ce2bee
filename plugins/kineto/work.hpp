#pragma once

#include "trace.hpp"

#include <msprof/phases.hpp>

namespace kineto {

struct WorkSettings {
    std::int64_t base_ns;
    Int device;          // streams of any other device say so in their names
    bool host_operators; // also give each operator's own time on the host
};

// Ties device work to its launch, operator and step, and writes `spans` and `operator_runs`: first
// the host's spans and then the device's, each in order of start. Uses up those events.
void write_work(msprof::Capture& capture, Trace& trace, const WorkSettings& settings);

} // namespace kineto
