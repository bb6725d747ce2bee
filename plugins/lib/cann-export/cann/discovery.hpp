// Finding the captures in torch_npu's, MindSpore's and msprof's folders, and among loose files.
#pragma once

#include <cann/file_names.hpp>

#include <msprof/phases.hpp>

namespace cann {

struct Interest {
    // Having one of these makes the plugin run on a capture.
    std::vector<Kind> kinds;
    // These are claimed with them.
    std::vector<Kind> companions = {};
    // Say how to export a folder that has only raw data.
    bool explains_raw_folders = false;
    // The files cannot be divided among several devices, and must count once.
    bool takes_first_device_only = false;
};

// Every plugin that calls this names the same captures.
void claim_exports(const Discovery& discovery, const Interest& interest);

} // namespace cann
