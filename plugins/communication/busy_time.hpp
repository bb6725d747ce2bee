// How long the device computed within any window. Other analyses hold the same millions of
// intervals at the same time, so these are packed into a quarter of the room.
#pragma once

#include <analysis/intervals.hpp>

#include <optional>

namespace communication {

class BusyTime {
public:
    void add(analysis::Interval time) {
        recent_.add(time);
        if (++count_ % run_size == 0) [[unlikely]] {
            pack();
        }
    }

    // Ends the adding. From the first start to the last end, if there was any.
    std::optional<analysis::Interval> finish();

    // After finish(). Windows come in order and do not overlap.
    std::int64_t within(analysis::Interval window);

private:
    static constexpr std::size_t run_size = 1 << 14;

    // Disjoint intervals in order, as the distances between their edges, seven bits to a byte.
    struct Run {
        analysis::Interval first;
        std::vector<std::uint8_t> rest;
        std::size_t read = 0;

        // Drops `first` for the next; false if there is none.
        bool advance();
    };

    void pack();

    std::size_t count_ = 0;
    analysis::IntervalSet recent_;
    std::int64_t last_end_ = INT64_MIN;
    std::vector<Run> runs_; // after finish(), a heap with the earliest in front
};

} // namespace communication
