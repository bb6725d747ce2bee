// Loading runs a plugin's code, so only workers do it.
#pragma once

#include "registry/manifest.hpp"

namespace host {

// The plugin's entry, with fields that it predates zeroed. The library is never unloaded. Throws,
// naming the cause, if it cannot be loaded or was built for an ABI that this host does not have.
msprof_plugin load_plugin(const std::string& path);

// Checks and copies everything that the entry declares.
Manifest describe(const msprof_plugin& entry, const std::string& name, const std::string& path);

} // namespace host
