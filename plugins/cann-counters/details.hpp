// Everything that was recorded about each task, for queries and exports.
#pragma once

#include <cann/tasks.hpp>

namespace cann {

inline constexpr Table task_details{{.name = "task_details",
                                     .about = "a task with its tensors and launch settings",
                                     .detail = true},
                                    column::Text{"name"},
                                    column::Text{"type"},
                                    column::Text{"core"},
                                    column::Int{"start_ns"},
                                    column::Int{"duration_ns"},
                                    column::Int{"wait_ns"},
                                    column::Int{"model"},
                                    column::Int{"stream"},
                                    column::Int{"task"},
                                    column::Int{"context"},
                                    column::Int{"blocks"},
                                    column::Int{"mix_blocks"},
                                    column::Text{"state"},
                                    column::Text{"hf32"},
                                    column::Text{"input_shapes"},
                                    column::Text{"input_types"},
                                    column::Text{"input_formats"},
                                    column::Text{"output_shapes"},
                                    column::Text{"output_types"},
                                    column::Text{"output_formats"},
                                    column::Text{"model_name"},
                                    column::Int{"iteration"}};

inline constexpr Table task_counters{
    {.name = "task_counters", .about = "one hardware counter of one task", .detail = true},
    column::Text{"name"},
    column::Text{"type"},
    column::Int{"start_ns"},
    column::Text{"counter"},
    column::Float{"value"}};

inline constexpr Table l2_cache{
    {.name = "l2_cache", .about = "a task's use of the L2 cache", .detail = true},
    column::Text{"name"},
    column::Int{"stream"},
    column::Int{"task"},
    column::Float{"hit_rate"},
    column::Float{"victim_rate"}};

// From a per-task table.
void add_task_details(const Export& files, const File& file);
void add_task_counters(const Export& files, const File& file);

void add_l2_cache(const Export& files);

struct CountedTask {
    Text name;
    Text type;
    std::int64_t start_ns;
    std::int64_t duration_ns;
};

// The database's compute tasks by globalTaskId, of which a replayed graph's have several runs and
// give the first. Fills `task_details` if that is wanted.
boost::unordered_flat_map<std::int64_t, CountedTask> read_counted_tasks(Export& files,
                                                                        Database& database);

} // namespace cann
