// Unions of intervals of time.
#pragma once

#include <analysis/figures.hpp>
#include <analysis/growing_array.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace analysis {

// From `start` up to, but not including, `end`.
struct Interval {
    std::int64_t start = 0;
    std::int64_t end = 0;

    // Keeps both ends where the difference of any two times fits an integer.
    static constexpr Interval of(std::int64_t start_ns, std::int64_t duration_ns) {
        constexpr std::int64_t far = 4'500'000'000'000'000'000;
        const std::int64_t from = std::clamp(start_ns, -far, far);
        return {from, from + bounded(duration_ns)};
    }

    constexpr std::int64_t length() const { return end - start; }

    // Of length 0 where the two do not meet.
    constexpr Interval within(Interval window) const {
        return {std::clamp(start, window.start, window.end),
                std::clamp(end, window.start, window.end)};
    }

    constexpr Interval hull(Interval other) const {
        return {std::min(start, other.start), std::max(end, other.end)};
    }

    constexpr bool touches(Interval other) const {
        return start <= other.end && other.start <= end;
    }

    constexpr bool operator==(const Interval&) const = default;
};

// In order, with time between each and the next.
using Disjoint = std::span<const Interval>;

// Intervals are merged as they arrive, so memory follows the gaps and not the input. Input in order
// of start or of end costs constant time each; any other order costs one sort at the end.
class IntervalSet {
public:
    // Returns how long the set is known to be empty before the interval: negative if its start is
    // covered, and otherwise no less than it will be once everything has been added.
    [[gnu::always_inline]] std::int64_t add(Interval interval) {
        if (!items_.empty() && items_.back().start < interval.start &&
            interval.start <= items_.back().end) {
            items_.back().end = std::max(items_.back().end, interval.end);
            return -1;
        }
        while (!items_.empty() && items_.back().touches(interval)) {
            interval = interval.hull(items_.back());
            items_.pop_back();
        }
        std::int64_t gap = largest_figure;
        if (!items_.empty()) {
            if (items_.back().end < interval.start) {
                gap = interval.start - items_.back().end;
            } else {
                ordered_ = false;
            }
        }
        items_.push_back(interval);
        return gap;
    }

    void clear() {
        items_.erase_from(items_.begin());
        ordered_ = true;
    }

    // Their union. Leaves them empty.
    static IntervalSet join(std::span<IntervalSet* const> sets);

    // Valid until the set changes.
    Disjoint merged();

private:
    GrowingArray<Interval> items_;
    bool ordered_ = true;
};

// The intervals that touch a window, uncut.
Disjoint touching(Disjoint intervals, Interval window);

// Answers questions about windows that come in order and do not overlap, in one pass for them all.
class Sweep {
public:
    explicit Sweep(Disjoint intervals) : rest_(intervals) {}

    // Calls visit(Interval) for each part of the window that is covered.
    template <class Visit> void each_covered(Interval window, Visit visit) {
        auto item = rest_.begin();
        while (item != rest_.end() && item->end <= window.start) {
            ++item;
        }
        for (; item != rest_.end() && item->start < window.end; ++item) {
            visit(Interval{std::max(item->start, window.start), std::min(item->end, window.end)});
            if (item->end > window.end) {
                break;
            }
        }
        rest_ = {item, rest_.end()};
    }

    // Calls visit(Interval) for each part of the window that is not.
    template <class Visit> void each_gap(Interval window, Visit visit) {
        std::int64_t from = window.start;
        each_covered(window, [&](Interval part) {
            if (from < part.start) {
                visit(Interval{from, part.start});
            }
            from = part.end;
        });
        if (from < window.end) {
            visit(Interval{from, window.end});
        }
    }

    std::int64_t covered(Interval window) {
        std::int64_t length = 0;
        each_covered(window, [&](Interval part) { length += part.length(); });
        return length;
    }

private:
    Disjoint rest_;
};

} // namespace analysis
