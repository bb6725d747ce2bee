// hccl_raw_R.csv: each step's communication, by operator and by link.
#pragma once

#include <msprof/phases.hpp>

namespace cluster_files {

// How the job's ranks divide into pipeline stages. Without a pipeline there is one.
struct Stages {
    std::int64_t count = 1;
    std::int64_t size = INT64_MAX; // ranks in each
};

inline constexpr msprof::Table communication_steps{
    {.name = "communication_steps",
     .about = "a step's communication, summed over its operators",
     .order = "step"},
    msprof::column::Int{"step"},
    msprof::column::Int{"transit_ns"},
    msprof::column::Int{"wait_ns"}};

inline constexpr msprof::Table link_totals{{.name = "links"},
                                           msprof::column::Int{"source"},
                                           msprof::column::Int{"target"},
                                           msprof::column::Text{"transport"},
                                           msprof::column::Text{"group"},
                                           msprof::column::Int{"size_bytes"},
                                           msprof::column::Int{"duration_ns"},
                                           msprof::column::Float{"bytes_per_second"},
                                           msprof::column::Int{"operations"}};

// Fills links, recorded_collectives and communication_steps.
void read_hccl(msprof::Capture& capture, const msprof::File& file, std::int64_t rank,
               Stages stages);

} // namespace cluster_files
