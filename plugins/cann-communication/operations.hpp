// communication.json: each operation's times, and what it sent by each transport.
#pragma once

#include <cann/metadata.hpp>
#include <msprof/standard_tables.hpp>

namespace cann {

inline constexpr auto collectives = tables::recorded_collectives.with(
    column::Int{"synchronization_ns"}, column::Int{"idle_ns"}, column::Text{"group_id"});

inline constexpr Table transports{{.name = "transports",
                                   .about = "all that the rank sent by one transport",
                                   .order = "-size_bytes,transport"},
                                  column::Text{"transport"},
                                  column::Int{"count"},
                                  column::Int{"size_bytes"},
                                  column::Int{"duration_ns"},
                                  column::Float{"bytes_per_second"}};

// Fills both tables, and tells `names` which groups were used.
void add_operations(Export& files, GroupNames& names);

} // namespace cann
