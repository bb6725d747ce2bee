// Names stragglers among the ranks of each stage, and imbalance between the stages.
#pragma once

#include "recording.hpp"

#include <msprof/phases.hpp>

namespace cluster {

// Durations are means per period.
inline constexpr msprof::Table rank_work{
    {.name = "rank_work"},          msprof::column::Int{"capture"},
    msprof::column::Int{"job"},     msprof::column::Int{"stage"},
    msprof::column::Int{"periods"}, msprof::column::Int{"compute_ns"},
    msprof::column::Int{"own_ns"},  msprof::column::Int{"excess_ns"}};

inline constexpr msprof::Table stragglers{{.name = "stragglers"},
                                          msprof::column::Int{"capture"},
                                          msprof::column::Int{"caused_wait_ns"},
                                          msprof::column::Int{"collectives"},
                                          msprof::column::Int{"caused_stage_wait_ns"},
                                          msprof::column::Text{"cause"}};

// See the plugin's options.
struct Thresholds {
    double min_slowdown = 0;
    double min_interval_excess = 0;
    double min_share = 0;
    double noise = 0;
    double min_imbalance = 0;
};

// Adds one job's rows to both tables and to `findings`.
void judge(msprof::Job& job, std::int64_t number, const Members& members,
           const Thresholds& thresholds);

} // namespace cluster
