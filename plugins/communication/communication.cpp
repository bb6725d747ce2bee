// Sums up one rank's communication, and lists it for the analysis across ranks.
#include "busy_time.hpp"

#include <analysis/spans.hpp>
#include <msprof/plugin.hpp>

#include <bit>
#include <map>

namespace {

using namespace msprof;
using analysis::Interval;

constexpr Table summary{{.name = "communication",
                         .about = "the collectives of one type and size",
                         .order = "-total_ns,type,size_bytes,group_size"},
                        column::Text{"type"},
                        column::Int{"size_bytes"},
                        column::Int{"group_size"},
                        column::Int{"count"},
                        column::Int{"total_ns"},
                        column::Int{"mean_ns"},
                        column::Int{"min_ns"},
                        column::Int{"max_ns"},
                        column::Float{"algorithm_bytes_per_second"},
                        column::Float{"bus_bytes_per_second"},
                        column::Float{"peak_bus_bytes_per_second"}};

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

constexpr std::int64_t unknown = MSPROF_NULL_INT;

// Numbers are kept as columns store them, which takes half the memory of optionals.
struct Operation {
    Interval time;
    Text type;
    Text group;
    std::int64_t group_size;
    std::int64_t sequence;
    std::int64_t step;
    std::int64_t size;
};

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

// How many times each byte of the buffer crosses a rank's link, as nccl-tests defines it.
Float bus_factor(std::string_view type, std::int64_t group_size) {
    if (type == "send" || type == "receive" || type == "broadcast" || type == "reduce") {
        return 1.0;
    }
    const bool once = type == "all_gather" || type == "reduce_scatter" || type == "all_to_all";
    if (group_size < 2 || (!once && type != "all_reduce")) {
        return std::nullopt;
    }
    return (once ? 1 : 2) * analysis::ratio(group_size - 1, group_size);
}

struct Totals {
    std::int64_t count = 0;
    std::int64_t total_ns = 0;
    std::int64_t min_ns = analysis::largest_figure;
    std::int64_t max_ns = 0;
    double bytes = 0;
    double peak_bytes_per_ns = 0;

    void add(const Operation& operation) {
        const std::int64_t duration = operation.time.length();
        ++count;
        analysis::accumulate(total_ns, duration);
        min_ns = std::min(min_ns, duration);
        max_ns = std::max(max_ns, duration);
        bytes += static_cast<double>(operation.size);
        peak_bytes_per_ns = std::max(peak_bytes_per_ns, analysis::ratio(operation.size, duration));
    }
};

// By type, size and group size.
using Classes = std::map<std::tuple<Text, std::int64_t, std::int64_t>, Totals>;

// Sizes that depend on the data would give a row each, so many of them are pooled by powers of two.
Classes classify(const std::vector<Operation>& operations, bool pooled = false) {
    constexpr std::size_t most_rows = 256;
    Classes classes;
    for (const Operation& operation : operations) {
        std::int64_t size = operation.size;
        if (pooled && size != unknown) {
            size = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size)));
        }
        classes[{operation.type, size, operation.group_size}].add(operation);
        if (!pooled && classes.size() > most_rows) {
            return classify(operations, true);
        }
    }
    return classes;
}

void add_summary(Capture& capture, const std::vector<Operation>& operations) {
    for (const auto& [key, totals] : classify(operations)) {
        const auto& [type, size, group_size] = key;
        Int mean_size;
        Float algorithm;
        Float bus;
        Float peak;
        if (size != unknown) {
            mean_size = std::llround(totals.bytes / static_cast<double>(totals.count));
        }
        if (size != unknown && totals.total_ns > 0) {
            algorithm = totals.bytes * 1e9 / static_cast<double>(totals.total_ns);
            if (const Float factor = bus_factor(capture.text(type), group_size)) {
                bus = *algorithm * *factor;
                peak = totals.peak_bytes_per_ns * 1e9 * *factor;
            }
        }
        capture.rows(summary).add(type, mean_size, group_size, totals.count, totals.total_ns,
                                  (totals.total_ns + totals.count / 2) / totals.count,
                                  totals.min_ns, totals.max_ns, algorithm, bus, peak);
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
        auto& operations = by_reader_[std::string(batch.provider())];
        for (std::size_t row = 0; row < spans.size(); ++row) {
            const Text kind = spans.kind(row);
            if (kind == kind::compute) {
                compute_.add(spans.time(row));
            } else if (kind == kind::communication) {
                operations.push_back(columns.operation(row, spans.time(row)));
            } else if (kind == kind::host && columns.type(row) == input_type_) {
                input_.add(spans.time(row));
            }
        }
    }

    void run(Capture& capture) {
        // A step trace and a task log record the same operations, so only the fuller one counts.
        for (auto& [reader, operations] : std::exchange(by_reader_, {})) {
            if (operations.size() > operations_.size()) {
                operations_ = std::move(operations);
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
        add_collectives(capture);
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

    void add_collectives(Capture& capture) {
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
            rows.add(operation.type, operation.group, operation.group_size, operation.sequence,
                     operation.step, operation.size, operation.time.start, operation.time.length(),
                     compute_.empty() ? unknown : exposed, compute_.empty() ? unknown : compute,
                     fetches ? analysis::bounded(input.covered(since)) : unknown);
        }
    }

    Text input_type_;
    std::map<std::string, std::vector<Operation>> by_reader_;
    std::vector<Operation> operations_;
    communication::BusyTime compute_;
    analysis::IntervalSet input_;
};

} // namespace

MSPROF_PLUGIN(Communication)
