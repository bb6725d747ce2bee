// Tables that several MindSpore plugins use.
#pragma once

#include <msprof/table.hpp>

namespace mindspore::tables {

// The columns of `spans` that an Ascend task has.
inline constexpr msprof::Table task_spans{
    {.name = "spans", .detail = true},  msprof::column::Text{"name"},
    msprof::column::Text{"type"},       msprof::column::Text{"kind"},
    msprof::column::Text{"lane"},       msprof::column::Int{"start_ns"},
    msprof::column::Int{"duration_ns"}, msprof::column::Text{"core"}};

// From op-shapes. `name` is the full name where the capture records one. `direction` is "input" or
// "output", and `position` counts from 0 in each. `shape` reads "32,3", and is "()" for a scalar.
inline constexpr msprof::Table operator_tensors{
    {.name = "operator_tensors", .about = "an input or output of an operator", .detail = true},
    msprof::column::Text{"name"},
    msprof::column::Text{"direction"},
    msprof::column::Int{"position"},
    msprof::column::Text{"shape"},
    msprof::column::Text{"format"},
    msprof::column::Text{"data_type"}};

// From step-trace. `point` is "fp_start" or "bp_end", and `name` an operator's full name.
inline constexpr msprof::Table step_points{{.name = "step_points",
                                            .about = "an operator that marks a phase of the step",
                                            .order = "-point"},
                                           msprof::column::Text{"point"},
                                           msprof::column::Text{"name"}};

} // namespace mindspore::tables
