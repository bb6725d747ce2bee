// Choosing the best source of tasks, and reading it into `spans`.
#pragma once

#include "groups.hpp"

#include <cann/timeline.hpp>

namespace cann {

struct Extent {
    std::int64_t start_ns;
    std::int64_t end_ns;
};

// What reading the tasks showed besides the spans.
struct TaskFacts {
    const char* source = nullptr;         // null if there are no tasks
    std::map<std::int64_t, Extent> steps; // from the first to the last work that each launched
    std::vector<Iteration> iterations;
};

TaskFacts add_spans(Export& files, const Groups& groups);

} // namespace cann
