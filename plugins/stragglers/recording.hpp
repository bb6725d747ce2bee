// What the analysis keeps of each capture. Times count from the capture's own origin.
#pragma once

#include <msprof/table.hpp>

#include <algorithm>
#include <vector>

namespace cluster {

using msprof::Float;
using msprof::Int;

// Times and durations stay below this (13 days), so sums of a few cannot overflow.
inline constexpr std::int64_t longest_ns = std::int64_t{1} << 50;

enum class Flow : std::uint8_t { among_all, out, in, both_ways };

// A job can have millions of these.
struct Operation {
    std::int64_t end = 0;
    std::int64_t duration = 0;
    std::int64_t size = MSPROF_NULL_INT;
    msprof::Text type = msprof::Text::null;
    std::uint32_t sequence : 30 = 0; // one more than the recorded number; 0 if there is none
    Flow flow : 2 = Flow::among_all;
};

// One rank's operations in one group, in order of end. Sends and receives have a series apart.
struct Series {
    std::string_view group; // empty if the capture names none
    bool pairwise = false;
    Int group_size;
    std::vector<Operation> operations;
};

// Running totals at the end of a collective, counted from the end of the first.
struct Mark {
    std::int64_t time = 0;
    double exposed = 0;
    double compute = 0;
};

// One rank's time in a step, or in another stretch that is the same on all ranks.
struct Period {
    std::int64_t number = 0;
    double total = 0;
    double compute = 0;
    double exposed = 0; // communication while nothing computes
};

struct Step {
    std::int64_t number = 0;
    Int total;
    Int interval;
    Int forward_backward;
};

struct Group {
    std::string_view name;
    std::string_view role;
    std::string_view ranks;
};

// What matching collectives finds out about one rank.
struct Waiting {
    std::int64_t caused = 0;           // to ranks of its own stage
    std::int64_t caused_to_stages = 0; // to other stages
    std::int64_t arrived_last = 0;
    std::int64_t met_peers = 0; // collectives shared with ranks of its own stage
    double lateness = 0;        // how much less it waited in those than they did on average
};

struct Recording {
    std::int64_t capture = 0;
    Int rank;
    Int device;
    std::string_view backend;
    std::string_view path;
    Int origin;
    std::int64_t length = 0;
    std::int64_t compute = 0; // in all
    Int world_size;
    Int stage_count;
    std::vector<Group> groups;

    std::vector<Series> series;
    std::vector<Mark> marks; // empty if the capture does not show its compute
    Float input_share;       // of its time, spent fetching batches
    std::vector<Step> steps;
    std::vector<Period> measured;   // from `breakdown`
    std::vector<Period> summarised; // from `recorded_breakdown`

    Int stage; // unknown if the rank has no known peers
    // A time plus `shift` is the same moment in the recording `clock`, which may be this one.
    const Recording* clock = nullptr;
    std::int64_t shift = 0;
    std::int64_t matched = 0;
    Waiting waiting;

    // Other clocks count from when their machine started, and say nothing about other machines.
    bool has_calendar_clock() const { return origin && *origin > 1'000'000'000'000'000'000; }
};

// Captures of one run, in order of rank. No two have the same.
using Members = std::vector<Recording*>;

// How far one origin lies after another, if both are known and within reach.
inline Int origin_distance(const Recording& from, const Recording& to) {
    std::int64_t distance = 0;
    if (!from.origin || !to.origin || __builtin_sub_overflow(*to.origin, *from.origin, &distance) ||
        distance > 4 * longest_ns || distance < -4 * longest_ns) {
        return std::nullopt;
    }
    return distance;
}

// The lower of the middle two. Needs at least one value.
template <class T> T median(std::vector<T> values) {
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

} // namespace cluster
