#include "outliers.hpp"

#include "recording.hpp"

#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace cluster {
namespace {

// The median of sorted samples, leaving one out.
double median_of_others(std::span<const Sample> sorted, std::size_t left_out) {
    const auto other = [&](std::size_t index) {
        return sorted[index < left_out ? index : index + 1].value;
    };
    const std::size_t count = sorted.size() - 1;
    return (other((count - 1) / 2) + other(count / 2)) / 2;
}

double mean(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// The standard deviation that the sizes of some normal deviations imply. A few of them give a poor
// estimate, so `assumed` gives way only as far as they clearly refute it.
double deviation(std::vector<double> sizes, double scale, double assumed) {
    if (sizes.empty()) {
        return assumed;
    }
    const double margin = 1 + 3.5 / std::sqrt(static_cast<double>(sizes.size()));
    const double measured = 1.4826 * scale * median(std::move(sizes));
    const double refuted_by = measured - assumed * margin;
    return refuted_by > 0 ? std::min(measured, assumed + 1.5 * refuted_by) : assumed;
}

// One stall, such as the profiler's own start, must not make a straggler or hide one.
double reined_in_mean(std::vector<double> values, double noise) {
    std::ranges::sort(values);
    if (values.size() > 1) {
        values.back() = std::min(values.back(), values[values.size() - 2] + 2 * noise);
    }
    if (values.size() > 2) {
        values.front() = std::max(values.front(), values[1] - 2 * noise);
    }
    return mean(values);
}

} // namespace

std::vector<Excess> find_excess(std::vector<Sample> samples, std::size_t members,
                                AssumedNoise assumed) {
    std::ranges::sort(samples, {}, [](const Sample& sample) {
        return std::tuple(sample.period, sample.value, sample.member);
    });
    std::vector<Excess> results(members);
    std::vector<std::vector<double>> excesses(members);
    std::vector<double> changes;
    std::vector<double> typicals;
    for (auto from = samples.begin(); from != samples.end();) {
        const auto to =
            std::ranges::upper_bound(from, samples.end(), from->period, {}, &Sample::period);
        const std::span<const Sample> period(std::exchange(from, to), to);
        for (std::size_t index = 0; index < period.size() && period.size() > 1; ++index) {
            const double typical = median_of_others(period, index);
            const double excess = period[index].value - typical;
            const std::size_t member = period[index].member;
            if (!excesses[member].empty()) {
                changes.push_back(std::abs(excess - excesses[member].back()));
            }
            excesses[member].push_back(excess);
            typicals.push_back(typical);
            results[member].typical += typical;
            results[member].periods_over += excess > 0 ? 1 : 0;
        }
    }
    if (typicals.empty()) {
        return results;
    }

    // The median of a few peers is noisy too.
    const auto count = static_cast<double>(members);
    const double least = std::hypot(assumed.relative * median(typicals), assumed.absolute) *
                         std::sqrt(1 + 1.3 / (count - 1));
    const double noise = deviation(std::move(changes), std::sqrt(0.5), least);
    std::vector<double> amounts;
    for (std::size_t member = 0; member < members; ++member) {
        Excess& result = results[member];
        result.periods = std::ssize(excesses[member]);
        if (result.periods > 0) {
            result.typical /= static_cast<double>(result.periods);
            result.amount = reined_in_mean(std::move(excesses[member]), noise);
            amounts.push_back(result.amount);
        }
    }

    // Devices also differ for good. Their spread is judged by the faster ones, since up to half of
    // the ranks may be slow together.
    std::ranges::sort(amounts);
    std::vector<double> spread;
    const std::size_t faster = amounts.size() / 2;
    for (std::size_t index = 0; index + 1 < faster && faster > 2; ++index) {
        spread.push_back(amounts[faster - 1] - amounts[index]);
    }
    // Noise alone takes one of the ranks this many deviations out in about one job in a thousand.
    const double deviations = std::sqrt(9 + 2 * std::log(count));
    std::map<std::int64_t, double> error_by_periods;
    for (Excess& result : results) {
        const auto [error, added] = error_by_periods.try_emplace(result.periods);
        if (added && result.periods > 0) {
            error->second =
                deviation(spread, 1, noise / std::sqrt(static_cast<double>(result.periods)));
        }
        result.beyond_noise = result.amount > deviations * error->second;
    }
    return results;
}

} // namespace cluster
