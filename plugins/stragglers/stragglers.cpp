// Compares the ranks of a job: who waited for whom, and why.
#include "findings.hpp"
#include "jobs.hpp"
#include "recordings.hpp"
#include "stages.hpp"
#include "waits.hpp"

#include <analysis/figures.hpp>
#include <analysis/job_findings.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using namespace cluster;

constexpr Table clock_offsets{{.name = "clock_offsets"},
                              column::Int{"capture"},
                              column::Int{"offset_ns"},
                              column::Int{"collectives"},
                              column::Int{"reference"}};

constexpr Option<double> min_slowdown{
    "min_slowdown", "0.03", "a straggler's compute or own time exceeds its peers' by this share"};
constexpr Option<double> min_interval_excess{
    "min_interval_excess", "0.2", "or its step interval exceeds its peers' by this share"};
constexpr Option<double> min_share{"min_share", "0.01",
                                   "and the excess is at least this share of a step"};
constexpr Option<double> noise{"noise", "0.01",
                               "the least that a healthy rank is taken to vary between steps"};
constexpr Option<double> min_imbalance{
    "min_imbalance", "0.1", "a heavy stage's compute exceeds the other stages' by this share"};
constexpr Option<std::int64_t> max_clock_skew{
    "max_clock_skew_ns", "1000000000", "captures further apart in time belong to different runs"};
constexpr Option<std::int64_t> end_tolerance{"end_tolerance_ns", "200000",
                                             "how far apart one collective may end on its ranks"};

void note_missing_ranks(const Job& job, const Members& members, bool only_job) {
    const std::string missing = missing_ranks(members);
    if (missing.empty()) {
        return;
    }
    const std::int64_t size = *world_size(members);
    const auto present = std::ranges::count_if(
        members, [&](const Recording* member) { return member->rank < size; });
    const std::string which =
        only_job ? "the job" : "the job of capture " + std::to_string(members.front()->capture);
    job.note({},
             which + " has " + std::to_string(size) + " ranks; missing from the input: " + missing,
             size - present);
}

void add_clock_offsets(Job& job, const Members& members) {
    for (const Recording* member : members) {
        const Int distance = origin_distance(*member->clock, *member);
        if (member->matched > 0 && distance &&
            std::abs(member->shift - *distance) <= analysis::largest_figure) {
            job.rows(clock_offsets)
                .add(member->capture, member->shift - *distance, member->matched,
                     member->clock->capture);
        }
    }
}

void match_collectives(Job& job, const Members& members, const MatchingLimits& limits) {
    const bool stages_recorded = assign_recorded_stages(members);
    Matcher matcher(members, limits);
    matcher.match_collectives();
    if (!stages_recorded) {
        infer_stages(members, matcher.channels());
    }
    matcher.match_transfers();
    for (const Channel& channel : matcher.channels()) {
        split_waits(job, channel);
    }
    add_clock_offsets(job, members);
}

class Stragglers {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Matches collectives across ranks and names those that hold a job back",
                .needs = {Need{"collectives"}.streamed().optional(), Need{"breakdown"}.optional(),
                          Need{"recorded_breakdown"}.optional(), Need{"steps"}.optional(),
                          Need{"groups"}.optional(), Need{"run_info"}.optional()},
                .provides = {stragglers, clock_offsets, collective_waits, matched_collectives,
                             rank_work, analysis::job_findings},
                .options = {min_slowdown, min_interval_excess, min_share, noise, min_imbalance,
                            max_clock_skew, end_tolerance}};
    }

    explicit Stragglers(Job& job) : recordings_(job) {}

    void consume(Job& job, const Batch& batch) { recordings_.consume(job, batch); }

    void run(Job& job) {
        const auto duration = [&](const Option<std::int64_t>& option) {
            return std::clamp<std::int64_t>(job.option(option), 0, longest_ns);
        };
        const MatchingLimits limits{duration(max_clock_skew), duration(end_tolerance)};
        const Thresholds thresholds{job.option(min_slowdown), job.option(min_interval_excess),
                                    job.option(min_share), job.option(noise),
                                    job.option(min_imbalance)};
        std::vector<Recording> recordings = recordings_.finish(job);
        const Jobs jobs = find_jobs(recordings, limits.max_clock_skew_ns);
        if (jobs.ambiguous > 0) {
            job.note({},
                     "captures with the same rank, folder and time were left out of the comparison "
                     "of ranks; give each run a folder of its own",
                     jobs.ambiguous);
        }
        std::int64_t number = 0;
        for (const Members& members : jobs.runs) {
            note_missing_ranks(job, members, jobs.runs.size() == 1);
            if (recordings.size() > 1) {
                match_collectives(job, members, limits);
                judge(job, number++, members, thresholds);
            }
        }
    }

private:
    Recordings recordings_;
};

} // namespace

MSPROF_PLUGIN(Stragglers)
