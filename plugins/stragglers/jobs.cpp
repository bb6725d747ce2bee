// The captures are divided again and again, by each thing that the ranks of one run must share.
#include "jobs.hpp"

#include <map>
#include <set>

namespace cluster {
namespace {

using Sets = std::vector<Members>;

template <class Key> Sets split_by(const Members& members, Key key) {
    std::map<decltype(key(*members.front())), Members> classes;
    for (Recording* member : members) {
        classes[key(*member)].push_back(member);
    }
    Sets sets;
    for (auto& [value, set] : classes) {
        sets.push_back(std::move(set));
    }
    return sets;
}

template <class Split> Sets split_each(const Sets& sets, Split split) {
    Sets parts;
    for (const Members& set : sets) {
        std::ranges::move(split(set), std::back_inserter(parts));
    }
    return parts;
}

// Sorts by `key`, and starts a new set wherever apart(first of the set, previous, next) says so.
template <class Key, class Apart> Sets split_sorted(Members members, Key key, Apart apart) {
    std::ranges::stable_sort(members, {}, [&](const Recording* member) { return key(*member); });
    Sets sets;
    for (Recording* member : members) {
        if (sets.empty() || apart(*sets.back().front(), *sets.back().back(), *member)) {
            sets.emplace_back();
        }
        sets.back().push_back(member);
    }
    return sets;
}

std::string_view parent_folder(const Recording& recording) {
    const std::size_t slash = recording.path.rfind('/');
    return recording.path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

// Splits those that have some fact. A capture that lacks it joins its neighbours in the same folder
// if they all agree and its rank is free there.
template <class Has, class Split> Sets split_known(const Members& members, Has has, Split split) {
    Members known;
    Members lacking;
    for (Recording* member : members) {
        (has(*member) ? known : lacking).push_back(member);
    }
    Sets sets = split(known);
    std::map<std::string_view, std::set<std::size_t>> sets_in_folder;
    std::set<std::pair<std::size_t, Int>> taken;
    for (std::size_t index = 0; index < sets.size(); ++index) {
        for (const Recording* member : sets[index]) {
            sets_in_folder[parent_folder(*member)].insert(index);
            taken.emplace(index, member->rank);
        }
    }
    Members rest;
    for (Recording* member : lacking) {
        const std::set<std::size_t>& near = sets_in_folder[parent_folder(*member)];
        const bool joins = near.size() == 1 && !taken.contains({*near.begin(), member->rank});
        (joins ? sets[*near.begin()] : rest).push_back(member);
    }
    if (!rest.empty()) {
        sets.push_back(std::move(rest));
    }
    return sets;
}

// A double is exact enough here, and cannot overflow.
double start_of(const Recording& recording) {
    return static_cast<double>(recording.origin.value_or(0));
}
double end_of(const Recording& recording) {
    return start_of(recording) + static_cast<double>(recording.length);
}
double middle_of(const Recording& recording) {
    return (start_of(recording) + end_of(recording)) / 2;
}

Sets split_by_date(const Members& members, std::int64_t max_clock_skew_ns) {
    double end = 0;
    const auto apart = [&](const Recording&, const Recording& previous, const Recording& next) {
        end = std::max(end, end_of(previous));
        return start_of(next) > end + static_cast<double>(max_clock_skew_ns);
    };
    return split_sorted(members, start_of, apart);
}

// The ranks of a synchronous job keep one pace. This stands in for a clock that they share.
Sets split_by_pace(const Members& members) {
    std::map<const Recording*, double> pace;
    for (const Recording* member : members) {
        std::vector<double> totals;
        totals.reserve(member->steps.size() + member->summarised.size());
        for (const Step& step : member->steps) {
            totals.push_back(static_cast<double>(step.total.value_or(0)));
        }
        for (const Period& period : member->summarised) {
            totals.push_back(period.total);
        }
        pace[member] = totals.empty() ? 0 : median(totals);
    }
    // With neither steps nor collectives to go by, only the folder is left.
    const auto folder = [&](const Recording& member) {
        return pace[&member] == 0 && member.series.empty() ? parent_folder(member) : "";
    };
    return split_sorted(
        members, [&](const Recording& member) { return std::pair(pace[&member], folder(member)); },
        [&](const Recording&, const Recording& previous, const Recording& next) {
            return pace[&next] == 0
                       ? folder(next) != folder(previous)
                       : pace[&next] > 1.3 * pace[&previous] && next.path != previous.path;
        });
}

Sets split_by_clock(const Members& members, std::int64_t max_clock_skew_ns) {
    const auto dated = [](const Recording& member) { return member.has_calendar_clock(); };
    const auto timed = [](const Recording& member) { return member.origin.has_value(); };
    const Sets sets = split_known(members, timed, [&](const Members& known) {
        return split_each(split_by(known, dated), [&](const Members& set) {
            return dated(*set.front()) ? split_by_date(set, max_clock_skew_ns) : Sets{set};
        });
    });
    return split_each(sets, [&](const Members& set) {
        return dated(*set.front()) ? Sets{set} : split_by_pace(set);
    });
}

Sets split_by_world_size(const Members& members) {
    const auto size = [](const Recording& member) { return member.world_size; };
    return split_known(members, size, [&](const Members& known) { return split_by(known, size); });
}

Sets split_by_rank(const Members& members) {
    return split_by(members, [](const Recording& member) { return member.rank; });
}

bool repeats_a_rank(const Members& members) {
    return split_by_rank(members).size() < members.size();
}

// Runs that follow each other closely, such as the cycles of one profiler schedule.
Sets split_by_turn(const Members& members) {
    return split_sorted(
        members, middle_of, [](const Recording& first, const Recording&, const Recording& next) {
            return middle_of(next) > end_of(first) && start_of(next) > middle_of(first);
        });
}

// By the first part of the path that differs. Folders of a single rank stay together, at the end.
Sets split_by_folder(const Members& members) {
    std::string_view shared = members.front()->path;
    for (const Recording* member : members) {
        shared = {shared.begin(), std::ranges::mismatch(shared, member->path).in1};
    }
    const std::size_t from = shared.rfind('/') + 1;
    const auto folder = [&](const Recording& member) {
        return member.path.substr(from, member.path.find('/', from) - from);
    };
    Sets sets;
    Members loose;
    for (Members& set : split_by(members, folder)) {
        if (split_by_rank(set).size() > 1) {
            sets.push_back(std::move(set));
        } else {
            loose.insert(loose.end(), set.begin(), set.end());
        }
    }
    if (!loose.empty()) {
        sets.push_back(std::move(loose));
    }
    return sets;
}

// A rank that drove several devices has a capture for each. The one that took part in the most
// collectives, or else computed the longest, stands for it.
Members main_devices(const Members& ranked) {
    const auto weight = [](const Recording* member) {
        std::size_t operations = 0;
        for (const Series& series : member->series) {
            operations += series.operations.size();
        }
        return std::pair(operations, member->compute);
    };
    const auto process = [](const Recording& member) {
        return std::pair(member.path, member.rank);
    };
    Members chosen;
    for (const Members& set : split_by(ranked, process)) {
        const Int device = std::ranges::max(set, {}, weight)->device;
        std::ranges::copy_if(set, std::back_inserter(chosen),
                             [&](const Recording* member) { return member->device == device; });
    }
    std::ranges::sort(chosen, {}, &Recording::capture);
    return chosen;
}

// Adds sets in which no rank repeats.
void separate_runs(const Members& members, Jobs& jobs) {
    if (!repeats_a_rank(members)) {
        jobs.runs.push_back(members);
        return;
    }
    Sets sets = split_by_turn(members);
    // Clocks that count from each machine's start would divide the ranks by machine.
    if (!members.front()->has_calendar_clock() || std::ranges::any_of(sets, repeats_a_rank)) {
        if (Sets folders = split_by_folder(members); folders.size() > 1) {
            sets = std::move(folders);
        }
    }
    if (sets.size() > 1) {
        for (const Members& set : sets) {
            separate_runs(set, jobs);
        }
        return;
    }
    Members certain;
    const Sets ranks = split_by_rank(members);
    for (const Members& same_rank : ranks) {
        if (same_rank.size() == 1) {
            certain.push_back(same_rank.front());
            continue;
        }
        for (Recording* member : same_rank) {
            jobs.runs.push_back({member});
            jobs.ambiguous += ranks.size() > 1 ? 1 : 0;
        }
    }
    if (!certain.empty()) {
        jobs.runs.push_back(std::move(certain));
    }
}

} // namespace

Jobs find_jobs(std::vector<Recording>& recordings, std::int64_t max_clock_skew_ns) {
    Jobs jobs;
    Members ranked;
    for (Recording& recording : recordings) {
        if (recording.rank && *recording.rank >= 0) {
            ranked.push_back(&recording);
        } else {
            jobs.runs.push_back({&recording});
        }
    }
    Sets sets =
        split_by(main_devices(ranked), [](const Recording& member) { return member.backend; });
    sets = split_each(sets,
                      [&](const Members& set) { return split_by_clock(set, max_clock_skew_ns); });
    for (const Members& set : split_each(sets, split_by_world_size)) {
        separate_runs(set, jobs);
    }
    for (Members& run : jobs.runs) {
        std::ranges::sort(run, {}, &Recording::rank);
    }
    std::ranges::sort(jobs.runs, {}, [](const Members& run) { return run.front()->capture; });
    return jobs;
}

Int world_size(const Members& job) {
    return std::ranges::max(job, {}, &Recording::world_size)->world_size;
}

std::string missing_ranks(const Members& job) {
    constexpr std::size_t longest_list = 200;
    const std::int64_t size = world_size(job).value_or(0);
    std::string list;
    std::int64_t next = 0;
    const auto add_up_to = [&](std::int64_t present) {
        if (next < present && !list.ends_with("...")) {
            list += list.empty() ? "" : ",";
            if (list.size() > longest_list) {
                list += "...";
            } else {
                list += std::to_string(next);
                list += present - next > 1 ? '-' + std::to_string(present - 1) : "";
            }
        }
        next = present + 1;
    };
    for (const Recording* member : job) {
        if (!member->rank || *member->rank < 0) {
            return {};
        }
        add_up_to(std::min(*member->rank, size));
    }
    add_up_to(size);
    return list;
}

} // namespace cluster
