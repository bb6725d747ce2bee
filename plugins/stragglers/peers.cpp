#include "peers.hpp"

#include <map>

namespace cluster {
namespace {

// Ranks that keep in step take equally long, so what one of them lacks of the usual length of a
// period it spent before its device began. A first step proves that only if others outweigh it.
std::vector<Sample> own_samples(const Peers& peers, Source source) {
    std::map<std::int64_t, std::vector<double>> totals;
    for (const Rank* rank : peers) {
        for (const Period& period : rank->periods) {
            totals[period.number].push_back(period.total);
        }
    }
    for (auto& [number, values] : totals) {
        std::ranges::sort(values);
    }
    std::vector<Sample> samples;
    for (std::size_t member = 0; member < peers.size(); ++member) {
        const std::span<const Period> periods = peers[member]->periods;
        for (const Period& period : periods) {
            const std::vector<double>& all = totals[period.number];
            const bool in_step =
                source == Source::breakdown && (periods.size() > 2 || &period != periods.data());
            const double total = std::max(period.total, in_step ? all[all.size() / 2] : 0);
            samples.push_back({period.number, member, total - period.exposed});
        }
    }
    return samples;
}

std::vector<Sample> compute_samples(const Peers& peers) {
    std::vector<Sample> samples;
    for (std::size_t member = 0; member < peers.size(); ++member) {
        for (const Period& period : peers[member]->periods) {
            samples.push_back({period.number, member, period.compute});
        }
    }
    return samples;
}

// A first step has no interval, which may be recorded as 0.
std::vector<Sample> interval_samples(const Peers& peers) {
    std::vector<Sample> samples;
    for (std::size_t member = 0; member < peers.size(); ++member) {
        for (const Step& step : peers[member]->recording->steps) {
            if (step.interval > 0 && step.forward_backward) {
                samples.push_back({step.number, member, static_cast<double>(*step.interval)});
            }
        }
    }
    return samples;
}

// In each period, the rank with the most work of its own keeps the others waiting.
void charge_slowest(const Peers& peers, const std::vector<Sample>& own) {
    std::map<std::int64_t, Sample> slowest;
    for (const Sample& sample : own) {
        Sample& known = slowest.try_emplace(sample.period, sample).first->second;
        known = sample.value > known.value ? sample : known;
    }
    for (const Sample& sample : own) {
        const Sample& last = slowest[sample.period];
        peers[last.member]->caused_wait += last.value - sample.value;
    }
}

} // namespace

void compare(const Peers& peers, Source source, double noise) {
    // The host's pace varies far more than the device's, and one or two periods cannot show how
    // far.
    constexpr double idle_noise = 0.05;
    const double idle = median_of(peers, [](const Rank& rank) {
        const double busy = rank.mean(&Period::compute) + rank.mean(&Period::exposed);
        return rank.periods.size() < 3 ? rank.mean(&Period::total) - busy : 0;
    });
    std::vector<Sample> samples = own_samples(peers, source);
    charge_slowest(peers, samples);
    const auto own = find_excess(std::move(samples), peers.size(), {noise, idle_noise * idle});
    const auto compute = find_excess(compute_samples(peers), peers.size(), {noise});
    const auto interval = find_excess(interval_samples(peers), peers.size(), {idle_noise});
    const auto input_share = [](const Rank& rank) {
        return rank.recording->input_share.value_or(0);
    };
    const double usual_input_share = median_of(peers, input_share);
    const double length =
        median_of(peers, [](const Rank& rank) { return rank.mean(&Period::total); });
    for (std::size_t member = 0; member < peers.size(); ++member) {
        Rank& rank = *peers[member];
        rank.own = own[member];
        rank.compute = compute[member];
        rank.interval = interval[member];
        rank.input =
            std::max(rank.interval.amount, (input_share(rank) - usual_input_share) * length);
    }
}

} // namespace cluster
