#include "alignment.hpp"

#include <cstdlib>

namespace cluster {
namespace {

// Synchronised clocks are closer than this. A larger error needs better evidence.
constexpr std::int64_t usual_clock_error_ns = 10'000'000;

std::size_t first_ending_from(Operations operations, std::int64_t time) {
    return static_cast<std::size_t>(
        std::ranges::lower_bound(operations, time, {}, &Operation::end) - operations.begin());
}

class Aligner {
public:
    Aligner(Operations reference, Operations other, const Expectation& expected)
        : reference_(reference), other_(other), expected_(expected) {}

    // Each candidate makes one operation end with one of the reference.
    Int search() {
        if (reference_.size() == other_.size()) {
            consider(reference_[other_.size() / 2], other_[other_.size() / 2]);
            if (best_ && is_usual(*best_) && best_misfit_ < 0.1) {
                return best_;
            }
        }
        for (const std::size_t quarter : {2U, 0U, 4U, 1U, 3U}) {
            const std::size_t anchor = (other_.size() - 1) * quarter / 4;
            consider_around(anchor, other_[anchor]);
            if (expected_.shift) {
                consider_around(
                    first_ending_from(reference_, other_[anchor].end + *expected_.shift),
                    other_[anchor]);
            }
        }
        return best_;
    }

    std::optional<Alignment> pair_up(std::int64_t shift) const {
        const std::size_t expected_pairs = overlap(shift).size();
        const bool usual = is_usual(shift);
        const bool certain = usual && expected_.same_group;
        Alignment alignment{.places = std::vector(other_.size(), unmatched)};
        std::vector<bool> taken(reference_.size());
        std::vector<std::int64_t> shifts;
        std::size_t agreeing = 0;
        for (std::size_t index = 0; index < other_.size(); ++index) {
            const Operation& operation = other_[index];
            const Operation* partner = nearest(operation, shift, &taken);
            if (partner == nullptr) {
                continue;
            }
            const std::int64_t error = partner->end - operation.end - shift;
            const std::int64_t allowed = tolerance(operation, *partner);
            const bool agrees = std::abs(error) <= allowed;
            const bool overlaps = std::abs(error) <= (error > 0 ? *partner : operation).duration;
            if (!agrees && !(certain && overlaps)) {
                continue;
            }
            const auto place = static_cast<std::uint32_t>(partner - reference_.data());
            alignment.places[index] = place;
            taken[place] = true;
            shifts.push_back(partner->end - operation.end);
            agreeing += agrees ? 1 : 0;
            shift += std::clamp(error, -allowed, allowed) / 16; // follows a clock that drifts
        }
        const bool convincing =
            usual ? 2 * shifts.size() >= expected_pairs
                  : 5 * agreeing >= 4 * expected_pairs && (agreeing > 2 || expected_.same_group);
        if (shifts.empty() || !convincing) {
            return std::nullopt;
        }
        alignment.shift = median(std::move(shifts));
        return alignment;
    }

private:
    bool is_usual(std::int64_t shift) const {
        return expected_.shift && std::abs(shift - *expected_.shift) <= usual_clock_error_ns;
    }

    // The last pieces of a long transfer reach its ranks further apart.
    std::int64_t tolerance(const Operation& a, const Operation& b) const {
        return std::max(expected_.tolerance, std::min(a.duration, b.duration) / 10);
    }

    // The other rank's operations that end while the reference was recording.
    Operations overlap(std::int64_t shift) const {
        const std::size_t from =
            first_ending_from(other_, reference_.front().end - shift - expected_.tolerance);
        const std::size_t to =
            first_ending_from(other_, reference_.back().end - shift + expected_.tolerance + 1);
        return other_.subspan(from, to - from);
    }

    const Operation* nearest(const Operation& operation, std::int64_t shift,
                             const std::vector<bool>* taken = nullptr) const {
        constexpr std::size_t reach = 4;
        const std::int64_t end = operation.end + shift;
        const std::size_t at = first_ending_from(reference_, end);
        const Operation* best = nullptr;
        for (std::size_t place = at - std::min(at, reach);
             place < std::min(at + reach, reference_.size()); ++place) {
            const Operation& partner = reference_[place];
            if (can_meet(operation, partner) && (taken == nullptr || !(*taken)[place]) &&
                (best == nullptr || std::abs(partner.end - end) < std::abs(best->end - end))) {
                best = &partner;
            }
        }
        return best;
    }

    void consider_around(std::size_t place, const Operation& anchor) {
        constexpr std::size_t reach = 4096;
        constexpr int each_way = 12;
        place = std::min(place, reference_.size());
        int found = 0;
        for (std::size_t at = place;
             at < std::min(place + reach, reference_.size()) && found < each_way; ++at) {
            found += consider(reference_[at], anchor) ? 1 : 0;
        }
        found = 0;
        for (std::size_t at = place; at > place - std::min(place, reach) && found < each_way;
             --at) {
            found += consider(reference_[at - 1], anchor) ? 1 : 0;
        }
    }

    // Steps repeat, so wrong shifts can fit well too. Between those that fit alike, the one that
    // needs the least clock error and leaves the fewest operations out wins.
    bool consider(const Operation& partner, const Operation& anchor) {
        if (!can_meet(partner, anchor)) {
            return false;
        }
        const std::int64_t shift = partner.end - anchor.end;
        const std::int64_t error =
            expected_.shift ? std::abs(shift - *expected_.shift) : longest_ns;
        if (expected_.max_error && error > *expected_.max_error) {
            return true;
        }
        const Operations shared = overlap(shift);
        const std::size_t probes = std::min<std::size_t>(shared.size(), 24);
        const double weight = 1 / static_cast<double>(probes + 2);
        const double left_out =
            1 - static_cast<double>(shared.size()) / static_cast<double>(other_.size());
        const double doubt =
            0.1 * left_out + 2 * weight +
            (is_usual(shift) ? 0.02 * static_cast<double>(error) / usual_clock_error_ns : 0.2);
        double misfit = 0;
        for (std::size_t probe = 0; probe < probes && doubt + misfit < best_cost_; ++probe) {
            misfit += weight * misfit_of(shared[probe * shared.size() / probes], shift);
        }
        if (doubt + misfit < best_cost_) {
            best_ = shift;
            best_cost_ = doubt + misfit;
            best_misfit_ = misfit;
        }
        return true;
    }

    // From 0, where a partner ends at the same moment, to 1.
    double misfit_of(const Operation& operation, std::int64_t shift) const {
        const Operation* partner = nearest(operation, shift);
        if (partner == nullptr) {
            return 1;
        }
        const auto error = static_cast<double>(std::abs(partner->end - operation.end - shift));
        return error / (error + static_cast<double>(tolerance(operation, *partner)) / 4 + 1);
    }

    Operations reference_;
    Operations other_;
    Expectation expected_;
    Int best_;
    double best_cost_ = std::numeric_limits<double>::infinity();
    double best_misfit_ = 1;
};

} // namespace

bool can_meet(const Operation& a, const Operation& b) {
    if (a.flow != Flow::among_all) {
        return b.flow != Flow::among_all && (a.flow != b.flow || a.flow == Flow::both_ways);
    }
    return a.type == b.type && (a.sequence == b.sequence || a.sequence == 0 || b.sequence == 0);
}

std::optional<Alignment> align(Operations reference, Operations other,
                               const Expectation& expected) {
    Aligner aligner(reference, other, expected);
    const Int shift = expected.settled ? expected.shift : aligner.search();
    return shift ? aligner.pair_up(*shift) : std::nullopt;
}

} // namespace cluster
