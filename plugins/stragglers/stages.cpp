#include "stages.hpp"

#include "jobs.hpp"

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

namespace cluster {
namespace {

// "pp", "mesh_pp", "PIPELINE_MODEL_PARALLEL_GROUP"
bool is_pipeline(const Group& group) {
    const std::string role = msprof::lower_case(group.role);
    return role == "pp" || role.ends_with("_pp") || role.starts_with("pipeline");
}

Int position_in(const Group& group, const Recording& member) {
    std::string_view ranks = group.ranks;
    for (std::int64_t position = 0; !ranks.empty(); ++position) {
        if (msprof::parse_integer(msprof::trim(msprof::take_first(ranks, ','))) == member.rank) {
            return position;
        }
    }
    return std::nullopt;
}

bool any_has_stage(const Members& job) {
    return std::ranges::any_of(job, [](const Recording* member) { return bool(member->stage); });
}

// Where a group of some of the ranks carries sends and receives, each of its ranks is a stage.
void assign_by_transfer_groups(const Members& job) {
    std::map<std::string_view, Members> groups;
    const std::int64_t everyone = world_size(job).value_or(std::ssize(job));
    for (Recording* member : job) {
        for (const Series& series : member->series) {
            if (series.pairwise && !series.group.empty() && series.group_size < everyone) {
                groups[series.group].push_back(member);
            }
        }
    }
    // Groups of two neighbours each form a chain, which is walked from its lowest rank.
    std::map<const Recording*, const Recording*> upstream;
    for (const auto& [name, members] : groups) {
        if (members.size() < 2 || std::ssize(members) >= everyone) {
            continue;
        }
        upstream.try_emplace(members.front(), nullptr);
        for (std::size_t index = 1; index < members.size(); ++index) {
            const Recording*& previous = upstream[members[index]];
            if (previous == nullptr || previous->rank < members[index - 1]->rank) {
                previous = members[index - 1];
            }
        }
    }
    for (Recording* member : job) {
        if (const auto link = upstream.find(member); link != upstream.end()) {
            member->stage = link->second == nullptr ? 0 : *link->second->stage + 1;
        }
    }
}

// Ranks whose busiest channel is the same are one stage, and any other rank is a stage alone.
void assign_by_channels(const Members& job, const std::vector<Channel>& channels) {
    std::map<const Recording*, const Channel*> busiest;
    for (const Channel& channel : channels) {
        for (const Participant& participant : channel.participants) {
            const Channel*& best = busiest[participant.recording];
            if (channel.participants.size() < job.size() &&
                (best == nullptr || channel.collectives > best->collectives)) {
                best = &channel;
            }
        }
    }
    std::map<const Channel*, std::int64_t> stages;
    std::int64_t count = 0;
    for (Recording* member : job) {
        const Channel* channel = busiest[member];
        member->stage = channel == nullptr ? count : stages.emplace(channel, count).first->second;
        count += member->stage == count ? 1 : 0;
    }
}

// A few sends do not make a pipeline, nor do exchanges among ranks that do everything together.
bool looks_pipelined(const Members& job, const std::vector<Channel>& channels) {
    std::size_t shared_by_all = 0;
    for (const Channel& channel : channels) {
        shared_by_all += channel.participants.size() == job.size() ? channel.collectives : 0;
    }
    std::size_t transfers = 0;
    for (const Recording* member : job) {
        for (const Series& series : member->series) {
            const bool exchange = series.operations.front().flow == Flow::both_ways &&
                                  series.group.empty() && shared_by_all > 0;
            transfers += series.pairwise && !exchange ? series.operations.size() : 0;
        }
    }
    return transfers > shared_by_all * job.size();
}

} // namespace

bool assign_recorded_stages(const Members& job) {
    const Int size = world_size(job);
    const Int stages = std::ranges::max(job, {}, &Recording::stage_count)->stage_count;
    for (Recording* member : job) {
        const auto group = std::ranges::find_if(member->groups, is_pipeline);
        if (!member->stage && group != member->groups.end()) {
            member->stage = position_in(*group, *member);
        }
        if (!member->stage && stages == 1) {
            member->stage = 0;
        } else if (!member->stage && stages && member->rank && member->rank < size) {
            member->stage = *member->rank * *stages / *size;
        }
    }
    return any_has_stage(job);
}

void infer_stages(const Members& job, const std::vector<Channel>& channels) {
    assign_by_transfer_groups(job);
    if (any_has_stage(job)) {
        return;
    }
    if (looks_pipelined(job, channels)) {
        assign_by_channels(job, channels);
        return;
    }
    for (Recording* member : job) {
        member->stage = 0;
    }
}

} // namespace cluster
