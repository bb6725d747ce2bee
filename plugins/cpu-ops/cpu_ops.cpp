// Operators that MindSpore ran on the host: their events and their stored totals, in milliseconds.
#include <mindspore/clock.hpp>
#include <mindspore/lanes.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/operator_events.hpp>
#include <mindspore/stored_totals.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr std::string_view event_file = "cpu_op_execute_timestamp_#.txt";
constexpr std::string_view operator_file = "cpu_op_detail_info_#.csv";
constexpr std::string_view type_file = "cpu_op_type_info_#.csv";

// Second names are those of builds before 1.2.
constexpr const char* type_count = "type_occurrences|total_called_times";

constexpr Table spans{{.name = "spans"},         column::Text{"name"}, column::Text{"type"},
                      column::Text{"kind"},      column::Text{"lane"}, column::Int{"start_ns"},
                      column::Int{"duration_ns"}};

constexpr Table operators{
    {.name = "operators"},    column::Text{"name"},   column::Text{"type"},
    column::Text{"side"},     column::Int{"count"},   column::Int{"total_ns"},
    column::Int{"mean_ns"},   column::Float{"share"}, column::Text{"short_name"},
    column::Text{"subgraph"}, column::Int{"pid"}};

constexpr Table operator_types{{.name = "operator_types"}, column::Text{"type"},
                               column::Text{"side"},       column::Int{"count"},
                               column::Int{"total_ns"},    column::Int{"mean_ns"},
                               column::Float{"share"},     column::Int{"count_per_step"}};

void read_operators(const Capture& capture, const File& file, Text host) {
    const Csv format{csv::text("full_op_name").unquoted(),
                     csv::text("op_type"),
                     csv::integer("op_occurrences"),
                     csv::millis("op_total_time(ms)|compute_time(ms)").nullable(),
                     csv::millis("op_avg_time(ms)|avg_execution_time(ms)").optional(),
                     csv::real("total_proportion").optional(),
                     csv::text("op_name").optional(),
                     csv::integer("pid").optional()};
    capture.read_into(operators, file, format, [&](auto& out, const auto& in) {
        for (const auto [name, type, count, total, mean, share, brief, pid] : in) {
            // The file's own subgraph column says "Default" even under "Gradients/".
            const std::string_view path = capture.text(name);
            const std::size_t slash = path.find('/');
            out.add(name, type, host, count, total, mean, share, brief,
                    path.substr(0, slash == std::string_view::npos ? 0 : slash), pid);
        }
    });
}

void read_types(const Capture& capture, const File& file, Text host) {
    const Csv format{
        csv::text("op_type"),
        csv::integer(type_count),
        csv::millis("total_compute_time").nullable(),
        csv::millis("avg_time(ms)").optional(),
        csv::real("percent").optional(),
        csv::integer("execution_frequency(per-step)|called_times(per-step)").optional()};
    capture.read_into(operator_types, file, format, [&](auto& out, const auto& in) {
        for (const auto [type, count, total, mean, share, per_step] : in) {
            if (!mindspore::is_sum_row(capture, file, type)) {
                out.add(type, host, count, total, mean, share, per_step);
            }
        }
    });
}

// Calls add(rows, execution) for each execution in the file. Each thread has its own copy of `add`.
template <class Declared, class Add>
void read_events(const Capture& capture, const File& file, const Declared& table, const Add& add) {
    struct Parsed {
        decltype(Rows(capture, table)) rows;
        Add add;
        bool whole = true;
    };
    std::int64_t count = 0;
    bool whole = true;
    const auto parse = [&](Parsed& parsed, const LineBatch& lines) {
        parsed.whole = mindspore::parse_executions<milliseconds>(
            capture, lines, [&](const auto& run) { parsed.add(parsed.rows, run); });
    };
    const auto commit = [&](Parsed& parsed, const LineBatch& /*lines*/) {
        count += static_cast<std::int64_t>(parsed.rows.size());
        whole &= parsed.whole;
        parsed.rows.flush();
    };
    if (capture.read(file, Lines{}, Parsed{Rows(capture, table), add}, parse, commit) && whole) {
        mindspore::matches_stored_count(capture, file, count, type_file, type_count);
    }
}

void read_events(const Capture& capture, const File& file, Text host) {
    const mindspore::Clock clock(capture);
    if (capture.backend() != "cpu" && (!clock.is_tied_to_host() || clock.is_foreign())) {
        capture.note(file, "nothing ties the host's clock to the device's, so host operators are "
                           "counted but have no place on the timeline");
        struct AddRun {
            Text side;

            void operator()(RowsOf<tables::operator_runs>& rows,
                            const mindspore::Execution& run) const {
                rows.add(run.name, run.type, side, run.duration_ns);
            }
        };
        read_events(capture, file, tables::operator_runs, AddRun{host});
        return;
    }
    struct AddSpan {
        mindspore::Clock clock;
        mindspore::Lanes threads;
        Text only_lane;

        void operator()(RowsOf<spans>& rows, const mindspore::Execution& run) {
            rows.add(run.name, run.type, kind::host,
                     run.thread < 0 ? only_lane : threads[run.thread],
                     clock.from_host(run.start_ns), run.duration_ns);
        }
    };
    read_events(
        capture, file, spans,
        AddSpan{clock, mindspore::Lanes(capture, "thread "), capture.intern("CPU operators")});
}

struct CpuOps {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads the operators that MindSpore ran on the host",
                .looks_for = "cpu_op_execute_timestamp_N.txt, cpu_op_{detail,type}_info_N.csv",
                .provides = {spans, tables::operator_runs, operators, operator_types},
                .derive = Derive::operators};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, {event_file, operator_file, type_file}, {.clock = true});
    }

    static void run(Capture& capture) {
        const Text host = capture.intern("host");
        if (const auto file = mindspore::pick(capture, {event_file})) {
            read_events(capture, *file, host);
        }
        if (const auto file = mindspore::pick(capture, {operator_file});
            file && !mindspore::is_empty_table(capture, *file)) {
            read_operators(capture, *file, host);
        }
        if (const auto file = mindspore::pick(capture, {type_file});
            file && !mindspore::is_empty_table(capture, *file)) {
            read_types(capture, *file, host);
        }
    }
};

} // namespace

MSPROF_PLUGIN(CpuOps)
