// Matches the collectives of a job's ranks, and puts the ranks on one clock as it goes.
#pragma once

#include "alignment.hpp"

#include <map>

namespace cluster {

struct Participant {
    Recording* recording;
    const Series* series;
    // For each of its operations, which of the channel's collectives that is, or `unmatched`.
    std::vector<std::uint32_t> places;
};

// Ranks that went through a series of collectives together.
struct Channel {
    std::vector<Participant> participants;
    std::size_t collectives = 0;
};

struct MatchingLimits {
    std::int64_t max_clock_skew_ns = 0;
    std::int64_t end_tolerance_ns = 0;
};

class Matcher {
public:
    Matcher(const Members& job, const MatchingLimits& limits);

    // First, what whole groups take part in. Uses the stages where they are recorded.
    void match_collectives();
    // Then, once stages are assigned, sends and receives.
    void match_transfers();

    const std::vector<Channel>& channels() const { return channels_; }

private:
    using Candidates = std::vector<Participant>;

    std::vector<Candidates> gather(bool pairwise) const;
    void match_in_order(Candidates candidates);
    void match_in_pairs(Candidates candidates);
    Expectation expect(const Recording& reference, const Recording& other) const;
    void link_clocks(const Recording& reference, const Recording& other, std::int64_t shift);

    const Members& job_;
    MatchingLimits limits_;
    std::vector<Channel> channels_;
    std::map<const Recording*, Members> on_clock_;
};

} // namespace cluster
