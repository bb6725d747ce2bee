// Finds the operator that launched a kernel: the latest one to start before it.
#pragma once

#include <mindspore/operator_events.hpp>

#include <vector>

namespace gpu_events {

class Launchers {
public:
    // One execution of an operator. Small, because every one of them is kept.
    struct Run {
        std::int64_t start_ns;
        msprof::Text name;
        std::uint32_t duration_us; // rounded up

        static Run of(const mindspore::Execution& execution) {
            const std::int64_t us = (execution.duration_ns + 999) / 1000;
            return {execution.start_ns, execution.name,
                    static_cast<std::uint32_t>(std::min<std::int64_t>(us, UINT32_MAX))};
        }
    };

    Launchers() = default;

    // If executions were lost, the latest known one need not be the launcher. It then counts only
    // for kernels that start while it runs.
    Launchers(const msprof::Context& context, std::vector<std::vector<Run>> batches, bool whole);

    // For each kernel's start, its operator's name, or unknown.
    void find(std::span<const std::int64_t> starts_ns, std::span<msprof::Text> names) const;

private:
    // Slices of time hold a few runs each on average, so a search touches two cache lines.
    std::size_t slice_of(std::int64_t time_ns) const {
        return static_cast<std::size_t>(std::clamp(time_ns, first_ns_, last_ns_) - first_ns_) >>
               shift_;
    }

    std::vector<Run> runs_;             // by start
    std::vector<std::uint32_t> slices_; // where each begins in runs_, and where the last ends
    std::int64_t first_ns_ = INT64_MAX;
    std::int64_t last_ns_ = 0;
    int shift_ = 0;
    bool whole_ = true;
};

} // namespace gpu_events
