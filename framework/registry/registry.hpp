// The plugin files that are installed, and which of them are on. Opens none of them.
#pragma once

#include "registry/selection.hpp"

namespace host {

struct PluginFile {
    std::string name;
    std::string path;
    std::string why_off = {}; // empty if it is on
    bool is_named = false;    // asked for by its exact name
    bool is_shadowed = false; // a file of the same name comes earlier on the path
    OptionValues options = {};
};

// By name, and for one name in order of priority. Throws UsageError for a name that matches
// nothing.
std::vector<PluginFile> find_plugins(const Selection& selection);

std::vector<PluginFile> only_enabled(std::vector<PluginFile> plugins);

// A folder that the installation placed, such as "lib/msprof-host", wherever the prefix is now.
std::string installed_folder(const char* relative_to_prefix);

} // namespace host
