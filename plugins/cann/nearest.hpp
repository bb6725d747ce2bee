// Finding a task again in another file, which may hold its times as doubles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace cann {

// Of the items that fit, the one that starts nearest to that time, if rounding explains the
// difference. They are in order of start.
template <class Item, class Fits>
const Item* nearest(const std::vector<Item>& items, std::int64_t start_ns, Fits fits) {
    constexpr std::int64_t rounding_ns = 300;
    constexpr int most_candidates = 64;
    const Item* found = nullptr;
    std::int64_t distance = rounding_ns + 1;
    auto at = std::ranges::lower_bound(items, start_ns - rounding_ns, {}, &Item::start_ns);
    for (int tried = 0;
         tried < most_candidates && at != items.end() && at->start_ns < start_ns + distance;
         ++at, ++tried) {
        if (fits(*at)) {
            distance = std::abs(at->start_ns - start_ns);
            found = &*at;
        }
    }
    return found;
}

} // namespace cann
