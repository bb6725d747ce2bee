// What the framework recorded about the job: its parallel sizes, groups and environment.
#pragma once

#include <cann/export.hpp>

#include <map>

namespace cann {

struct Group {
    std::string role;
    Int position; // of this rank
    std::vector<std::int64_t> ranks;
};

struct Metadata {
    std::map<std::string, std::string> settings; // under their keys in `run_info`
    std::map<std::string, Group> groups;         // by group_id
};

// From profiler_metadata.json, else from the database.
Metadata read_metadata(Export& files);

} // namespace cann
