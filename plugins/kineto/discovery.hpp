#pragma once

#include <msprof/phases.hpp>

namespace kineto {

// Claims each file whose first bytes show it to be a trace, as a capture for each device in it.
// Unless `search_all` is set, devices are sought only where the header allows for several.
void claim_traces(const msprof::Discovery& discovery, bool search_all);

} // namespace kineto
