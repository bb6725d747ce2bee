#include "launchers.hpp"

#include <numeric>

namespace gpu_events {

Launchers::Launchers(const msprof::Context& context, std::vector<std::vector<Run>> batches,
                     bool whole)
    : whole_(whole) {
    std::size_t count = 0;
    for (const auto& batch : batches) {
        count += batch.size();
        for (const Run& run : batch) {
            first_ns_ = std::min(first_ns_, run.start_ns);
            last_ns_ = std::max(last_ns_, run.start_ns);
        }
    }
    if (count == 0) {
        return;
    }
    if (count > UINT32_MAX) {
        throw std::length_error("the capture has more than 2^32 operator executions");
    }
    while (slice_of(last_ns_) > count / 4) {
        ++shift_;
    }

    // A counting sort by slice. The counts are stored two places on, so that placing the runs
    // leaves each slice's beginning at its own index.
    slices_.resize(slice_of(last_ns_) + 3);
    for (const auto& batch : batches) {
        for (const Run& run : batch) {
            ++slices_[slice_of(run.start_ns) + 2];
        }
    }
    std::partial_sum(slices_.begin(), slices_.end(), slices_.begin());
    runs_.resize(count);
    for (auto& batch : batches) {
        for (const Run& run : std::exchange(batch, {})) {
            runs_[slices_[slice_of(run.start_ns) + 1]++] = run;
        }
    }
    slices_.pop_back();

    const auto earlier = [&](const Run& a, const Run& b) {
        if (a.start_ns != b.start_ns) [[likely]] {
            return a.start_ns < b.start_ns;
        }
        return std::pair(a.duration_us, context.text(a.name)) <
               std::pair(b.duration_us, context.text(b.name));
    };
    constexpr std::size_t share = 8192;
    const std::size_t slice_count = slices_.size() - 1;
    context.parallel((slice_count + share - 1) / share, [&](std::size_t part) {
        for (std::size_t i = part * share; i < std::min(slice_count, (part + 1) * share); ++i) {
            std::sort(runs_.begin() + slices_[i], runs_.begin() + slices_[i + 1], earlier);
        }
    });
}

void Launchers::find(std::span<const std::int64_t> starts_ns, std::span<msprof::Text> names) const {
    if (runs_.empty()) {
        return;
    }
    constexpr std::size_t ahead = 8;
    for (std::size_t i = 0; i < starts_ns.size(); ++i) {
        // Launches are listed by name, so neighbours lie a step apart and would miss the cache.
        if (i + 2 * ahead < starts_ns.size()) {
            __builtin_prefetch(&slices_[slice_of(starts_ns[i + 2 * ahead])]);
            const std::uint32_t* const slice = &slices_[slice_of(starts_ns[i + ahead])];
            __builtin_prefetch(runs_.data() + slice[0]);
            __builtin_prefetch(runs_.data() + slice[1]);
        }
        const std::int64_t start = starts_ns[i];
        const std::size_t slice = slice_of(start);
        const auto after =
            std::ranges::upper_bound(runs_.begin() + slices_[slice],
                                     runs_.begin() + slices_[slice + 1], start, {}, &Run::start_ns);
        if (after == runs_.begin()) {
            continue;
        }
        const Run& run = after[-1];
        if (whole_ || (start - run.start_ns) / 1000 < run.duration_us) {
            names[i] = run.name;
        }
    }
}

} // namespace gpu_events
