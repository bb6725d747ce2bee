// Rules about the time in which the device waits, within steps and between them.
#include "rules.hpp"

#include <fmt/format.h>

namespace advice {
namespace {

using namespace msprof;
using analysis::accumulate;
using analysis::ratio;

struct LongGaps {
    std::int64_t stalls = 0; // the time in those of a millisecond or more
    std::string longest;     // a sentence with a leading space, or nothing
};

LongGaps long_gaps(const Facts& facts, std::string_view cause) {
    const Batch table = facts.capture.table("idle_gaps");
    const Amounts durations(table, "duration_ns");
    LongGaps gaps;
    std::int64_t longest = 0;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (facts.text(table.texts("cause")[row]) != cause) {
            continue;
        }
        accumulate(gaps.stalls, durations[row] >= 1'000'000 ? durations[row] : 0);
        if (durations[row] > longest) {
            longest = durations[row];
            const std::string_view host = facts.text(table.texts("host_activity")[row]);
            const bool explains = table.floats("host_share")[row] >= 0.5;
            gaps.longest =
                fmt::format(" The longest gap is {}, {} {}.", format_duration(longest),
                            explains ? "while the host was in" : "before",
                            short_name(explains ? host : facts.text(table.texts("next")[row])));
        }
    }
    return gaps;
}

std::int64_t fetch_stalls(const Facts& facts) {
    return facts.on_basis(facts.fetches.stalled, facts.fetches.covered);
}

struct Intervals {
    std::int64_t typical = 0;
    std::int64_t cost = 0;
};

// By the median, so that a checkpoint now and then is left to the rule for outlier steps.
Intervals step_intervals(const Facts& facts) {
    std::vector<std::int64_t> intervals;
    intervals.reserve(facts.steps.size());
    for (const Step& step : facts.steps) {
        intervals.push_back(step.interval);
    }
    const std::int64_t typical = median(intervals);
    std::int64_t total = 0;
    for (const std::int64_t interval : intervals) {
        accumulate(total, std::min(interval, 2 * typical));
    }
    return {typical, facts.on_basis(total, facts.steps_total)};
}

} // namespace

Verdict host_bound(const Facts& facts) {
    const std::int64_t late = facts.idle.late_launches;
    if (!facts.matters(late, option::host_bound_share)) {
        return {};
    }
    const Batch table = facts.capture.table("launches");
    std::int64_t launches = 0;
    std::int64_t shorter = 0;
    for (std::size_t row = 0; row < table.size(); ++row) {
        accumulate(launches, Amounts(table, "count")[row]);
        accumulate(shorter, Amounts(table, "short_count")[row]);
    }
    std::string evidence =
        "The device idles for " + format_duration(late) + " before work that is not yet launched.";
    if (shorter > 0) {
        evidence += fmt::format(" {} of {} launches take longer than their work.",
                                format_count(shorter), format_count(launches));
    }
    const LongGaps gaps = long_gaps(facts, "host_late");
    const bool stalls = (gaps.stalls - facts.idle.input - facts.idle.synchronize) * 2 > late;
    return Finding{"host-bound",
                   stalls ? "idle_gaps" : "idle_causes",
                   late,
                   "The device waits for the host to launch work for " + facts.share(late) +
                       " of the time",
                   evidence + gaps.longest,
                   stalls ? "A few long stalls make up most of it. See in idle_gaps what the host "
                            "does then, and move that off the launching thread or out of the loop."
                          : "Launch less: replay the step as a graph, compile the model so that "
                            "operators fuse, or raise the batch size. Recording stacks and shapes "
                            "slows the host too, so confirm it without them."};
}

Verdict synchronization(const Facts& facts) {
    const std::int64_t lost = facts.idle.synchronize;
    if (!facts.matters(lost, option::synchronize_share)) {
        return {};
    }
    return Finding{"synchronization",
                   "idle_causes",
                   lost,
                   "Synchronisation leaves the device idle for " + facts.share(lost) +
                       " of the time",
                   "The host waits for the device instead of launching ahead, which leaves " +
                       format_duration(lost) + " of gaps that queued work would have filled.",
                   "Take blocking calls out of the step: reading a value (.item(), .cpu(), "
                   "printing), blocking copies and explicit synchronisation. Read metrics every "
                   "few steps."};
}

Verdict input_starved(const Facts& facts) {
    // Whoever provides the device's queue has judged these fetches, knowing more about them.
    const Batch queues = facts.capture.table("input_queues");
    const bool judged =
        std::ranges::count(queues.texts("queue").values(), facts.capture.intern("device")) > 0;
    const std::int64_t fetching = judged ? 0 : fetch_stalls(facts);
    const std::int64_t lost = std::max(fetching, facts.idle.input);
    if (!facts.matters(lost, option::input_share)) {
        return {};
    }
    const bool seen_on_host = lost == facts.idle.input;
    return Finding{
        "input-starved",
        seen_on_host ? "idle_causes" : "input_waits",
        lost,
        "The device waits for input for " + facts.share(lost) + " of the time",
        seen_on_host
            ? "It idles for " + format_duration(lost) + " while the host fetches a batch."
            : fmt::format(
                  "{} of {} fetches after the first find no batch ready, and wait {} in {}.",
                  format_count(facts.fetches.starved), format_count(facts.fetches.count),
                  format_duration(facts.fetches.stalled), format_duration(facts.fetches.covered)),
        "Give the data loader more workers and a deeper prefetch, and decode or augment ahead of "
        "training or on the device."};
}

Verdict step_interval(const Facts& facts) {
    const auto [typical, cost] = step_intervals(facts);
    if (typical <= facts.capture.option(option::interval_ns) ||
        !facts.matters(cost, option::interval_share)) {
        return {};
    }
    return Finding{"step-interval",
                   "steps",
                   cost,
                   "The interval between steps takes " + facts.share(cost) + " of the time",
                   fmt::format("Over {} steps after the first, the forward pass begins a median of "
                               "{} after the previous step ended; a step takes {} on average.",
                               format_count(std::ssize(facts.steps)), format_duration(typical),
                               format_duration(facts.steps_total / std::ssize(facts.steps))),
                   "Have the next batch on the device before the step ends (prefetching, or "
                   "dataset sinking), and run callbacks and logging less often."};
}

// For captures that do not record launches, and so cannot say more.
Verdict idle_device(const Facts& facts) {
    const std::int64_t idle =
        facts.idle.no_launch - std::max(fetch_stalls(facts), step_intervals(facts).cost);
    if (!facts.matters(idle, option::idle_share)) {
        return {};
    }
    const std::string longest = long_gaps(facts, "other").longest;
    return Finding{"idle-device",
                   longest.empty() ? "breakdown" : "idle_gaps",
                   idle,
                   "The device is idle for " + facts.share(idle) + " of the time, cause unknown",
                   fmt::format("Of {} of idle time, {} has no recorded launch to explain it.{}",
                               format_duration(facts.device.idle), format_duration(idle), longest),
                   "The usual cause is a host that launches too slowly. Profile with host activity "
                   "on, and keep the full timeline, to see what the host does in the gaps. A "
                   "profiler that synchronises after each operator causes it too."};
}

Verdict outlier_steps(const Facts& facts) {
    constexpr std::size_t least_steps = 4;
    constexpr std::int64_t deviations = 6; // so that steps which always vary are no outliers
    std::vector<std::int64_t> times;
    times.reserve(facts.steps.size());
    for (const Step& step : facts.steps) {
        times.push_back(step.total);
    }
    const std::int64_t typical = median(times);
    for (std::int64_t& time : times) {
        time = std::abs(time - typical);
    }
    const std::int64_t spread = deviations * median(times);
    const double factor = facts.capture.option(option::outlier_factor);
    std::int64_t count = 0;
    std::int64_t excess = 0;
    Step worst;
    for (const Step& step : facts.steps) {
        if (ratio(step.total, typical) >= factor && step.total > typical + spread) {
            ++count;
            accumulate(excess, step.total - typical);
            worst = step.total > worst.total ? step : worst;
        }
    }
    const std::int64_t cost = facts.on_basis(excess, facts.steps_total);
    if (times.size() < least_steps || !facts.matters(cost, option::outlier_share)) {
        return {};
    }
    return Finding{
        "outlier-steps",
        "steps",
        cost,
        "Unusually slow steps cost " + facts.share(cost) + " of the time",
        fmt::format("Slow steps: {} of {} after the first. The slowest, step {}, takes "
                    "{} against a median of {}.",
                    format_count(count), format_count(std::ssize(times)), worst.number,
                    format_duration(worst.total), format_duration(typical)),
        "Look at what those steps add: a checkpoint, evaluation, garbage collection, a "
        "new epoch or compiling for a new shape. Do it less often or in the background."};
}

} // namespace advice
