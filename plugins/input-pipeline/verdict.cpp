#include "verdict.hpp"

#include <msprof/text.hpp>

namespace input_pipeline {
namespace {

using msprof::format_count;
using msprof::format_share;

// With fewer batches than this, an empty queue may be no more than a slow start.
constexpr std::int64_t convincing_batches = 10;

// Searches from the end of the pipeline towards its sources. A stage whose output queue runs low is
// a bottleneck unless one of its inputs runs low too: then it is only waiting.
class StageSearch {
public:
    StageSearch(const std::vector<Stage>& stages, const Thresholds& thresholds)
        : stages_(stages), thresholds_(thresholds), inputs_(stages.size() + 1) {
        for (std::size_t i = 0; i < stages.size(); ++i) {
            const auto parent =
                std::ranges::lower_bound(stages, stages[i].parent.value_or(-1), {}, &Stage::id);
            const bool listed = parent != stages.end() && parent->id == stages[i].parent;
            inputs_[listed ? parent - stages.begin() : stages.size()].push_back(i);
        }
        // One parent each means that no cycle can be reached from the top.
        std::vector<std::size_t> starved;
        const std::size_t last_queues = visit_inputs(stages.size(), starved);
        keeps_up = last_queues > 0 && starved.empty();
        for (std::size_t next = 0; next < starved.size(); ++next) {
            const std::size_t known = starved.size();
            const std::size_t stage = starved[next];
            const bool was_unsure = std::exchange(unsure_, false);
            visit_inputs(stage, starved);
            if (starved.size() == known && !unsure_) {
                bottlenecks.push_back(&stages[stage]);
            }
            unsure_ |= was_unsure;
        }
        keeps_up &= !unsure_;
        std::ranges::stable_sort(bottlenecks, {},
                                 [](const Stage* stage) { return stage->share(); });
    }

    bool keeps_up = false;                 // the last queues are known to be well filled
    std::vector<const Stage*> bottlenecks; // emptiest first

private:
    // Looks at the queues that feed a stage, through stages that have none, and counts them.
    std::size_t visit_inputs(std::size_t stage, std::vector<std::size_t>& starved) {
        std::size_t queues = 0;
        std::vector<std::size_t> pending = inputs_[stage];
        for (std::size_t next = 0; next < pending.size(); ++next) {
            const std::size_t index = pending[next];
            const Stage& input = stages_[index];
            if (!input.has_queue) {
                pending.insert(pending.end(), inputs_[index].begin(), inputs_[index].end());
                continue;
            }
            ++queues;
            const auto samples = std::ssize(input.fills.values);
            if (!input.share() || (samples != 0 && samples < thresholds_.min_samples)) {
                unsure_ = true;
            } else if (input.share() < thresholds_.low_fill_share) {
                starved.push_back(index);
            }
        }
        return queues;
    }

    const std::vector<Stage>& stages_;
    const Thresholds& thresholds_;
    std::vector<std::vector<std::size_t>> inputs_; // the last entry lists the roots
    bool unsure_ = false;
};

std::string label(const Stage& stage) {
    return stage.type + " (stage " + std::to_string(stage.id) + ")";
}

std::string name_bottlenecks(const std::vector<const Stage*>& stages) {
    constexpr std::size_t shown = 3;
    std::string names;
    for (std::size_t i = 0; i < std::min(shown, stages.size()); ++i) {
        names += (i == 0 ? "" : i + 1 == stages.size() ? " and " : ", ") + label(*stages[i]);
    }
    if (stages.size() > shown) {
        names += " and " + std::to_string(stages.size() - shown) + " more";
    }
    return (stages.size() == 1 ? "its bottleneck is " : "its bottlenecks are ") + names;
}

std::string advise(const Stage& stage, bool host_is_busy) {
    if (host_is_busy) {
        return "The host has no CPU time to spare, so more workers will not help: make " +
               label(stage) + " cheaper, do its work ahead of training, or free the host.";
    }
    std::string advice = "Raise num_parallel_workers of " + label(stage);
    if (stage.workers) {
        advice += " from " + std::to_string(*stage.workers);
    }
    if (stage.type.starts_with("Map")) {
        return advice + ", and replace Python transforms in it with built-in ones.";
    }
    if (stage.type.starts_with("Batch")) {
        return advice + ", and raise the prefetch size (dataset.config.set_prefetch_size).";
    }
    if (stage.type.starts_with("Generator")) {
        return advice + ", speed up its Python code, or convert the data to MindRecord.";
    }
    return advice + "; if it reads files, move them to faster storage.";
}

std::string describe(const char* name, const Queue& queue) {
    return std::string("The ") + name + " queue was empty for " +
           format_count(queue.empty - queue.warm_up()) + " of " +
           format_count(queue.batches - queue.warm_up()) + " batches" +
           (queue.warm_up() != 0 ? " after the first. " : ". ");
}

std::string gather_evidence(const Observations& seen, const StageSearch& search, bool blames) {
    std::string text;
    if (seen.host.batches > 0) {
        text += describe("host", seen.host);
    }
    if (seen.device.batches > 0) {
        text += describe("device", seen.device);
    }
    if (blames && !search.bottlenecks.empty()) {
        const Stage& stage = *search.bottlenecks.front();
        text += "The output queue of " + label(stage) + " was " + format_share(*stage.share()) +
                " full on average, and no input held it back. ";
    } else if (search.keeps_up) {
        text += "The last stage's queue was well filled. ";
    } else if (search.bottlenecks.empty()) {
        text += "The stages' queues have too few samples to single one out. ";
    }
    if (seen.host_busy_share) {
        text += "The host's CPUs were " + format_share(*seen.host_busy_share) + " busy. ";
    }
    return std::string(msprof::trim(text));
}

const char* severity_of(const Queue& queue) {
    return queue.batches < convincing_batches ? "low"
           : queue.empty_share() > 0.7        ? "high"
                                              : "medium";
}

Verdict blame_pipeline(const Observations& seen, const StageSearch& search, bool host_is_busy) {
    // What the device met says most about the cost; a starved host queue may not have reached it.
    const Queue& nearest = seen.device.batches > 0 ? seen.device : seen.host;
    Verdict verdict{.severity = nearest.empty_share() > 0 ? severity_of(nearest) : "low",
                    .summary = seen.host.batches > 0 ? "The input pipeline starves the host queue"
                               : seen.device.batches > 0
                                   ? "The input pipeline starves the device queue"
                                   : "The input pipeline's queues run low"};
    if (seen.device.batches > 0 || seen.host.mode == "feed") {
        verdict.recoverable_ns = nearest.stalls.total();
    }
    if (search.bottlenecks.empty()) {
        verdict.advice = "Raise num_parallel_workers of the dataset's stages; profile more batches "
                         "to learn which is the slowest.";
    } else {
        verdict.summary += ": " + name_bottlenecks(search.bottlenecks);
        verdict.advice = advise(*search.bottlenecks.front(), host_is_busy);
        verdict.evidence_table = "input_stages";
    }
    return verdict;
}

} // namespace

Verdict judge(const Observations& seen, const Thresholds& thresholds) {
    const StageSearch search(seen.stages, thresholds);
    const bool device_starves = seen.device.empty_share() > thresholds.device_empty_share;
    // The queue nearest the pipeline's end is the best witness of its speed.
    const bool too_slow = seen.host.batches > 0
                              ? seen.host.empty_share() > thresholds.host_empty_share
                          : seen.device.batches > 0 ? device_starves
                                                    : !search.bottlenecks.empty();
    const bool has_batches = seen.host.batches > 0 || seen.device.batches > 0;
    Verdict verdict{.severity = "info",
                    .summary = "The input pipeline is healthy",
                    .evidence_table = has_batches ? "input_queues" : "input_stages"};
    if (too_slow) {
        verdict = blame_pipeline(seen, search, seen.host_busy_share > thresholds.busy_share);
    } else if (device_starves) {
        verdict = {.severity = severity_of(seen.device),
                   .summary =
                       "The input pipeline keeps up, but the transfer to the device does not",
                   .advice = "Send fewer bytes per batch, for example images as uint8 that are "
                             "converted on the device.",
                   .recoverable_ns = seen.device.stalls.total()};
    } else if (!has_batches && !search.keeps_up) {
        verdict.summary = "The input pipeline has too few samples for a verdict";
        verdict.advice = "Profile more batches, or sample more often with "
                         "dataset.config.set_monitor_sampling_interval.";
    }
    verdict.evidence = gather_evidence(seen, search, too_slow);
    return verdict;
}

} // namespace input_pipeline
