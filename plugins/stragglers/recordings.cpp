#include "recordings.hpp"

#include <msprof/decimal.hpp>

namespace cluster {
namespace {

using msprof::Batch;
using msprof::Job;
using msprof::Text;

Int duration_in(const msprof::Column<std::int64_t>& column, std::size_t row) {
    const Int value = column[row];
    return value && *value >= 0 && *value < longest_ns ? value : Int();
}

// Calls visit(recording, row) for each row that belongs to a capture.
template <class Visit>
void each_row(const Batch& table, std::vector<Recording>& recordings, Visit visit) {
    const auto captures = table.ints("capture");
    for (std::size_t row = 0; row < table.size(); ++row) {
        const std::int64_t capture = captures[row].value_or(-1);
        if (capture >= 0 && capture < std::ssize(recordings)) {
            visit(recordings[static_cast<std::size_t>(capture)], row);
        }
    }
}

void read_captures(const Job& job, std::vector<Recording>& recordings) {
    const Batch table = job.table("captures");
    const auto ranks = table.ints("rank");
    const auto devices = table.ints("device");
    const auto backends = table.texts("backend");
    const auto paths = table.texts("path");
    const auto origins = table.texts("origin_ns");
    recordings.resize(table.size());
    for (std::size_t row = 0; row < table.size(); ++row) {
        Recording& recording = recordings[row];
        recording.capture = static_cast<std::int64_t>(row);
        recording.rank = ranks[row];
        recording.device = devices[row];
        recording.backend = job.text(backends[row]);
        recording.path = job.text(paths[row]);
        recording.origin = msprof::parse_integer(job.text(origins[row]));
        recording.clock = &recording;
    }
}

void read_settings(const Job& job, std::vector<Recording>& recordings) {
    const Batch table = job.table("run_info");
    const auto keys = table.texts("key");
    const auto values = table.texts("value");
    each_row(table, recordings, [&](Recording& recording, std::size_t row) {
        const std::string_view key = job.text(keys[row]);
        const Int value = msprof::parse_integer(job.text(values[row]));
        if (!value || *value < 0 || *value > INT32_MAX) {
            return;
        }
        if (key == "pipeline_stage") {
            recording.stage = value;
        } else if (key == "pipeline_stages" && *value > 0) {
            recording.stage_count = value;
        } else if (key == "world_size" && *value > 0) {
            recording.world_size = value;
        }
    });
}

void read_groups(const Job& job, std::vector<Recording>& recordings) {
    const Batch table = job.table("groups");
    const auto names = table.texts("group");
    const auto roles = table.texts("role");
    const auto ranks = table.texts("ranks");
    each_row(table, recordings, [&](Recording& recording, std::size_t row) {
        recording.groups.push_back(
            {job.text(names[row]), job.text(roles[row]), job.text(ranks[row])});
    });
}

void read_steps(const Job& job, std::vector<Recording>& recordings) {
    const Batch table = job.table("steps");
    const auto numbers = table.ints("step");
    const auto starts = table.ints("start_ns");
    const auto totals = table.ints("total_ns");
    const auto intervals = table.ints("interval_ns");
    const auto passes = table.ints("forward_backward_ns");
    each_row(table, recordings, [&](Recording& recording, std::size_t row) {
        const Int total = duration_in(totals, row);
        if (numbers[row]) {
            recording.steps.push_back(
                {*numbers[row], total, duration_in(intervals, row), duration_in(passes, row)});
        }
        if (const Int start = duration_in(starts, row); start && total) {
            recording.length = std::max(recording.length, *start + *total);
        }
    });
}

// The row without a step is the whole capture in `breakdown`, and a lone step in a vendor's
// summary.
void read_periods(const Batch& table, std::vector<Recording>& recordings,
                  std::vector<Period> Recording::* periods) {
    const auto numbers = table.ints("step");
    const auto starts = table.ints("start_ns");
    const auto totals = table.ints("total_ns");
    const auto computes = table.ints("compute_ns");
    const auto exposures = table.ints("exposed_communication_ns");
    const auto idles = table.ints("idle_ns");
    each_row(table, recordings, [&](Recording& recording, std::size_t row) {
        const std::int64_t compute = duration_in(computes, row).value_or(0);
        const std::int64_t exposed = duration_in(exposures, row).value_or(0);
        const std::int64_t total =
            duration_in(totals, row)
                .value_or(compute + exposed + duration_in(idles, row).value_or(0));
        if (const Int start = duration_in(starts, row)) {
            recording.length = std::max(recording.length, *start + total);
        }
        recording.compute = std::max(recording.compute, compute);
        if (compute > 0 && (numbers[row] || periods == &Recording::summarised)) {
            (recording.*periods)
                .push_back({numbers[row].value_or(0), static_cast<double>(total),
                            static_cast<double>(compute), static_cast<double>(exposed)});
        }
    });
}

// Puts rows in order of step and keeps the first of each.
template <class Row> void order_by_step(std::vector<Row>& rows) {
    std::ranges::stable_sort(rows, {}, &Row::number);
    rows.erase(std::ranges::unique(rows, {}, &Row::number).begin(), rows.end());
}

// Keeps the first, the last, and enough between them to interpolate.
std::vector<Mark> thinned(const std::vector<Mark>& marks) {
    const std::size_t count = std::min<std::size_t>(marks.size(), 512);
    std::vector<Mark> kept(count);
    for (std::size_t index = 0; index < count; ++index) {
        kept[index] = marks[index * (marks.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    }
    return kept;
}

} // namespace

Recordings::Recordings(const Job& job)
    : pairwise_types_{job.intern("send"), job.intern("receive"), job.intern("send_receive")} {}

Flow Recordings::flow_of(Text type) const {
    constexpr std::array flows{Flow::out, Flow::in, Flow::both_ways, Flow::among_all};
    return flows.at(static_cast<std::size_t>(std::ranges::find(pairwise_types_, type) -
                                             pairwise_types_.begin()));
}

void Recordings::consume(const Job& job, const Batch& batch) {
    const auto captures = batch.ints("capture");
    const auto types = batch.texts("type");
    const auto groups = batch.texts("group");
    const auto group_sizes = batch.ints("group_size");
    const auto sequences = batch.ints("sequence");
    const auto sizes = batch.ints("size_bytes");
    const auto starts = batch.ints("start_ns");
    const auto durations = batch.ints("duration_ns");
    const auto exposures = batch.ints("exposed_ns");
    const auto computes = batch.ints("compute_ns");
    const auto inputs = batch.ints("input_ns");
    for (std::size_t row = 0; row < batch.size(); ++row) {
        const Int start = duration_in(starts, row);
        const Int duration = duration_in(durations, row);
        if (!captures[row] || !start || !duration) {
            job.note({}, "collectives that lie weeks from their capture's start were not matched");
            continue;
        }
        if (!open_ || open_->recording.capture != *captures[row]) {
            close_capture();
            open_.emplace(Open{.recording = {.capture = *captures[row]}});
        }
        const std::int64_t end = *start + *duration;
        mark(end, exposures[row], computes[row], inputs[row]);
        if (group_sizes[row] == 1) {
            continue;
        }
        const Flow flow = flow_of(types[row]);
        const bool pairwise = flow != Flow::among_all;
        std::vector<Series>& series = open_->recording.series;
        const auto [place, added] =
            open_->series.try_emplace({groups[row], pairwise}, series.size());
        if (added) {
            series.push_back({job.text(groups[row]), pairwise, group_sizes[row]});
        }
        // Each rank numbers its sends and receives for itself.
        const Int sequence = pairwise ? Int() : duration_in(sequences, row);
        constexpr std::uint32_t sequence_mask = (1U << 30) - 1;
        series[place->second].operations.push_back(
            Operation{end, *duration, sizes[row].value_or(MSPROF_NULL_INT), types[row],
                      static_cast<std::uint32_t>(sequence.value_or(-1) + 1) & sequence_mask, flow});
    }
}

void Recordings::mark(std::int64_t end, Int exposed, Int compute, Int input) {
    Recording& recording = open_->recording;
    recording.length = std::max(recording.length, end);
    if (!open_->first_end) {
        open_->first_end = end;
        open_->first_input = input;
    } else if (input) {
        open_->later_input += static_cast<double>(*input);
    }
    if (!exposed || !compute) {
        return;
    }
    Mark next{recording.length};
    if (!recording.marks.empty()) {
        next.exposed = recording.marks.back().exposed + static_cast<double>(*exposed);
        next.compute = recording.marks.back().compute + static_cast<double>(*compute);
    }
    recording.marks.push_back(next);
}

void Recordings::close_capture() {
    if (!open_) {
        return;
    }
    Recording& recording = open_->recording;
    recording.marks = thinned(recording.marks);
    for (Series& series : recording.series) {
        series.operations.shrink_to_fit();
        if (!std::ranges::is_sorted(series.operations, {}, &Operation::end)) {
            std::ranges::stable_sort(series.operations, {}, &Operation::end);
        }
    }
    // The first fetch often starts the loader's workers, so it counts only if it is the only one.
    if (open_->later_input > 0) {
        recording.input_share =
            open_->later_input / static_cast<double>(recording.length - *open_->first_end + 1);
    } else if (open_->first_input) {
        recording.input_share = *open_->first_input / static_cast<double>(recording.length + 1);
    }
    const auto index = static_cast<std::size_t>(recording.capture);
    recordings_.resize(std::max(recordings_.size(), index + 1));
    recordings_[index] = std::move(recording);
    open_.reset();
}

std::vector<Recording> Recordings::finish(const Job& job) {
    close_capture();
    read_captures(job, recordings_);
    read_settings(job, recordings_);
    read_groups(job, recordings_);
    read_steps(job, recordings_);
    read_periods(job.table("breakdown"), recordings_, &Recording::measured);
    read_periods(job.table("recorded_breakdown"), recordings_, &Recording::summarised);
    for (Recording& recording : recordings_) {
        order_by_step(recording.steps);
        order_by_step(recording.measured);
        order_by_step(recording.summarised);
    }
    return std::move(recordings_);
}

} // namespace cluster
