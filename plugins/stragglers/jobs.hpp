// Which captures were recorded in one run of one job. Only those may be compared.
#pragma once

#include "recording.hpp"

namespace cluster {

struct Jobs {
    // Every capture but a rank's further devices is in one of them, if only by itself. In order of
    // their first capture.
    std::vector<Members> runs;
    // Captures left by themselves because nothing tells which of several with one rank belongs.
    std::int64_t ambiguous = 0;
};

Jobs find_jobs(std::vector<Recording>& recordings, std::int64_t max_clock_skew_ns);

// As recorded by any member.
Int world_size(const Members& job);

// The ranks below the world size that no member has, as in "2,4-7". Empty if there are none.
std::string missing_ranks(const Members& job);

} // namespace cluster
