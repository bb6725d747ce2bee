// Sums up one rank's communication, and lists it for the analysis across ranks.
#include "busy_time.hpp"
#include "summary.hpp"

#include <analysis/spans.hpp>
#include <msprof/plugin.hpp>

#include <map>

namespace communication {
namespace {

using namespace msprof;
using analysis::Interval;

// Rows are appended in order of end. `compute_ns` and `input_ns` count from the previous row's end
// to this one's, and `exposed_ns` is the part of that which only communication filled.
constexpr Table collectives{
    {.name = "collectives", .about = "one rank's part in a collective", .detail = true},
    column::Text{"type"},
    column::Text{"group"},
    column::Int{"group_size"},
    column::Int{"sequence"},
    column::Int{"step"},
    column::Int{"size_bytes"},
    column::Int{"start_ns"},
    column::Int{"duration_ns"},
    column::Int{"exposed_ns"},
    column::Int{"compute_ns"},
    column::Int{"input_ns"}};

std::int64_t plausible(Int value) {
    return value && *value == analysis::bounded(*value) ? *value : unknown;
}

// The columns that `spans` and `recorded_collectives` share.
class OperationColumns {
public:
    explicit OperationColumns(const Batch& batch)
        : types_(batch.texts("type")), groups_(batch.texts("group")),
          group_sizes_(batch.ints("group_size")), sequences_(batch.ints("sequence")),
          steps_(batch.ints("step")), sizes_(batch.ints("bytes")) {}

    Text type(std::size_t row) const { return types_[row]; }

    Operation operation(std::size_t row, Interval time) const {
        return {time,
                types_[row],
                groups_[row],
                plausible(group_sizes_[row]),
                plausible(sequences_[row]),
                plausible(steps_[row]),
                plausible(sizes_[row])};
    }

private:
    Column<Text> types_;
    Column<Text> groups_;
    Column<std::int64_t> group_sizes_;
    Column<std::int64_t> sequences_;
    Column<std::int64_t> steps_;
    Column<std::int64_t> sizes_;
};

// Calls visit(row, time) for the rows whose time is known.
template <class Visit> void each_timed(const Batch& batch, const char* duration, Visit visit) {
    const auto starts = batch.ints("start_ns");
    const auto durations = batch.ints(duration);
    for (std::size_t row = 0; row < batch.size(); ++row) {
        if (starts[row] && durations[row]) {
            visit(row, Interval::of(*starts[row], *durations[row]));
        }
    }
}

class Communication {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Sums up communication by collective type and size, with bandwidths",
                .needs = {Need{"spans"}.streamed().optional(),
                          Need{"recorded_collectives"}.optional(), Need{"groups"}.optional(),
                          Need{"input_waits"}.optional()},
                .provides = {summary, collectives}};
    }

    explicit Communication(Capture& capture) : input_type_(capture.intern("input")) {}

    void consume(Capture& /*capture*/, const Batch& batch) {
        const analysis::SpanTimes spans(batch);
        const OperationColumns columns(batch);
        auto& [operations, computes] = by_reader_[std::string(batch.provider())];
        for (std::size_t row = 0; row < spans.size(); ++row) {
            const Text kind = spans.kind(row);
            if (kind == kind::compute) {
                compute_.add(spans.time(row));
                computes = true;
            } else if (kind == kind::communication) {
                operations.push_back(columns.operation(row, spans.time(row)));
            } else if (kind == kind::host && columns.type(row) == input_type_) {
                input_.add(spans.time(row));
            }
        }
    }

    void run(Capture& capture) {
        // A step trace and a task log record the same operations, so only the fuller one counts.
        bool shows_all_compute = false;
        for (auto& [name, reader] : std::exchange(by_reader_, {})) {
            if (reader.operations.size() > operations_.size()) {
                operations_ = std::move(reader.operations);
                shows_all_compute = reader.computes;
            }
        }
        if (operations_.empty()) {
            const Batch recorded = capture.table("recorded_collectives");
            const OperationColumns columns(recorded);
            each_timed(recorded, "duration_ns", [&](std::size_t row, Interval time) {
                operations_.push_back(columns.operation(row, time));
            });
        }
        if (operations_.empty()) {
            return;
        }
        each_timed(capture.table("input_waits"), "wait_ns",
                   [&](std::size_t /*row*/, Interval time) { input_.add(time); });
        fill_in_blanks(capture);
        const auto end = [](const Operation& operation) { return operation.time.end; };
        if (!std::ranges::is_sorted(operations_, {}, end)) {
            std::ranges::stable_sort(operations_, {}, end);
        }
        add_summary(capture, operations_);
        add_collectives(capture, shows_all_compute);
    }

private:
    void fill_in_blanks(Capture& capture) {
        const Batch groups = capture.table("groups");
        const auto names = groups.texts("group");
        const auto sizes = groups.ints("size");
        std::map<Text, std::int64_t> size_of;
        for (std::size_t row = 0; row < groups.size(); ++row) {
            size_of.emplace(names[row], plausible(sizes[row]));
        }
        const Text untyped = capture.intern("collective");
        for (Operation& operation : operations_) {
            if (operation.type == Text::null) {
                operation.type = untyped;
            }
            const auto group = size_of.find(operation.group);
            if (operation.group_size == unknown && group != size_of.end()) {
                operation.group_size = group->second;
            }
        }
    }

    // Where another reader gave the compute, it may have stopped long before the collectives did.
    void add_collectives(Capture& capture, bool shows_all_compute) {
        const std::optional<Interval> computing = compute_.finish();
        analysis::IntervalSet communicating;
        for (const Operation& operation : operations_) {
            communicating.add(operation.time);
        }
        analysis::Sweep communication(communicating.merged());
        analysis::Sweep input(input_.merged());
        const bool fetches = !input_.merged().empty();
        auto& rows = capture.rows(collectives);
        std::int64_t previous_end = Interval::of(INT64_MIN, 0).start;
        for (const Operation& operation : operations_) {
            const Interval since{std::exchange(previous_end, operation.time.end),
                                 operation.time.end};
            std::int64_t compute = 0;
            std::int64_t exposed = 0;
            std::int64_t done = since.start;
            communication.each_covered(since, [&](Interval part) {
                analysis::accumulate(compute, compute_.within({done, part.start}));
                const std::int64_t overlapped = compute_.within(part);
                analysis::accumulate(compute, overlapped);
                analysis::accumulate(exposed, part.length() - overlapped);
                done = part.end;
            });
            analysis::accumulate(compute, compute_.within({done, since.end}));
            const bool is_known =
                computing && (shows_all_compute || computing->touches(operation.time));
            rows.add(operation.type, operation.group, operation.group_size, operation.sequence,
                     operation.step, operation.size, operation.time.start, operation.time.length(),
                     is_known ? exposed : unknown, is_known ? compute : unknown,
                     fetches ? analysis::bounded(input.covered(since)) : unknown);
        }
    }

    struct Reader {
        std::vector<Operation> operations;
        bool computes = false;
    };

    Text input_type_;
    std::map<std::string, Reader> by_reader_;
    std::vector<Operation> operations_;
    BusyTime compute_;
    analysis::IntervalSet input_;
};

} // namespace
} // namespace communication

MSPROF_PLUGIN(communication::Communication)
