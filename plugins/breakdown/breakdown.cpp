// Divides the device's time into compute, exposed communication, exposed copies and idle time.
#include <analysis/activity.hpp>
#include <analysis/spans.hpp>
#include <msprof/plugin.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>
#include <set>

namespace {

using namespace msprof;
using analysis::Activity;
using analysis::Division;
using analysis::Interval;

constexpr Table breakdown{{.name = "breakdown"},           column::Int{"step"},
                          column::Int{"total_ns"},         column::Int{"compute_ns"},
                          column::Int{"communication_ns"}, column::Int{"exposed_communication_ns"},
                          column::Int{"exposed_copy_ns"},  column::Int{"idle_ns"},
                          column::Int{"start_ns"},         column::Int{"idle_before_ns"}};

void add_row(Capture& capture, Int step, Int start, const Division& time, Int idle_before = {}) {
    capture.rows(breakdown).add(step, time.total, time.compute, time.communication,
                                time.exposed_communication, time.exposed_copy, time.idle(), start,
                                idle_before);
}

// Vendors count copies as idle time.
bool add_recorded_rows(Capture& capture) {
    const Batch recorded = capture.table("recorded_breakdown");
    const auto steps = recorded.ints("step");
    const auto compute = recorded.ints("compute_ns");
    const auto communication = recorded.ints("communication_ns");
    const auto exposed = recorded.ints("exposed_communication_ns");
    const auto idle = recorded.ints("idle_ns");
    Division whole;
    for (std::size_t row = 0; row < recorded.size(); ++row) {
        const auto value = [&](const auto& column) {
            return analysis::bounded(column[row].value_or(0));
        };
        const Division time{.total = value(compute) + value(exposed) + value(idle),
                            .compute = value(compute),
                            .communication = std::max(value(communication), value(exposed)),
                            .exposed_communication = value(exposed)};
        if (std::max(whole.total + time.total, whole.communication + time.communication) >
            analysis::largest_figure) {
            capture.error({}, "a recorded step is too long to be true");
            continue;
        }
        whole += time;
        if (steps[row]) {
            add_row(capture, steps[row], std::nullopt, time);
        }
    }
    if (whole.total > 0) {
        add_row(capture, std::nullopt, std::nullopt, whole);
    }
    return whole.total > 0;
}

struct StepRow {
    std::int64_t step;
    Interval extent;
    Division time;
};

// Where steps overlap, one step's work can fill another's gaps and hide its transfers. Such time is
// neither idle nor exposed, and is no part of that step.
class Overlaps {
public:
    // In the order of the rows.
    void add(const StepRow& row, Activity& own) {
        for (const auto& [kind, exposed] :
             {std::pair(kind::communication, &Division::exposed_communication),
              std::pair(kind::copy, &Division::exposed_copy)}) {
            for (const Interval& time : analysis::touching(own.merged(kind), row.extent)) {
                transfers_.push_back(time.within(row.extent));
                owners_.emplace_back(extents_.size(), exposed);
            }
        }
        extents_.push_back(row.extent);
    }

    void correct(std::span<StepRow> rows, Activity& all) const {
        const std::vector<Division> during = all.divide(extents_);
        for (std::size_t index = 0; index < during.size(); ++index) {
            Division& time = rows[index].time;
            time = {.total = time.compute + during[index].idle(),
                    .compute = time.compute,
                    .communication = time.communication};
        }
        const std::vector<Division> transfers = all.divide(transfers_);
        for (std::size_t index = 0; index < transfers.size(); ++index) {
            const auto [row, exposed] = owners_[index];
            rows[row].time.*exposed += transfers[index].*exposed;
            rows[row].time.total += transfers[index].*exposed;
        }
    }

private:
    std::vector<Interval> extents_;
    std::vector<Interval> transfers_;
    std::vector<std::pair<std::size_t, std::int64_t Division::*>> owners_; // of the transfers
};

// The device's idle time between two steps is in neither, so the later one reports it beside its
// own.
void add_steps(Capture& capture, Activity& all, std::span<const StepRow> rows) {
    std::vector<Interval> between;
    std::int64_t reached = rows.empty() ? 0 : rows.front().extent.start;
    for (const StepRow& row : rows) {
        between.push_back({std::min(reached, row.extent.start), row.extent.start});
        reached = std::max(reached, row.extent.end);
    }
    const std::vector<Division> before = all.divide(between);
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const StepRow& row = rows[index];
        add_row(capture, row.step, row.extent.start, row.time,
                index == 0 ? Int() : before[index].idle());
    }
}

// For spans that do not name their step. Rows of `steps` with one number are one step.
std::vector<StepRow> steps_by_time(Capture& capture, Activity& activity, Interval window) {
    const Batch steps = capture.table("steps");
    const auto numbers = steps.ints("step");
    const auto starts = steps.ints("start_ns");
    const auto totals = steps.ints("total_ns");
    std::map<std::int64_t, analysis::IntervalSet> times;
    for (std::size_t row = 0; row < steps.size(); ++row) {
        if (numbers[row] && starts[row] && totals[row]) {
            const Interval time = Interval::of(*starts[row], *totals[row]).within(window);
            if (time.length() > 0) {
                times[*numbers[row]].add(time);
            }
        }
    }
    std::vector<Interval> pieces;
    for (auto& [step, time] : times) {
        std::ranges::copy(time.merged(), std::back_inserter(pieces));
    }
    const std::vector<Division> divided = activity.divide(pieces);
    auto next = divided.begin();
    std::vector<StepRow> rows;
    for (auto& [step, time] : times) {
        Division sum;
        for (std::size_t piece = 0; piece < time.merged().size(); ++piece) {
            sum += *next++;
        }
        rows.push_back({step, time.merged().front().hull(time.merged().back()), sum});
    }
    return rows;
}

// Whether one thing fills both slices, so that joining them loses nothing.
bool filled_alike(const Division& a, const Division& b) {
    const auto filling = [](const Division& time) {
        const std::array parts{time.compute, time.exposed_communication, time.exposed_copy,
                               time.idle()};
        return std::ranges::find(parts, time.total) - parts.begin();
    };
    return filling(a) < 4 && filling(a) == filling(b);
}

// Returns the sum of the slices, which is the whole window.
Division add_timeline(Capture& capture, Activity& activity, Interval window) {
    constexpr std::int64_t most_slices = 2000;
    const std::int64_t width = window.length() / most_slices + 1;
    Division whole;
    Division open;
    const auto close = [&] {
        if (open.total > 0) {
            capture.rows(tables::timeline)
                .add(window.start + whole.total, open.total, open.compute,
                     open.exposed_communication, open.exposed_copy);
        }
        whole += std::exchange(open, {});
    };
    for (std::int64_t from = window.start; from < window.end; from += width) {
        const Division slice = activity.divide(Interval{from, std::min(from + width, window.end)});
        if (!filled_alike(open, slice)) {
            close();
        }
        open += slice;
    }
    close();
    return whole;
}

class Breakdown {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Divides the device's time, for the capture and for each step",
                .needs = {Need{"spans"}.streamed().optional(), Need{"steps"}.optional(),
                          Need{"recorded_breakdown"}.optional()},
                .provides = {breakdown, tables::timeline}};
    }

    void consume(Capture& capture, const Batch& batch) {
        const analysis::SpanTimes spans(batch);
        const auto steps = batch.ints("step");
        auto& reader = readers_.of(capture, batch);
        bool numbered = false;
        Int step;
        Activity* activity = &unnumbered_;
        for (std::size_t row = 0; row < spans.size(); ++row) {
            const Text kind = spans.kind(row);
            if (!kind::is_device_work(kind)) {
                continue;
            }
            if (steps[row] != step) [[unlikely]] {
                step = steps[row];
                activity = step ? &activity_of(*step) : &unnumbered_;
                numbered = true;
            }
            const Interval time = spans.time(row);
            reader.see(row, kind, time);
            activity->add(kind, time);
        }
        if (numbered) {
            readers_with_steps_.insert(reader.name());
        }
    }

    void run(Capture& capture) {
        analysis::Reader* reader = readers_.leading();
        const bool computes = reader != nullptr && reader->compute_spans() > 0;
        if ((!computes && add_recorded_rows(capture)) || reader == nullptr) {
            return;
        }
        const Interval window = reader->window(capture);
        const bool numbered = readers_with_steps_.contains(reader->name());
        auto numbered_steps = numbered ? steps_by_number(window) : std::vector<StepRow>();
        const Overlaps overlaps = overlaps_of(numbered_steps);
        std::vector<Activity*> pieces{&unnumbered_};
        for (auto& [step, activity] : by_step_) {
            pieces.push_back(&activity);
        }
        Activity all = Activity::join(pieces);
        overlaps.correct(numbered_steps, all);
        add_steps(capture, all, numbered ? numbered_steps : steps_by_time(capture, all, window));
        add_row(capture, std::nullopt, window.start,
                capture.is_wanted(tables::timeline.name()) ? add_timeline(capture, all, window)
                                                           : all.divide(window));
    }

private:
    Activity& activity_of(std::int64_t step) {
        Activity*& known = step_index_[step];
        known = known != nullptr ? known : &by_step_[step];
        return *known;
    }

    // A step lasts from the first to the last work it launched, and shares any unnumbered work.
    std::vector<StepRow> steps_by_number(Interval window) {
        std::vector<StepRow> rows;
        for (auto& [step, activity] : by_step_) {
            if (const auto extent = activity.extent(window)) {
                activity.include(unnumbered_, *extent);
                rows.push_back({step, *extent, activity.divide(*extent)});
            }
        }
        return rows;
    }

    // Empty if each step ends before the next begins.
    Overlaps overlaps_of(std::span<const StepRow> rows) {
        const auto overlap = [](const StepRow& earlier, const StepRow& later) {
            return earlier.extent.end > later.extent.start;
        };
        Overlaps overlaps;
        if (std::ranges::adjacent_find(rows, overlap) != rows.end()) {
            for (const StepRow& row : rows) {
                overlaps.add(row, by_step_.at(row.step));
            }
        }
        return overlaps;
    }

    analysis::Readers readers_;
    std::set<std::string> readers_with_steps_;
    Activity unnumbered_;
    std::map<std::int64_t, Activity> by_step_;
    boost::unordered_flat_map<std::int64_t, Activity*> step_index_; // for spans in no order
};

} // namespace

MSPROF_PLUGIN(Breakdown)
