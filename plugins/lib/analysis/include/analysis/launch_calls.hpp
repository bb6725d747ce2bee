// Finding the host call that launched a piece of device work.
#pragma once

#include <analysis/intervals.hpp>
#include <msprof/context.hpp>

namespace analysis {

struct HostSpan {
    Interval time;
    msprof::Text name = msprof::Text::null;
    msprof::Text lane = msprof::Text::null;
};

class LaunchCalls {
public:
    void add(std::int64_t correlation, const HostSpan& span) {
        calls_.push_back({correlation, span});
    }

    // Call it once, between the last add() and the first find().
    void index(const msprof::Context& context);

    // Of host spans that share the correlation, the one that began last; null if there is none.
    // Quickest when correlations are asked for in order.
    const HostSpan* find(std::int64_t correlation);

    bool empty() const { return calls_.empty(); }

private:
    struct Call {
        std::int64_t correlation;
        HostSpan span;
    };

    GrowingArray<Call> calls_;
    std::size_t last_found_ = 0;
};

} // namespace analysis
