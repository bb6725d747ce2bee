#pragma once

#include "discovery/listing.hpp"
#include "merge/outcome.hpp"

namespace host {

// One device's recording in one run, as the readers claimed it.
struct Capture {
    std::string location; // absolute
    std::string id;
    std::string path; // the location as the report shows it
    Identity identity = {};
    std::map<std::string, std::vector<const InputFile*>> files = {}; // by reader
    std::uint64_t size = 0;                                          // of all files, each once

    std::string label() const { return id.empty() ? path : path + '#' + id; }
};

} // namespace host
