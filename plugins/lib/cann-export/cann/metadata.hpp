// What the framework recorded about the job: its parallel sizes, groups and environment.
#pragma once

#include <cann/export.hpp>

#include <map>
#include <set>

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

// What one rank calls its groups in every table. That is the last three digits of the id, which are
// all that a task's name holds, and so the only name that every rank knows whatever files it has.
// Where they could mean another of the rank's groups, it is the whole id.
class GroupNames {
public:
    explicit GroupNames(const Metadata& metadata);

    // Says that the rank ran an operation there. Such groups have the first call on their digits.
    void use(std::string_view id);

    std::string_view operator()(std::string_view id) const;

private:
    using ByDigits = std::map<std::string, std::set<std::string, std::less<>>, std::less<>>;

    ByDigits listed_;
    ByDigits used_;
};

} // namespace cann
