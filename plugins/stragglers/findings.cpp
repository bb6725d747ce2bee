#include "findings.hpp"

#include "jobs.hpp"
#include "peers.hpp"

#include <analysis/job_findings.hpp>
#include <analysis/severity.hpp>
#include <msprof/text.hpp>

#include <map>

namespace cluster {
namespace {

using msprof::format_share;

std::int64_t whole(double ns) {
    constexpr auto most = static_cast<double>(analysis::largest_figure);
    return std::llround(std::clamp(ns, -most, most));
}

std::string duration(double ns) { return msprof::format_duration(whole(ns)); }

// One job, and the findings about it.
class Judge {
public:
    Judge(msprof::Job& job, const Members& members, const Thresholds& thresholds)
        : job_(job), thresholds_(thresholds), periods_(periods_of(members)),
          unit_(periods_.source == Source::collectives ? "period" : "step") {
        ranks_.reserve(members.size());
        for (std::size_t index = 0; index < members.size(); ++index) {
            const Rank& rank = ranks_.emplace_back(members[index], periods_.of_member[index]);
            shows_waiting_ |= rank.sum(&Period::exposed) > 0;
            synchronous_ |= std::ranges::any_of(rank.recording->steps, [](const Step& step) {
                return step.forward_backward.has_value();
            });
            if (rank.recording->stage && !rank.periods.empty()) {
                stages_[*rank.recording->stage].push_back(&ranks_.back());
            }
        }
        synchronous_ |= shows_waiting_ || world_size(members) > 1;
    }

    void run(std::int64_t number) {
        // Processes that never meet cannot hold each other up.
        if (synchronous_) {
            for (const auto& [stage, peers] : stages_) {
                compare(peers, periods_.source, thresholds_.noise);
            }
            find_stragglers();
            find_imbalance();
        }
        for (const Rank& rank : ranks_) {
            add_rows(number, rank);
        }
    }

private:
    // How much later than its peers the rank is in each period, or 0 if it is no straggler.
    double delay_of(const Rank& rank) const {
        const auto stands_out = [&](const Excess& excess, double least) {
            return excess.beyond_noise && excess.amount >= least * excess.typical &&
                   excess.amount >= thresholds_.min_share * rank.mean(&Period::total);
        };
        double delay = stands_out(rank.own, thresholds_.min_slowdown) ? rank.own.amount : 0;
        // Slow kernels delay nobody if the device has time to spare.
        if (stands_out(rank.compute, thresholds_.min_slowdown) &&
            (!shows_waiting_ || rank.own.amount > rank.compute.amount / 4)) {
            delay = std::max(delay, rank.compute.amount);
        }
        if (stands_out(rank.interval, thresholds_.min_interval_excess)) {
            delay = std::max(delay, rank.interval.amount);
        }
        // Where collectives show who waited, they must bear it out.
        const Waiting& waiting = rank.recording->waiting;
        const auto periods = static_cast<double>(rank.own.periods);
        return waiting.met_peers > 0 && waiting.lateness < delay * periods / 10 ? 0 : delay;
    }

    void find_stragglers() {
        constexpr std::size_t most_findings = 16;
        std::vector<std::pair<double, Rank*>> late;
        for (const auto& [stage, peers] : stages_) {
            for (Rank* rank : peers) {
                const double delay = delay_of(*rank);
                if (delay <= 0) {
                    continue;
                }
                // Some summaries count the wait for input as compute, so input is tested first.
                if (rank->input >= std::max(0.4 * delay, 0.8 * rank->compute.amount)) {
                    rank->cause = "input";
                } else {
                    rank->cause = rank->compute.amount >= delay / 2 ? "compute" : "host";
                }
                late.emplace_back(delay, rank);
            }
        }
        std::ranges::stable_sort(late, std::greater(), [](const auto& item) { return item.first; });
        if (late.size() > most_findings) {
            job_.note({}, "further stragglers have a cause in the table stragglers, but no finding",
                      static_cast<std::int64_t>(late.size() - most_findings));
            late.resize(most_findings);
        }
        for (const auto& [delay, rank] : late) {
            add_straggler(*rank, delay);
        }
    }

    std::string evidence_for(const Rank& rank, double delay) const {
        const auto against = [&](const Excess& excess) {
            return duration(excess.typical + excess.amount) + " per " + unit_ + " against " +
                   duration(excess.typical) + " for its peers";
        };
        std::string text;
        const Excess* basis = &rank.own;
        if (rank.cause == "compute") {
            basis = &rank.compute;
            text = "It computes for " + against(rank.compute) + ".";
        } else if (rank.cause == "host") {
            text = "Its kernels do not account for it: the device idles for " +
                   duration(delay - rank.compute.amount) + " more per " + unit_ +
                   " than its peers'.";
        } else if (rank.interval.amount >= rank.input) {
            basis = &rank.interval;
            const auto count = static_cast<double>(stages_.at(*rank.recording->stage).size());
            const double mean = basis->typical + basis->amount / count;
            text = "Its step interval is " + against(*basis) + ", " +
                   format_share((basis->typical + basis->amount) / mean - 1) + " above the mean.";
        } else {
            text = "It spends about " + duration(rank.input) + " more per " + unit_ +
                   " fetching batches than its peers.";
        }
        text += " It is behind them in " + std::to_string(basis->periods_over) + " of " +
                std::to_string(basis->periods) + ' ' + unit_ + "s";
        if (const Waiting& waiting = rank.recording->waiting; waiting.met_peers > 0) {
            text += " and arrives last at " + msprof::format_count(waiting.arrived_last) + " of " +
                    msprof::format_count(waiting.met_peers) + " collectives";
        }
        return text + '.';
    }

    static std::string advice_for(const Rank& rank) {
        if (rank.cause == "compute") {
            return "Check this device's clock, temperature and error counters, and whether it is "
                   "given larger batches. If the slowness stays with the device, replace it.";
        }
        if (rank.cause == "input") {
            return "Check this rank's storage and share of the data, and give its loader more "
                   "workers or a deeper prefetch queue.";
        }
        return std::string("Look for work that only this process does, such as logging or garbage "
                           "collection, and for other processes on its cores; pin it to the cores "
                           "nearest its device.") +
               (rank.recording->input_share || rank.interval.periods > 0
                    ? ""
                    : " The capture does not show the data loader, so check that too.");
    }

    void add_straggler(const Rank& rank, double delay) {
        const Recording& recording = *rank.recording;
        const std::int64_t recoverable = whole(delay * static_cast<double>(rank.periods.size()));
        job_.rows(analysis::job_findings)
            .add(recording.capture, "straggler",
                 analysis::severity(recoverable, whole(rank.sum(&Period::total))),
                 "Rank " + std::to_string(*recording.rank) + " holds the job back by " +
                     duration(delay) + " per " + unit_ + ": its " + std::string(rank.cause) +
                     " is slow",
                 evidence_for(rank, delay), advice_for(rank), recoverable, "stragglers");
    }

    void find_imbalance() {
        if (stages_.size() < 2) {
            return;
        }
        constexpr std::size_t most_listed = 16;
        std::string list;
        double sum = 0;
        double most = -1;
        auto heaviest = stages_.begin();
        std::size_t listed = 0;
        for (auto stage = stages_.begin(); stage != stages_.end(); ++stage) {
            const double compute = median_of(
                stage->second, [](const Rank& rank) { return rank.mean(&Period::compute); });
            sum += compute;
            if (compute > most) {
                most = compute;
                heaviest = stage;
            }
            if (++listed <= most_listed) {
                list += (list.empty() ? "stage " : ", stage ") + std::to_string(stage->first) +
                        ' ' + duration(compute);
            }
        }
        const auto count = static_cast<double>(stages_.size());
        const double others = (sum - most) / (count - 1);
        if (others <= 0 || most <= others * (1 + thresholds_.min_imbalance)) {
            return;
        }
        const Rank& example = *heaviest->second.front();
        const std::int64_t recoverable =
            whole((most - sum / count) * static_cast<double>(example.periods.size()));
        const std::string name = "stage " + std::to_string(heaviest->first);
        job_.rows(analysis::job_findings)
            .add(std::nullopt, "stage-imbalance",
                 analysis::severity(recoverable, whole(example.sum(&Period::total))),
                 "Pipeline " + name + " computes " + format_share(most / others - 1) +
                     " longer than the other stages",
                 "Compute per " + unit_ + ": " + list + (listed > most_listed ? ", ..." : "") +
                     ". Spread evenly it would be " + duration(sum / count) + '.',
                 "Move layers out of " + name +
                     ", counting the embedding and the loss as layers, or interleave smaller "
                     "stages.",
                 recoverable, "rank_work");
    }

    void add_rows(std::int64_t number, const Rank& rank) {
        const Recording& recording = *rank.recording;
        Int compute;
        Int own;
        Int excess;
        if (!rank.periods.empty()) {
            compute = whole(rank.mean(&Period::compute));
            own = whole(rank.mean(&Period::total) - rank.mean(&Period::exposed));
        }
        if (rank.own.periods > 0) {
            excess = whole(rank.own.amount);
        }
        job_.rows(rank_work).add(recording.capture, number, recording.stage, rank.periods.size(),
                                 compute, own, excess);

        const Waiting& waiting = recording.waiting;
        if (recording.matched == 0) {
            if (rank.caused_wait >= 1 || !rank.cause.empty()) {
                job_.rows(stragglers)
                    .add(recording.capture, whole(rank.caused_wait), std::nullopt, std::nullopt,
                         rank.cause);
            }
        } else if (waiting.caused > 0 || waiting.caused_to_stages > 0 || !rank.cause.empty()) {
            job_.rows(stragglers)
                .add(recording.capture, waiting.caused, waiting.arrived_last,
                     waiting.caused_to_stages, rank.cause);
        }
    }

    msprof::Job& job_;
    Thresholds thresholds_;
    Periods periods_;
    std::string unit_;
    std::vector<Rank> ranks_;
    std::map<std::int64_t, Peers> stages_;
    bool shows_waiting_ = false;
    bool synchronous_ = false;
};

} // namespace

void judge(msprof::Job& job, std::int64_t number, const Members& members,
           const Thresholds& thresholds) {
    Judge(job, members, thresholds).run(number);
}

} // namespace cluster
