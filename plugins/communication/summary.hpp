// Totals and bandwidths by type and size of collective.
#pragma once

#include "operation.hpp"

#include <msprof/phases.hpp>

namespace communication {

inline constexpr msprof::Table summary{{.name = "communication",
                                        .about = "the collectives of one type and size",
                                        .order = "-total_ns,type,size_bytes,group_size"},
                                       msprof::column::Text{"type"},
                                       msprof::column::Int{"size_bytes"},
                                       msprof::column::Int{"group_size"},
                                       msprof::column::Int{"count"},
                                       msprof::column::Int{"total_ns"},
                                       msprof::column::Int{"mean_ns"},
                                       msprof::column::Int{"min_ns"},
                                       msprof::column::Int{"max_ns"},
                                       msprof::column::Float{"algorithm_bytes_per_second"},
                                       msprof::column::Float{"bus_bytes_per_second"},
                                       msprof::column::Float{"peak_bus_bytes_per_second"}};

void add_summary(msprof::Capture& capture, const std::vector<Operation>& operations);

} // namespace communication
