#include <analysis/intervals.hpp>
#include <analysis/sorting.hpp>

#include <utility>

namespace analysis {

IntervalSet IntervalSet::join(std::span<IntervalSet* const> sets) {
    IntervalSet all;
    for (IntervalSet* set : sets) {
        IntervalSet taken = std::exchange(*set, {});
        if (all.items_.empty()) {
            all = std::move(taken);
            continue;
        }
        for (const Interval& interval : taken.items_) {
            all.add(interval);
        }
    }
    return all;
}

Disjoint IntervalSet::merged() {
    if (std::exchange(ordered_, true)) {
        return items_;
    }
    sort_by<&Interval::start>(items_.begin(), items_.end());
    std::size_t last = 0;
    for (const Interval interval : items_) {
        if (interval.start <= items_[last].end) {
            items_[last].end = std::max(items_[last].end, interval.end);
        } else {
            items_[++last] = interval;
        }
    }
    items_.erase_from(items_.begin() + last + 1);
    return items_;
}

Disjoint touching(Disjoint intervals, Interval window) {
    const auto first = std::partition_point(intervals.begin(), intervals.end(),
                                            [&](Interval item) { return item.end < window.start; });
    return {first, std::partition_point(first, intervals.end(),
                                        [&](Interval item) { return item.start <= window.end; })};
}

} // namespace analysis
