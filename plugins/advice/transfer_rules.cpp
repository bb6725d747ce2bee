// Rules about the time in which the device only communicates or copies.
#include "rules.hpp"

#include <fmt/format.h>

#include <map>

namespace advice {
namespace {

using namespace msprof;
using analysis::accumulate;
using analysis::bounded;
using analysis::ratio;

bool is_point_to_point(std::string_view type) {
    return type == "send" || type == "receive" || type == "send_receive";
}

std::int64_t recorded_receives(const Facts& facts) {
    const Batch table = facts.capture.table("recorded_breakdown");
    std::int64_t total = 0;
    for (const std::int64_t time : table.ints("exposed_receive_ns").values()) {
        accumulate(total, time);
    }
    return total;
}

} // namespace

Verdict exposed_communication(const Facts& facts) {
    const DeviceTime& time = facts.device;
    if (time.compute == 0 ||
        !facts.matters(time.exposed_communication, option::communication_share)) {
        return {};
    }
    const Batch table = facts.capture.table("communication");
    const auto types = table.texts("type");
    const Amounts totals(table, "total_ns");
    std::map<std::string_view, std::int64_t> by_type;
    std::int64_t all = 0;
    for (std::size_t row = 0; row < table.size(); ++row) {
        accumulate(by_type[facts.text(types[row])], totals[row]);
        accumulate(all, totals[row]);
    }
    const auto most = std::ranges::max_element(by_type, {}, [](auto& type) { return type.second; });
    const std::int64_t hidden = bounded(time.communication - time.exposed_communication);
    std::string evidence =
        fmt::format("{} of {} of communication runs while nothing computes, against {} of compute.",
                    format_duration(time.exposed_communication),
                    format_duration(time.communication), format_duration(time.compute));
    if (most != by_type.end() && most->first != "collective" && !most->first.empty()) {
        evidence +=
            fmt::format(" {} of it is {}.", format_share(ratio(most->second, all)), most->first);
    }
    const char* advice =
        "Overlap it with compute: reduce gradients in buckets during the backward "
        "pass, and prefetch sharded parameters. If some rank arrives late, fix that first.";
    if ((most != by_type.end() && is_point_to_point(most->first)) ||
        recorded_receives(facts) * 4 > time.exposed_communication) {
        advice = "Sends and receives mostly wait for the other side. In a pipeline, balance the "
                 "stages, use more micro-batches or interleave them.";
    } else if (time.exposed_communication > time.compute - hidden) {
        advice = "There is too little compute to hide it behind. Check whether some rank arrives "
                 "late; if none does, communicate less: a larger batch per rank, gradient "
                 "accumulation, or 16-bit gradients.";
    }
    return Finding{"exposed-communication",
                   "breakdown",
                   time.exposed_communication,
                   "Exposed communication takes " + facts.share(time.exposed_communication) +
                       " of the time",
                   evidence,
                   advice};
}

// Each costs its latency, which is its shortest run: the rest is waiting for other ranks, and
// merging does not remove that.
Verdict small_collectives(const Facts& facts) {
    constexpr std::int64_t least_per_step = 10;
    const Batch table = facts.capture.table("communication");
    const auto types = table.texts("type");
    const auto sizes = table.ints("size_bytes");
    const Amounts counts(table, "count");
    const Amounts totals(table, "total_ns");
    const Amounts shortest(table, "min_ns");
    const std::int64_t limit = facts.capture.option(option::small_collective_bytes);
    std::int64_t count = 0;
    std::int64_t latency = 0;
    std::int64_t all = 0;
    for (std::size_t row = 0; row < table.size(); ++row) {
        const std::string_view type = facts.text(types[row]);
        accumulate(all, totals[row]);
        if (sizes[row] && *sizes[row] < limit && type != "barrier" && !is_point_to_point(type) &&
            counts[row] > 0) {
            accumulate(count, counts[row]);
            accumulate(latency, std::min(shortest[row], totals[row] / counts[row]) * counts[row]);
        }
    }
    const std::int64_t cost = scaled(latency, ratio(facts.device.exposed_communication, all));
    if (count < least_per_step * (std::ssize(facts.steps) + 1) ||
        !facts.matters(cost, option::small_collective_share)) {
        return {};
    }
    return Finding{"small-collectives",
                   "communication",
                   cost,
                   "Small collectives take " + facts.share(cost) + " of the time",
                   fmt::format("{} collectives move less than {} each. Their latency, without "
                               "waiting for other ranks, is {} each and {} in all.",
                               format_count(count), format_bytes(limit),
                               format_duration(latency / count), format_duration(latency)),
                   "Merge them: raise the gradient bucket or fusion size, and reduce metrics and "
                   "normalisation statistics together or less often."};
}

Verdict slow_copies(const Facts& facts) {
    const std::int64_t exposed = facts.device.exposed_copy;
    if (!facts.matters(exposed, option::copy_share)) {
        return {};
    }
    const Batch table = facts.capture.table("kernels");
    const auto kinds = table.texts("kind");
    const auto names = table.texts("name");
    const Amounts totals(table, "total_ns");
    Tally copies;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (kinds[row] == kind::copy) {
            copies.add(facts.text(names[row]), totals[row]);
        }
    }
    const std::string leaders = copies.leaders();
    const bool pageable = copies.first().find("Pageable") != std::string_view::npos;
    return Finding{"slow-copies",
                   "kernels",
                   exposed,
                   "Copies hold up the device for " + facts.share(exposed) + " of the time",
                   "For " + format_duration(exposed) + " the device does nothing but copy." +
                       (leaders.empty() ? "" : " The longest in all: " + leaders + "."),
                   pageable ? "Copy from pinned memory (pin_memory=True), without blocking "
                              "(non_blocking=True), and one batch ahead on a stream of its own."
                            : "Copy ahead of need on a stream of its own, keep tensors on the "
                              "device, and send them in a smaller type."};
}

} // namespace advice
