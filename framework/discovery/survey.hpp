// Learning what the plugins are and what they find in the input, without loading any in this
// process.
#pragma once

#include "discovery/capture.hpp"
#include "graph/plan.hpp"
#include "registry/registry.hpp"
#include "workers/supervisor.hpp"

namespace host {

struct Survey {
    std::vector<Manifest> plugins; // those that loaded, with their options set
    std::vector<Refusal> failures; // while loading or discovering
    std::vector<Capture> captures; // in natural order of path and id; they point into the listing
    Table diagnostics;             // with the column `plugin`
};

// Without a listing, only describes the plugins. Throws UsageError for a bad option.
Survey survey(const std::vector<PluginFile>& plugins, const Listing* listing,
              Supervisor& supervisor, StringPool& strings);

} // namespace host
