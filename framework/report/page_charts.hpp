// The data of the page's charts: every row counts, at a resolution that falls as the input grows.
#pragma once

#include "report/page_captures.hpp"

#include <algorithm>

namespace host {

// The keys `steps`, `divisions`, `memory`, `memoryPlan`, `inputWaits` and `links`.
void write_charts(PageJson& json, const Report& report, const PageCaptures& captures);

// The key `timeline`.
void write_timeline(PageJson& json, const Report& report, const PageCaptures& captures);

// Each capture's share of `budget`, up to `most`.
inline std::size_t points_each(std::size_t budget, std::size_t captures, std::size_t most) {
    return std::clamp<std::size_t>(budget / std::max<std::size_t>(captures, 1), 1, most);
}

} // namespace host
