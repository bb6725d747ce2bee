// Which spans go into the trace, and where they lie on its clock.
#pragma once

#include "merge/rank_filter.hpp"
#include "report/report.hpp"

namespace host {

// The values of --steps and --window. Either may be empty.
class TraceFilter {
public:
    // Throws UsageError.
    TraceFilter(const std::string& steps, const std::string& window);

    bool limits_steps() const { return limits_steps_; }
    bool admits_step(Int step) const { return steps_.admits(step); }
    bool admits_time(std::int64_t start, std::int64_t end) const;

private:
    RankFilter steps_;
    bool limits_steps_;
    std::int64_t from_ = 0;
    std::int64_t to_ = INT64_MAX;
};

struct CaptureSelection {
    // Added to a start_ns, it gives the time in the trace. The captures of a run share a clock, and
    // each run begins at zero.
    std::int64_t shift_ns = 0;
    // The steps, as spans.
    Table steps;
    // The times of the chosen steps, rising and apart.
    std::vector<std::pair<std::int64_t, std::int64_t>> step_times;

    bool meets_chosen_step(std::int64_t start, std::int64_t end) const;
};

std::map<std::int64_t, CaptureSelection> select_captures(const Report& report,
                                                         const TraceFilter& filter);

// Times are cut to this, so that no sum of a start, a shift and a duration overflows.
constexpr std::int64_t bounded(std::int64_t time) {
    return std::clamp<std::int64_t>(time, 0, std::int64_t{1} << 61);
}

} // namespace host
