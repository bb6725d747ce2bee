// Which plugins are on, with which options: flags, then the cluster's configuration, then its
// defaults.
#pragma once

#include "registry/manifest.hpp"

namespace host {

// As typed.
struct SelectionFlags {
    Names plugins;
    Names disable;
    Names plugin_path;
    Names settings; // PLUGIN.OPTION=VALUE
    std::string config;
    std::string cluster;
};

struct Selection {
    struct Patterns {
        Names globs;
        std::string origin; // for explaining why a plugin is off
    };

    Patterns plugins; // no globs means all
    Patterns disabled_by_flag;
    Patterns disabled_by_file;
    Names plugin_path; // the first has priority
    std::map<std::string, OptionValues> options;
    std::string config;  // the file that was read, if any
    std::string cluster; // the cluster that was used, if any
};

// Also reads MSPROF_CONFIG, MSPROF_CLUSTER, SLURM_CLUSTER_NAME and MSPROF_PLUGIN_PATH.
Selection resolve_selection(const SelectionFlags& flags);

} // namespace host
