// Running the plugin under test, with the plugins that it needs, as the main command would.
#pragma once

#include "check/verdict.hpp"
#include "cli/options.hpp"
#include "report/report.hpp"

namespace host::check {

struct Trial {
    Manifest plugin;
    Options options;             // its inputs, and a selection of the plugin and its providers
    std::size_t block_bytes = 0; // the size of the readers' batches, unless 0

    // The analysis runs in a child process, and there `examine` is shown the report if the plugin
    // succeeded. The verdict is a skip if the plugin had nothing to run on.
    Verdict run(const std::function<Verdict(const Report&)>& examine = {}) const;
};

// A line for each column of each table and for each exported file: its name, a tab and a hash.
std::string fingerprint(const Report& report);

} // namespace host::check
