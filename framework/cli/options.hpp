// Everything that can be said on the command line.
#pragma once

#include "query/query.hpp"
#include "registry/selection.hpp"
#include "workers/supervisor.hpp"

namespace host {

struct OutputOptions {
    std::string folder;
    Names exports;
    bool json = false;
    // For --export trace.
    std::string steps;
    std::string window;
};

struct Options {
    Names inputs; // or parts, or the reports of `query` and `diff`
    SelectionFlags selection;
    RunSettings running;
    bool has_threads = false; // -j was given
    std::string ranks;
    OutputOptions output;

    std::string shard; // I/N
    unsigned tasks = 0;
    Names sbatch_options;
    Query query;
    std::optional<double> fail_above; // percent
    std::string plugin;               // the NAME or FILE of `plugins ...`
    std::string language = "cpp";
};

} // namespace host
