// Arithmetic on figures that come from input files, and so may be anything.
#pragma once

#include <algorithm>
#include <cstdint>

namespace analysis {

// The largest whole number that a report may hold.
inline constexpr std::int64_t largest_figure = (std::int64_t{1} << 53) - 1;

constexpr std::int64_t bounded(std::int64_t amount) {
    return std::clamp<std::int64_t>(amount, 0, largest_figure);
}

// Adds to a total, which stops at the largest figure. A negative or unknown amount adds nothing.
constexpr void accumulate(std::int64_t& total, std::int64_t amount) {
    total = std::min(total + bounded(amount), largest_figure);
}

// 0 if there is no whole.
constexpr double ratio(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

} // namespace analysis
