// Splits matched collectives into transfer and waiting, and charges the waiting to who came last.
#pragma once

#include "matching.hpp"

#include <msprof/phases.hpp>

namespace cluster {

inline constexpr msprof::Table collective_waits{
    {.name = "collective_waits",
     .about = "one rank's matched collectives of one type in one group",
     .order = "-wait_ns,group,type"},
    msprof::column::Int{"capture"},
    msprof::column::Text{"group"},
    msprof::column::Text{"type"},
    msprof::column::Int{"count"},
    msprof::column::Int{"transfer_ns"},
    msprof::column::Int{"wait_ns"}};

// The row belongs to the rank that arrived last. `wait_ns` is summed over the others.
inline constexpr msprof::Table matched_collectives{{.name = "matched_collectives",
                                                    .about = "a collective across its ranks",
                                                    .order = "start_ns",
                                                    .detail = true},
                                                   msprof::column::Int{"capture"},
                                                   msprof::column::Text{"group"},
                                                   msprof::column::Text{"type"},
                                                   msprof::column::Int{"size_bytes"},
                                                   msprof::column::Int{"ranks"},
                                                   msprof::column::Int{"start_ns"},
                                                   msprof::column::Int{"transfer_ns"},
                                                   msprof::column::Int{"wait_ns"}};

// Adds to both tables, and to each participant's `matched` and `waiting`.
void split_waits(msprof::Job& job, const Channel& channel);

} // namespace cluster
