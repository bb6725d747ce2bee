// The tables through which plugins that have never heard of each other work together.
//
// To fill more columns, use Table::with. To fill fewer, declare a Table of the same name.
// Wherever a row has no value, the column is unknown; it is never 0.
#pragma once

#include <msprof/table.hpp>

namespace msprof::tables {

// See Span, in span.hpp, for the columns.
inline constexpr Table spans{{.name = "spans", .about = "something that took time", .detail = true},
                             column::Text{"name"},
                             column::Text{"type"},
                             column::Text{"kind"},
                             column::Text{"lane"},
                             column::Int{"start_ns"},
                             column::Int{"duration_ns"},
                             column::Text{"operator"},
                             column::Int{"step"},
                             column::Int{"correlation"},
                             column::Int{"bytes"},
                             column::Text{"group"},
                             column::Int{"group_size"},
                             column::Int{"sequence"},
                             column::Text{"core"},
                             column::Text{"block"},
                             column::Text{"grid"}};

// For a reader whose operators are not simply its spans. The host folds these rows into `operators`
// and `operator_types` as it folds spans, and keeps none of them. `side` is "device" or "host".
inline constexpr Table operator_runs{
    {.name = "operator_runs", .about = "one execution of an operator", .detail = true},
    column::Text{"name"},
    column::Text{"type"},
    column::Text{"side"},
    column::Int{"duration_ns"}};

// The three summaries. Appending to them offers stored totals, which rows derived from spans
// replace. The host computes `share`, any `mean_ns` left unknown, and `operator_types` if nobody
// stores it.
inline constexpr Table operators{{.name = "operators",
                                  .about = "an operator, by full name",
                                  .order = "side,-total_ns,name,type"},
                                 column::Text{"name"},
                                 column::Text{"type"},
                                 column::Text{"side"},
                                 column::Int{"count"},
                                 column::Int{"total_ns"},
                                 column::Int{"mean_ns"},
                                 column::Int{"min_ns"},
                                 column::Int{"max_ns"},
                                 column::Float{"share"}};

inline constexpr Table operator_types{
    {.name = "operator_types", .about = "an operator type", .order = "side,-total_ns,type"},
    column::Text{"type"},
    column::Text{"side"},
    column::Int{"count"},
    column::Int{"total_ns"},
    column::Int{"mean_ns"},
    column::Float{"share"}};

// `stream`, `block` and `grid` are those of the first launch.
inline constexpr Table kernels{{.name = "kernels",
                                .about = "a kernel name under one operator",
                                .order = "-total_ns,name,operator"},
                               column::Text{"name"},
                               column::Text{"operator"},
                               column::Int{"stream"},
                               column::Text{"block"},
                               column::Text{"grid"},
                               column::Int{"count"},
                               column::Int{"total_ns"},
                               column::Int{"mean_ns"},
                               column::Int{"min_ns"},
                               column::Int{"max_ns"},
                               column::Text{"kind"},
                               column::Text{"core"}};

// Keys that analyses read: world_size, pipeline_stages, pipeline_stage (from 0), device_name and
// memory_capacity_bytes. Never record a host name, a user name or an address.
inline constexpr Table run_info{{.name = "run_info", .about = "a recorded setting", .order = "key"},
                                column::Text{"key"},
                                column::Text{"value"}};

inline constexpr Table steps{{.name = "steps", .about = "a step", .order = "step,start_ns"},
                             column::Int{"step"},
                             column::Int{"start_ns"},
                             column::Int{"total_ns"},
                             column::Int{"interval_ns"},
                             column::Int{"forward_backward_ns"},
                             column::Int{"tail_ns"}};

inline constexpr Table input_waits{
    {.name = "input_waits", .about = "one fetch of a batch by the device", .order = "start_ns"},
    column::Text{"node"},
    column::Int{"start_ns"},
    column::Int{"wait_ns"},
    column::Int{"queue_size"}};

// `queue` is "host" or "device"; `empty` and `full` count batches.
inline constexpr Table input_queues{{.name = "input_queues",
                                     .about = "a queue of batches on their way to the device",
                                     .order = "-queue"},
                                    column::Text{"queue"},
                                    column::Int{"batches"},
                                    column::Int{"empty"},
                                    column::Int{"full"},
                                    column::Int{"capacity"},
                                    column::Float{"mean_fill"},
                                    column::Int{"mean_wait_ns"}};

// `parent` is the stage this one feeds; `share` is its output queue's mean fill over its capacity.
inline constexpr Table input_stages{
    {.name = "input_stages", .about = "a stage of the input pipeline", .order = "stage"},
    column::Int{"stage"},
    column::Text{"type"},
    column::Int{"parent"},
    column::Int{"workers"},
    column::Int{"capacity"},
    column::Int{"samples"},
    column::Float{"mean_fill"},
    column::Float{"share"}};

inline constexpr Table memory_nodes{{.name = "memory_nodes",
                                     .about = "a position in a graph's memory plan",
                                     .order = "graph,position"},
                                    column::Int{"graph"},
                                    column::Int{"position"},
                                    column::Text{"name"},
                                    column::Int{"usage_bytes"},
                                    column::Int{"change_bytes"},
                                    column::Int{"allocated_bytes"}};

inline constexpr Table memory_samples{
    {.name = "memory_samples", .about = "device memory in use from that moment on", .detail = true},
    column::Int{"start_ns"},
    column::Int{"allocated_bytes"},
    column::Int{"reserved_bytes"}};

inline constexpr Table memory_timeline{
    {.name = "memory_timeline",
     .about = "the most device memory in use during a slice of time",
     .order = "start_ns"},
    column::Int{"start_ns"},
    column::Int{"allocated_bytes"},
    column::Int{"reserved_bytes"}};

// `source` is "measured" or "planned".
inline constexpr Table memory_peaks{
    {.name = "memory_peaks", .about = "the highest use of device memory", .order = "source"},
    column::Text{"source"},
    column::Int{"start_ns"},
    column::Int{"peak_bytes"},
    column::Int{"reserved_bytes"},
    column::Int{"capacity_bytes"}};

// compute + exposed communication + exposed copy + idle = total, exactly. `idle_before_ns` lies
// between the previous step and this one, and is no part of the total.
inline constexpr Table breakdown{{.name = "breakdown",
                                  .about = "a step, or the whole capture where step is null",
                                  .order = "step"},
                                 column::Int{"step"},
                                 column::Int{"total_ns"},
                                 column::Int{"compute_ns"},
                                 column::Int{"communication_ns"},
                                 column::Int{"exposed_communication_ns"},
                                 column::Int{"exposed_copy_ns"},
                                 column::Int{"idle_ns"},
                                 column::Int{"start_ns"},
                                 column::Int{"idle_before_ns"}};

// `breakdown` falls back on this where a capture has no spans of compute.
inline constexpr Table recorded_breakdown{{.name = "recorded_breakdown",
                                           .about = "a step as the vendor's own summary divides it",
                                           .order = "step"},
                                          column::Int{"step"},
                                          column::Int{"compute_ns"},
                                          column::Int{"communication_ns"},
                                          column::Int{"exposed_communication_ns"},
                                          column::Int{"idle_ns"},
                                          column::Int{"exposed_receive_ns"}};

// Slices are in order and do not overlap; what the three parts leave of a slice is idle.
inline constexpr Table timeline{
    {.name = "timeline", .about = "a slice of time in the overview", .detail = true},
    column::Int{"start_ns"},
    column::Int{"duration_ns"},
    column::Int{"compute_ns"},
    column::Int{"exposed_communication_ns"},
    column::Int{"exposed_copy_ns"}};

// Columns mean what they mean in `spans`, with equal values where both describe one operation.
inline constexpr Table recorded_collectives{
    {.name = "recorded_collectives",
     .about = "a communication operation as the vendor summarises it",
     .detail = true},
    column::Text{"name"},
    column::Text{"type"},
    column::Text{"group"},
    column::Int{"sequence"},
    column::Int{"step"},
    column::Int{"start_ns"},
    column::Int{"duration_ns"},
    column::Int{"transit_ns"},
    column::Int{"wait_ns"},
    column::Int{"transit_bytes"}};

// `role` is the group's purpose, such as "dp" or "pp"; `ranks` lists global ranks, as in "0,2".
inline constexpr Table groups{
    {.name = "groups", .about = "a communication group that the rank belongs to", .order = "group"},
    column::Text{"group"},
    column::Text{"role"},
    column::Int{"size"},
    column::Text{"ranks"}};

// `source` and `target` are global ranks, and unknown where the capture cannot tell. The
// positions are their places in the group.
inline constexpr Table links{{.name = "links",
                              .about = "the traffic from one rank to another",
                              .order = "source,target,transport,group"},
                             column::Int{"source"},
                             column::Int{"target"},
                             column::Text{"transport"},
                             column::Text{"group"},
                             column::Int{"size_bytes"},
                             column::Int{"duration_ns"},
                             column::Float{"bytes_per_second"},
                             column::Int{"source_position"},
                             column::Int{"target_position"}};

// `pipe` is one of matrix, vector, scalar, load, store, or a back end's own. Pipes run at once, so
// the shares of one type need not add up to 1.
inline constexpr Table pipe_use{{.name = "pipe_use",
                                 .about = "how busy one hardware pipe was under one operator type",
                                 .order = "-total_ns,type,-share,pipe"},
                                column::Text{"type"},
                                column::Text{"pipe"},
                                column::Int{"total_ns"},
                                column::Int{"busy_ns"},
                                column::Float{"share"}};

// origin_ns + start_ns + offset_ns is a time on the clock that the job's captures share.
inline constexpr Table clock_offsets{
    {.name = "clock_offsets", .about = "the correction for one capture's clock"},
    column::Int{"offset_ns"},
    column::Int{"collectives"}};

// Captures with one `job` were recorded together, and the outputs show them as one run.
inline constexpr Table rank_work{
    {.name = "rank_work", .about = "a rank's work per step, beside its peers'"},
    column::Int{"job"}};

// `cause` is known only for a rank that is judged to be slow.
inline constexpr Table stragglers{{.name = "stragglers",
                                   .about = "a rank that made others wait",
                                   .order = "-caused_wait_ns",
                                   .ranked = true},
                                  column::Int{"caused_wait_ns"},
                                  column::Int{"collectives"},
                                  column::Text{"cause"}};

// `severity` is "high", "medium", "low", or "info" for a clean bill of health. `recoverable_ns` is
// per rank, over the whole capture. `evidence_table` names the table that backs the finding.
inline constexpr Table findings{{.name = "findings",
                                 .about = "a piece of advice",
                                 .order = "-recoverable_ns,rule",
                                 .ranked = true},
                                column::Text{"rule"},
                                column::Text{"severity"},
                                column::Text{"summary"},
                                column::Text{"evidence"},
                                column::Text{"advice"},
                                column::Int{"recoverable_ns"},
                                column::Text{"evidence_table"}};

inline constexpr auto standard = std::to_array<msprof_table>({spans,           operator_runs,
                                                              operators,       operator_types,
                                                              kernels,         run_info,
                                                              steps,           input_waits,
                                                              input_queues,    input_stages,
                                                              memory_nodes,    memory_samples,
                                                              memory_timeline, memory_peaks,
                                                              breakdown,       recorded_breakdown,
                                                              timeline,        recorded_collectives,
                                                              groups,          links,
                                                              pipe_use,        clock_offsets,
                                                              stragglers,      findings,
                                                              rank_work});

} // namespace msprof::tables
