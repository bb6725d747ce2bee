#include "matching.hpp"

#include <cstdlib>

namespace cluster {
namespace {

std::size_t length_of(const Participant& participant) {
    return participant.series->operations.size();
}

std::string_view listed_ranks(const Recording& recording, std::string_view name) {
    const auto group = std::ranges::find(recording.groups, name, &Group::name);
    return group == recording.groups.end() ? "" : group->ranks;
}

// Short names of different groups can be equal, which shows as too many or differing members.
bool is_one_group(const std::vector<Participant>& candidates) {
    const Series& series = *candidates.front().series;
    return !series.group.empty() && series.group_size &&
           std::ssize(candidates) <= *series.group_size;
}

} // namespace

Matcher::Matcher(const Members& job, const MatchingLimits& limits) : job_(job), limits_(limits) {
    for (Recording* member : job) {
        on_clock_[member] = {member};
    }
}

// The widest groups come first, since they relate the most clocks directly.
std::vector<Matcher::Candidates> Matcher::gather(bool pairwise) const {
    std::map<std::pair<std::string_view, Int>, Candidates> by_group;
    for (Recording* member : job_) {
        for (const Series& series : member->series) {
            if (series.pairwise == pairwise) {
                const bool within_stage = series.group.empty() && !pairwise;
                by_group[{series.group, within_stage ? member->stage : Int()}].push_back(
                    {member, &series});
            }
        }
    }
    std::vector<Candidates> groups;
    groups.reserve(by_group.size());
    for (auto& [key, candidates] : by_group) {
        groups.push_back(std::move(candidates));
    }
    std::ranges::stable_sort(groups, std::greater(), &Candidates::size);
    return groups;
}

void Matcher::match_collectives() {
    for (Candidates& group : gather(false)) {
        match_in_order(std::move(group));
    }
}

void Matcher::match_transfers() {
    const bool pipelined = std::ranges::any_of(
        job_, [&](const Recording* member) { return member->stage != job_.front()->stage; });
    for (Candidates& group : gather(true)) {
        // Older traces show an all-to-all only as an exchange in an unnamed group.
        const Series& series = *group.front().series;
        const bool exchange = !pipelined && series.operations.front().flow == Flow::both_ways;
        if (group.size() == 2 || exchange) {
            match_in_order(std::move(group));
        } else {
            match_in_pairs(std::move(group));
        }
    }
}

// Whoever does not fit the longest series may belong to another group of that name, or of none.
void Matcher::match_in_order(Candidates candidates) {
    constexpr int most_groups_of_one_name = 32;
    const bool one_group = is_one_group(candidates);
    std::ranges::stable_sort(candidates, std::greater(), length_of);
    for (int round = 0; round < most_groups_of_one_name && candidates.size() > 1; ++round) {
        const Recording& reference = *candidates.front().recording;
        const Series& series = *candidates.front().series;
        const std::string_view ranks = listed_ranks(reference, series.group);
        Channel channel{{std::move(candidates.front())}, series.operations.size()};
        Candidates others;
        for (Participant& candidate : std::span(candidates).subspan(1)) {
            const std::string_view its_ranks = listed_ranks(*candidate.recording, series.group);
            Expectation expected = expect(reference, *candidate.recording);
            expected.same_group = one_group || (!ranks.empty() && ranks == its_ranks);
            std::optional<Alignment> alignment;
            if (ranks.empty() || its_ranks.empty() || ranks == its_ranks) {
                alignment = align(series.operations, candidate.series->operations, expected);
            }
            if (alignment) {
                link_clocks(reference, *candidate.recording, alignment->shift);
                candidate.places = std::move(alignment->places);
            }
            (alignment ? channel.participants : others).push_back(std::move(candidate));
        }
        if (channel.participants.size() > 1) {
            for (std::uint32_t place = 0; place < channel.collectives; ++place) {
                channel.participants.front().places.push_back(place);
            }
            channels_.push_back(std::move(channel));
        }
        candidates = std::move(others);
    }
}

// Captures do not say whom a send is for. It belongs to the receive that ends with it, provided
// that nothing else in the group does.
void Matcher::match_in_pairs(Candidates candidates) {
    struct End {
        std::int64_t clock;
        std::int64_t time;
        std::uint32_t candidate;
        std::uint32_t index;
        auto operator<=>(const End&) const = default;
    };
    std::vector<End> ends;
    for (std::uint32_t number = 0; number < candidates.size(); ++number) {
        Participant& candidate = candidates[number];
        const Recording& recording = *candidate.recording;
        candidate.places.assign(length_of(candidate), unmatched);
        for (std::uint32_t index = 0; index < length_of(candidate); ++index) {
            const std::int64_t end = candidate.series->operations[index].end + recording.shift;
            ends.push_back({recording.clock->capture, end, number, index});
        }
    }
    std::ranges::sort(ends);
    const auto joins_next = [&](std::size_t at) {
        return at + 1 < ends.size() && ends[at].clock == ends[at + 1].clock &&
               ends[at + 1].time - ends[at].time <= limits_.end_tolerance_ns;
    };
    std::uint32_t pairs = 0;
    for (std::size_t at = 0; at < ends.size(); ++at) {
        if (!joins_next(at) || joins_next(at + 1) || (at > 0 && joins_next(at - 1))) {
            continue;
        }
        Participant& one = candidates[ends[at].candidate];
        Participant& two = candidates[ends[at + 1].candidate];
        if (&one != &two && can_meet(one.series->operations[ends[at].index],
                                     two.series->operations[ends[at + 1].index])) {
            one.places[ends[at].index] = two.places[ends[at + 1].index] = pairs++;
        }
    }
    if (pairs > 0) {
        channels_.push_back({std::move(candidates), pairs});
    }
}

Expectation Matcher::expect(const Recording& reference, const Recording& other) const {
    Expectation expected{.tolerance = limits_.end_tolerance_ns};
    expected.settled = reference.clock == other.clock;
    expected.shift =
        expected.settled ? other.shift - reference.shift : origin_distance(reference, other);
    if (reference.has_calendar_clock() && other.has_calendar_clock()) {
        expected.max_error = limits_.max_clock_skew_ns;
    }
    return expected;
}

// The clock of the lower rank is kept.
void Matcher::link_clocks(const Recording& reference, const Recording& other, std::int64_t shift) {
    const Recording* kept = reference.clock;
    const Recording* dropped = other.clock;
    shift += reference.shift - other.shift;
    if (kept == dropped || std::abs(shift) > 4 * longest_ns) {
        return;
    }
    if (dropped->rank < kept->rank) {
        std::swap(kept, dropped);
        shift = -shift;
    }
    for (Recording* member : on_clock_[dropped]) {
        member->clock = kept;
        member->shift += shift;
        on_clock_[kept].push_back(member);
    }
    on_clock_.erase(dropped);
}

} // namespace cluster
