#pragma once

#include <msprof/phases.hpp>

namespace kineto {

// Claims each file whose first bytes show it to be a trace, as a capture of its own.
void claim_traces(const msprof::Discovery& discovery);

} // namespace kineto
