// What the rules know about a capture, all on one basis of time, so that their findings rank
// fairly.
#pragma once

#include "thresholds.hpp"

#include <analysis/figures.hpp>

namespace advice {

// A column of amounts, where unknown or impossible reads as 0.
class Amounts {
public:
    Amounts(const msprof::Batch& table, const char* name) : column_(table.ints(name)) {}
    std::int64_t operator[](std::size_t row) const {
        return analysis::bounded(column_[row].value_or(0));
    }

private:
    msprof::Column<std::int64_t> column_;
};

// The upper of the two middle values; 0 if there are none.
std::int64_t median(std::vector<std::int64_t> values);

// `breakdown` for the whole capture, less what a slow first step spent on warming up.
struct DeviceTime {
    std::int64_t total = 0;
    std::int64_t compute = 0;
    std::int64_t communication = 0;
    std::int64_t exposed_communication = 0;
    std::int64_t exposed_copy = 0;
    std::int64_t idle = 0;
};

// Parts of the idle time, less warm-up. No time is in two of them.
struct IdleTime {
    std::int64_t input = 0;
    std::int64_t synchronize = 0;
    std::int64_t late_launches = 0;
    std::int64_t short_gaps = 0;
    std::int64_t no_launch = 0; // in long gaps, before work whose launch is not recorded
};

struct Step {
    std::int64_t number = 0;
    std::int64_t total = 0; // with its interval
    std::int64_t interval = 0;
};

// The device's fetches of a batch, after the first.
struct Fetches {
    std::int64_t count = 0;
    std::int64_t starved = 0; // found no batch ready
    std::int64_t stalled = 0; // the time that those waited
    std::int64_t covered = 0; // the time that the record covers
};

class Facts {
public:
    explicit Facts(const msprof::Capture& from);

    // Whether a rule that could recover this much should speak.
    bool matters(std::int64_t recoverable, const option::Real& least_share) const {
        return recoverable > 0 &&
               analysis::ratio(recoverable, basis) >= capture.option(least_share);
    }
    // "12.5%" of the basis.
    std::string share(std::int64_t time) const {
        return msprof::format_share(analysis::ratio(time, basis));
    }
    // Brings part of a total down to the basis, where the total covers more than that.
    std::int64_t on_basis(std::int64_t part, std::int64_t total) const;
    // Kernels run side by side, so a sum of their durations may cost less than that on the clock.
    std::int64_t on_clock(std::int64_t kernel_time) const;
    std::string_view text(msprof::Text id) const { return capture.text(id); }

    const msprof::Capture& capture;
    DeviceTime device;
    IdleTime idle;
    std::vector<Step> steps; // after the first
    std::int64_t steps_total = 0;
    Fetches fetches;
    std::int64_t kernels_total = 0; // summed durations of compute
    // The device's time if that is known, else the steps', the kernels' or the fetches'.
    std::int64_t basis = 0;

private:
    void read_breakdown();
    void read_idle_causes(std::int64_t warm_up);
    void read_steps();
    void read_fetches();
    void read_kernels();
};

// The part of `time` that `share` stands for.
std::int64_t scaled(std::int64_t time, double share);

} // namespace advice
