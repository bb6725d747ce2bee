#include "longest_gaps.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <tuple>

namespace idle {
namespace {

using analysis::HostSpan;

bool longer(const Gap& a, const Gap& b) {
    return std::pair(-a.time.length(), a.time.start) < std::pair(-b.time.length(), b.time.start);
}

// Less is better.
auto fit(const Gap& gap, const HostSpan& span) {
    const std::int64_t covered = span.time.within(gap.time).length();
    const bool dominates = covered * 2 >= gap.time.length();
    const bool launches = gap.launch != nullptr && gap.launch->lane == span.lane;
    return std::tuple(dominates ? -gap.time.length() : -covered, !launches, span.time.length(),
                      span.time.start);
}

bool describes_better(const msprof::Context& context, const Gap& gap, const HostSpan& span) {
    if (gap.activity == nullptr) {
        return true;
    }
    const auto order = fit(gap, span) <=> fit(gap, *gap.activity);
    return order != 0 ? order < 0 : context.text(span.name) < context.text(gap.activity->name);
}

} // namespace

void Gap::consider_end(const msprof::Context& context, msprof::Text name, const HostSpan* call) {
    const auto launched = [](const HostSpan* span) {
        return span != nullptr ? span->time.start : INT64_MAX;
    };
    if (launched(call) != launched(launch)
            ? launched(call) < launched(launch)
            : next == msprof::Text::null || context.text(name) < context.text(next)) {
        next = name;
        launch = call;
    }
}

void LongestGaps::offer(const Gap& gap) {
    if (heap_.size() == count_) {
        if (count_ == 0 || !longer(gap, heap_.front())) {
            return;
        }
        std::ranges::pop_heap(heap_, longer);
        heap_.pop_back();
    }
    heap_.push_back(gap);
    std::ranges::push_heap(heap_, longer);
}

std::vector<Gap> LongestGaps::explain(const msprof::Context& context,
                                      std::span<const HostSpan> host,
                                      std::span<const Arrival> others) && {
    std::vector<Gap> gaps = std::move(heap_);
    std::ranges::sort(gaps, {}, [](const Gap& gap) { return gap.time.start; });
    boost::unordered_flat_map<std::int64_t, Gap*> by_end;
    for (Gap& gap : gaps) {
        by_end.emplace(gap.time.end, &gap);
    }
    for (const Arrival& arrival : others) {
        if (const auto ended = by_end.find(arrival.start); ended != by_end.end()) {
            ended->second->consider_end(context, arrival.name, nullptr);
        }
    }
    for (const HostSpan& span : host) {
        auto gap = std::ranges::partition_point(
            gaps, [&](const Gap& earlier) { return earlier.time.end <= span.time.start; });
        for (; gap != gaps.end() && gap->time.start < span.time.end; ++gap) {
            if (describes_better(context, *gap, span)) {
                gap->activity = &span;
            }
        }
    }
    return gaps;
}

} // namespace idle
