// What a device was doing, and how a window of time divides among those things.
#pragma once

#include <analysis/intervals.hpp>
#include <msprof/span.hpp>

#include <optional>

namespace analysis {

struct Division {
    std::int64_t total = 0;
    std::int64_t compute = 0;
    std::int64_t communication = 0;
    std::int64_t exposed_communication = 0; // not covered by compute
    std::int64_t exposed_copy = 0;          // covered by neither

    std::int64_t idle() const { return total - compute - exposed_communication - exposed_copy; }

    Division& operator+=(const Division& other);
    Division& operator-=(const Division& other);
    bool operator==(const Division&) const = default;
};

class Activity {
public:
    // `kind` is one of the three kinds of device work.
    void add(msprof::Text kind, Interval interval) { set_of(kind).add(interval); }
    Disjoint merged(msprof::Text kind) { return set_of(kind).merged(); }

    // All their work together. Leaves them empty.
    static Activity join(std::span<Activity* const> pieces);
    // Adds the work of `other` that touches the window.
    void include(Activity& other, Interval window);

    // From the first start to the last end, of the work that touches the window, cut to it.
    std::optional<Interval> extent(Interval window);

    Division divide(Interval window);
    // In one pass, however the windows overlap.
    std::vector<Division> divide(std::span<const Interval> windows);

private:
    IntervalSet& set_of(msprof::Text kind) {
        return sets_[msprof::index_of(kind) - msprof::index_of(msprof::kind::compute)];
    }

    std::array<IntervalSet, 3> sets_;
};

} // namespace analysis
