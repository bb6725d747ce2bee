// Every file below the inputs.
#pragma once

#include "base/names.hpp"
#include "tables/diagnostics.hpp"

namespace host {

struct InputFile {
    std::string path;
    std::string folder;
    std::string name; // less ".gz"
    std::uint64_t size = 0;
    std::int64_t modified_ns = 0; // only for telling whether a stored partial result is stale

    msprof_file view() const { return {path.c_str(), folder.c_str(), name.c_str(), size}; }
};

struct Listing {
    std::string root;             // the deepest folder that holds all inputs
    std::vector<InputFile> files; // in natural order of path
};

// Follows links, entering each folder once. Leaves out what this program wrote. Files that cannot
// be read are listed all the same, so that their trouble is reported if a reader wants them.
Listing list_inputs(const Names& inputs, Diagnostics& diagnostics);

} // namespace host
