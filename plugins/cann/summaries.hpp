// Steps, and the summaries that the vendor's tools stored.
#pragma once

#include "spans.hpp"

namespace cann {

inline constexpr Table stored_types{
    {.name = "operator_types"}, column::Text{"type"},  column::Text{"side"},  column::Int{"count"},
    column::Int{"total_ns"},    column::Int{"min_ns"}, column::Int{"max_ns"}, column::Text{"core"}};

inline constexpr Table recorded_steps{{.name = "recorded_breakdown"},
                                      column::Int{"step"},
                                      column::Int{"compute_ns"},
                                      column::Int{"communication_ns"},
                                      column::Int{"exposed_communication_ns"},
                                      column::Int{"idle_ns"},
                                      column::Int{"exposed_receive_ns"},
                                      column::Int{"overlapped_ns"},
                                      column::Int{"stage_ns"},
                                      column::Int{"bubble_ns"},
                                      column::Int{"preparing_ns"}};

void add_stored_types(Export& files);

// Fills `steps` and `recorded_breakdown`.
void add_steps(Export& files, const TaskFacts& tasks);

} // namespace cann
