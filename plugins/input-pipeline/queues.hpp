// The two queues that a batch passes on its way from the pipeline to the device.
#pragma once

#include "series.hpp"

#include <msprof/phases.hpp>

namespace input_pipeline {

inline constexpr msprof::Table input_batches{
    {.name = "input_batches", .about = "a batch taken from the host queue", .detail = true},
    msprof::column::Text{"mode"},
    msprof::column::Int{"batch"},
    msprof::column::Int{"queue_size"},
    msprof::column::Int{"wait_ns"},
    msprof::column::Int{"push_ns"},
    msprof::column::Int{"total_ns"}};

// An exact sum of values that are not negative.
class Sum {
public:
    void add(Int value) {
        total_ += value.value_or(0);
        count_ += value ? 1 : 0;
    }
    // Each is unknown if nothing was added.
    Int total() const { return narrow(total_); }
    Int mean() const { return narrow((total_ + count_ / 2) / std::max<std::int64_t>(count_, 1)); }
    Float exact_mean() const {
        return count_ == 0 ? Float() : static_cast<double>(total_) / static_cast<double>(count_);
    }

private:
    Int narrow(__int128 value) const {
        return count_ == 0 || value >> 53 != 0 ? Int() : static_cast<std::int64_t>(value);
    }

    __int128 total_ = 0;
    std::int64_t count_ = 0;
};

// What those who took batches from a queue found.
struct Queue {
    std::int64_t batches = 0;
    std::int64_t empty = 0;
    Int full;
    Int capacity;
    bool began_empty = false;
    Sum fills;
    Sum waits;
    Sum stalls; // the waits on an empty queue, the first batch's left out

    // Only for the host queue. In "sink" mode a thread pushes its batches to the device; in "feed"
    // mode the training loop takes them.
    std::string_view mode;
    Sum pushes;
    Sum totals;
    std::vector<std::int64_t> stamps_ms; // of its batches, on the host's monotonic clock

    void take(Int fill, Int wait_ns) {
        waits.add(wait_ns);
        if (!fill) {
            return;
        }
        fills.add(fill);
        if (*fill == 0) {
            ++empty;
            began_empty |= batches == 0;
            stalls.add(batches == 0 ? std::nullopt : wait_ns);
        }
        ++batches;
    }

    // An empty first batch is warm-up, unless the queue never held anything.
    std::int64_t warm_up() const { return began_empty && empty < batches ? 1 : 0; }
    double empty_share() const {
        return static_cast<double>(empty - warm_up()) /
               static_cast<double>(std::max<std::int64_t>(batches - warm_up(), 1));
    }
};

// Also appends the batches to input_batches.
Queue read_host_queue(msprof::Capture& capture, const msprof::File& file, const char* mode,
                      bool keeps_stamps);

} // namespace input_pipeline
