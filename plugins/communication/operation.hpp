// One rank's part in a collective.
#pragma once

#include <analysis/intervals.hpp>
#include <msprof/table.hpp>

namespace communication {

inline constexpr std::int64_t unknown = MSPROF_NULL_INT;

// Numbers are kept as columns store them, which takes half the memory of optionals.
struct Operation {
    analysis::Interval time;
    msprof::Text type;
    msprof::Text group;
    std::int64_t group_size;
    std::int64_t sequence;
    std::int64_t step;
    std::int64_t size;
};

} // namespace communication
