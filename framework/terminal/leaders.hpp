// The names that take most of a run's time.
#pragma once

#include "report/runs.hpp"

namespace host {

// One name's time in a table of operators, types or kernels, summed over the ranks.
struct Leader {
    Text name = Text::null;
    double total_ns = 0;
    double count = 0;
};

struct Leaders {
    std::vector<Leader> top;
    double total_ns = 0;
    std::int64_t names = 0;
    std::int64_t captures = 0;
};

// `side` is empty for a table that has none.
Leaders find_leaders(const Report& report, const Run& run, std::string_view table,
                     std::string_view column, std::string_view side, std::size_t most);

} // namespace host
