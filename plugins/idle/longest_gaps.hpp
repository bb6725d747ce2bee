// The longest gaps in the device's work, each with what the host was doing.
#pragma once

#include <analysis/launch_calls.hpp>

namespace idle {

// Device work that may turn out to end a gap.
struct Arrival {
    std::int64_t start;
    std::int64_t correlation;
    msprof::Text name;
};

struct Gap {
    analysis::Interval time;
    const char* cause = nullptr;
    msprof::Text next = msprof::Text::null;     // the work that ended it
    const analysis::HostSpan* launch = nullptr; // of that work
    const analysis::HostSpan* activity = nullptr;

    // Of work that starts at one instant, that launched first ends the gap.
    void consider_end(const msprof::Context& context, msprof::Text name,
                      const analysis::HostSpan* call);
};

class LongestGaps {
public:
    explicit LongestGaps(std::size_t count) : count_(count) {}

    // In order of time. Of equally long gaps, the earlier are kept.
    void offer(const Gap& gap);

    // The gaps in order of time, each with the host span that describes it best: the innermost that
    // covers at least half of it, on the launching thread if possible, else the one covering most.
    // `others` is work, in any order, that has not been considered as their ends.
    std::vector<Gap> explain(const msprof::Context& context,
                             std::span<const analysis::HostSpan> host,
                             std::span<const Arrival> others) &&;

private:
    std::size_t count_;
    std::vector<Gap> heap_; // the first to be displaced is in front
};

} // namespace idle
