// Nothing moves until the last rank arrives, and then all finish together. So the shortest duration
// is the transfer, the rest of each rank's duration is waiting, and no clock needs to be right.
#include "waits.hpp"

#include <analysis/figures.hpp>

namespace cluster {
namespace {

using analysis::accumulate;

// One collective, among some of its ranks.
struct Meeting {
    const Operation* shortest = nullptr;
    Recording* last = nullptr;
    std::int64_t ranks = 0;
    std::int64_t wait = 0;

    void add(Recording& recording, const Operation& operation) {
        if (shortest == nullptr || operation.duration < shortest->duration) {
            if (shortest != nullptr) {
                const std::int64_t each = shortest->duration - operation.duration;
                accumulate(wait, std::min(each, analysis::largest_figure / ranks) * ranks);
            }
            shortest = &operation;
            last = &recording;
        } else {
            accumulate(wait, operation.duration - shortest->duration);
        }
        ++ranks;
    }
};

using Participants = std::vector<const Participant*>;

// Calls visit(recording, operation, place) for each matched operation.
template <class Visit> void each_matched(const Participants& participants, Visit visit) {
    for (const Participant* participant : participants) {
        for (std::size_t index = 0; index < participant->places.size(); ++index) {
            if (const std::uint32_t place = participant->places[index]; place != unmatched) {
                visit(*participant->recording, participant->series->operations[index], place);
            }
        }
    }
}

// A stage's last rank answers for the waiting within it. What remains is between the stages.
// `within` is blank before and after.
void charge(const Participants& stage, const std::vector<Meeting>& whole,
            std::vector<Meeting>& within) {
    each_matched(stage, [&](Recording& recording, const Operation& operation, std::size_t place) {
        within[place].add(recording, operation);
    });
    each_matched(stage, [&](Recording& recording, const Operation& operation, std::size_t place) {
        const Meeting& peers = within[place];
        accumulate(whole[place].last->waiting.caused_to_stages,
                   peers.shortest->duration - whole[place].shortest->duration);
        if (peers.ranks < 2) {
            return;
        }
        const auto wait = static_cast<double>(operation.duration - peers.shortest->duration);
        Waiting& waiting = recording.waiting;
        ++waiting.met_peers;
        waiting.lateness +=
            (static_cast<double>(peers.wait) - wait) / static_cast<double>(peers.ranks - 1) - wait;
        if (peers.shortest == &operation && peers.wait > 0) {
            ++waiting.arrived_last;
            accumulate(waiting.caused, peers.wait);
        }
    });
    each_matched(stage,
                 [&](Recording&, const Operation&, std::size_t place) { within[place] = {}; });
}

void add_totals(msprof::Job& job, const Participant& participant,
                const std::vector<Meeting>& meetings) {
    struct Totals {
        std::int64_t count = 0;
        std::int64_t transfer = 0;
        std::int64_t wait = 0;
    };
    std::map<msprof::Text, Totals> by_type;
    each_matched({&participant},
                 [&](Recording& recording, const Operation& operation, std::size_t place) {
                     const Meeting& meeting = meetings[place];
                     if (meeting.ranks > 1) {
                         Totals& totals = by_type[operation.type];
                         ++totals.count;
                         ++recording.matched;
                         accumulate(totals.transfer, meeting.shortest->duration);
                         accumulate(totals.wait, operation.duration - meeting.shortest->duration);
                     }
                 });
    for (const auto& [type, totals] : by_type) {
        job.rows(collective_waits)
            .add(participant.recording->capture, participant.series->group, type, totals.count,
                 totals.transfer, totals.wait);
    }
}

} // namespace

void split_waits(msprof::Job& job, const Channel& channel) {
    std::vector<Meeting> meetings(channel.collectives);
    std::map<std::int64_t, Participants> stages;
    for (const Participant& participant : channel.participants) {
        const Recording& member = *participant.recording;
        stages[member.stage.value_or(-1 - member.capture)].push_back(&participant);
        each_matched({&participant},
                     [&](Recording& recording, const Operation& operation, std::size_t place) {
                         meetings[place].add(recording, operation);
                     });
    }
    std::vector<Meeting> within(channel.collectives);
    for (const auto& [number, stage] : stages) {
        charge(stage, meetings, within);
    }
    for (const Participant& participant : channel.participants) {
        add_totals(job, participant, meetings);
    }
    const std::string_view name = channel.participants.front().series->group;
    const msprof::Text group = name.empty() ? msprof::Text::null : job.intern(name);
    auto& rows = job.rows(matched_collectives);
    for (const Meeting& meeting : meetings) {
        if (meeting.ranks > 1) {
            const Operation& operation = *meeting.shortest;
            rows.add(meeting.last->capture, group, operation.type, operation.size, meeting.ranks,
                     operation.end - operation.duration, operation.duration, meeting.wait);
        }
    }
}

} // namespace cluster
