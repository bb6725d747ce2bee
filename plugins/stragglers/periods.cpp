#include "periods.hpp"

#include <map>

namespace cluster {
namespace {

// The device's part of a step leaves out the wait for its first batch. Later steps make up for that
// by comparison with other ranks; the first, which ranks enter at different times, cannot.
std::vector<Period> with_whole_first_step(const Recording& member, std::vector<Period> periods) {
    if (!periods.empty()) {
        Period& first = periods.front();
        const auto step = std::ranges::find(member.steps, first.number, &Step::number);
        if (step != member.steps.end()) {
            first.total = std::max(first.total, static_cast<double>(step->total.value_or(0)));
        }
    }
    return periods;
}

std::vector<Period> from_step_trace(const Recording& member) {
    std::vector<Period> periods;
    for (const Step& step : member.steps) {
        if (step.total && step.forward_backward) {
            const std::int64_t own = step.interval.value_or(0) + *step.forward_backward;
            const std::int64_t total = std::max(*step.total, own);
            periods.push_back({step.number, static_cast<double>(total),
                               static_cast<double>(*step.forward_backward),
                               static_cast<double>(total - own)});
        }
    }
    return periods;
}

Mark interpolate(const std::vector<Mark>& marks, std::int64_t time) {
    const auto after = std::ranges::lower_bound(marks, time, {}, &Mark::time);
    if (after == marks.begin() || after == marks.end()) {
        return after == marks.end() ? marks.back() : marks.front();
    }
    const Mark& before = after[-1];
    const double part =
        static_cast<double>(time - before.time) / static_cast<double>(after->time - before.time);
    return {time, std::lerp(before.exposed, after->exposed, part),
            std::lerp(before.compute, after->compute, part)};
}

// A few ends of collectives, about evenly spaced over the time that most members recorded.
std::vector<std::int64_t> stretch_edges(const Members& members) {
    constexpr std::int64_t most_stretches = 6;
    constexpr std::int64_t slack_ns = 200'000;
    std::vector<std::int64_t> firsts;
    std::vector<std::int64_t> lasts;
    for (const Recording* member : members) {
        firsts.push_back(-(member->marks.front().time + member->shift)); // for the upper median
        lasts.push_back(member->marks.back().time + member->shift);
    }
    const std::int64_t first = -median(firsts) - slack_ns;
    const std::int64_t last = median(lasts) + slack_ns;
    std::vector<std::int64_t> edges;
    for (const Mark& mark : members.front()->marks) {
        const std::int64_t time = mark.time + members.front()->shift;
        if (time >= first && time <= last &&
            (edges.empty() || time - edges.back() > (last - first) / (most_stretches + 1))) {
            edges.push_back(time);
        }
    }
    return edges;
}

std::vector<Period> from_marks(const Recording& member, const std::vector<std::int64_t>& edges) {
    std::vector<Period> periods;
    for (std::size_t index = 1; index < edges.size(); ++index) {
        const Mark from = interpolate(member.marks, edges[index - 1] - member.shift);
        const Mark to = interpolate(member.marks, edges[index] - member.shift);
        const auto total = static_cast<double>(to.time - from.time);
        if (total > 0.99 * static_cast<double>(edges[index] - edges[index - 1])) {
            periods.push_back({static_cast<std::int64_t>(index), total, to.compute - from.compute,
                               to.exposed - from.exposed});
        }
    }
    return periods;
}

// The most members that show their compute and share a clock.
Members on_one_clock(const Members& job) {
    std::map<std::int64_t, Members> by_clock;
    Members most;
    for (Recording* member : job) {
        if (!member->marks.empty()) {
            by_clock[member->clock->capture].push_back(member);
        }
    }
    for (auto& [clock, members] : by_clock) {
        if (members.size() > most.size()) {
            most = std::move(members);
        }
    }
    return most;
}

} // namespace

Periods periods_of(const Members& job) {
    Periods best{.of_member = std::vector<std::vector<Period>>(job.size())};
    std::size_t most = 0;
    const auto consider = [&](Source source, auto periods_of_member) {
        if (most == job.size()) {
            return;
        }
        Periods periods{source};
        std::size_t covered = 0;
        for (const Recording* member : job) {
            covered += periods.of_member.emplace_back(periods_of_member(*member)).empty() ? 0 : 1;
        }
        if (covered > most) {
            most = covered;
            best = std::move(periods);
        }
    };
    consider(Source::breakdown, [](const Recording& member) { return member.summarised; });
    consider(Source::breakdown, [](const Recording& member) {
        return with_whole_first_step(member, member.measured);
    });
    consider(Source::step_trace, from_step_trace);
    if (const Members linked = on_one_clock(job); linked.size() > 1) {
        const std::vector<std::int64_t> edges = stretch_edges(linked);
        consider(Source::collectives, [&](const Recording& member) {
            const bool comparable = !member.marks.empty() && member.clock == linked.front()->clock;
            return comparable ? from_marks(member, edges) : std::vector<Period>();
        });
    }
    return best;
}

} // namespace cluster
