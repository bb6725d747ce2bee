// The tasks that an Ascend 910 ran, from its task scheduler's log or what was made of it.
#include "export.hpp"

#include <mindspore/lanes.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/marks.hpp>
#include <mindspore/output.hpp>
#include <mindspore/tables.hpp>
#include <mindspore/task_files.hpp>
#include <msprof/plugin.hpp>

namespace hwts {
namespace {

using namespace msprof;
using mindspore::Clock;
using mindspore::tables::task_spans;

struct TaskCounts {
    std::int64_t named = 0;
    std::int64_t unnamed = 0;
    std::int64_t ambiguous = 0;
};

class SpanRows final : public Sink<Execution> {
public:
    SpanRows(const Capture& capture, const Operators& operators, const Clock& clock,
             TaskCounts& all)
        : operators_(operators), clock_(clock), all_(all), rows_(capture, task_spans),
          lanes_(capture) {}

    void prepare(std::span<const Execution> executions) override {
        const Clock clock = clock_;
        TaskCounts counts;
        for (const Execution& execution : executions) {
            const Operator& op = operators_[execution.op];
            rows_.add(op.name, op.type, op.kind, lanes_[execution.stream],
                      clock.from_tick(execution.start),
                      clock.duration(execution.end - execution.start), op.core);
            counts.named += execution.op != unnamed ? 1 : 0;
            counts.ambiguous += op.is_ambiguous ? 1 : 0;
        }
        counts.unnamed = std::ssize(executions) - counts.named;
        counts_ = counts;
    }

    void commit() override {
        rows_.flush();
        all_.named += counts_.named;
        all_.unnamed += counts_.unnamed;
        all_.ambiguous += counts_.ambiguous;
    }

private:
    const Operators& operators_;
    const Clock& clock_;
    TaskCounts& all_;
    TaskCounts counts_;
    RowsOf<task_spans> rows_;
    mindspore::Lanes lanes_;
};

class AscendHwts {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Tasks and operator times from an Ascend 910's task log",
                .looks_for = "hwts.data.*, hwts.log.data.*, output_format_data_hwts_N.txt, "
                             "output_timeline_data_N.txt, output_op_compute_time_N.txt, "
                             "aicore_intermediate_N_*.csv",
                .provides = {task_spans, tables::operators, tables::operator_types},
                .derive = Derive::summaries,
                .exports = {mindspore::export_format}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, mindspore::task_files,
                         {.with = mindspore::framework_files + mindspore::track_files,
                          .clock = true,
                          .unless_exported = true});
    }

    void run(Capture& capture) {
        const Inputs& in = inputs_.emplace(capture);
        const LogCounts log = in.log.read_executions(
            [&] { return std::make_shared<SpanRows>(capture, in.operators, in.clock, tasks_); });
        report(capture, log);
        if (tasks_.named == 0 && !add_timeline(capture)) {
            read_stored_summaries(capture, in.operators.framework());
        }
    }

    void write_export(Capture& capture, std::string_view /*format*/) const {
        const Inputs& in = *inputs_;
        if (in.log.exists()) {
            export_records(capture, in.log, in.operators);
        }
        if (tasks_.named == 0 &&
            mindspore::pick_filled(capture,
                                   {mindspore::timeline_file, mindspore::operator_times_file})) {
            export_stored(capture, in.operators, in.clock);
        } else if (in.log.exists()) {
            export_executions(capture, in.log, in.operators, in.clock);
        }
    }

private:
    struct Inputs {
        explicit Inputs(const Capture& capture)
            : clock(capture), operators(capture), log(capture, operators) {}

        Clock clock;
        Operators operators;
        TaskLog log;
    };

    void report(const Capture& capture, const LogCounts& log) const {
        const std::int64_t unfinished = log.starts - log.pairs;
        capture.count("records", log.records);
        capture.count("named_tasks", tasks_.named);
        capture.count("unnamed_tasks", tasks_.unnamed);
        capture.count("unfinished_tasks", unfinished);
        capture.count("unstarted_tasks", log.ends_without_start);
        if (log.minimum_tick < std::uint64_t{1} << 53) {
            capture.count("minimum_tick", static_cast<std::int64_t>(log.minimum_tick));
        }
        const auto note = [&](const char* message, std::int64_t count) {
            if (count > 0) {
                capture.note(inputs_->log.first_file(), message, count);
            }
        };
        note(inputs_->operators.size() > 1
                 ? "tasks with no operator name, such as event waits, are not counted as compute"
                 : "no Framework file names these tasks, so they are not counted as compute",
             tasks_.unnamed);
        note("tasks start but have no end in the log", unfinished);
        note("tasks end but have no start in the log", log.ends_without_start);
        if (tasks_.ambiguous > 0) {
            capture.count("ambiguous_tasks", tasks_.ambiguous);
            capture.warn(inputs_->log.first_file(),
                         "the name is ambiguous, since operators share a stream and task id: such "
                         "tasks are listed under all their names, as \"A | B\"",
                         tasks_.ambiguous);
        }
    }

    // Returns whether the capture has a timeline with any rows.
    bool add_timeline(Capture& capture) const {
        const auto file = mindspore::pick(capture, {mindspore::timeline_file});
        if (!file) {
            return false;
        }
        auto& rows = capture.rows(task_spans);
        mindspore::Lanes lanes(capture);
        std::int64_t count = 0;
        read_timeline(capture, *file, inputs_->operators.framework(), inputs_->clock,
                      [&](auto runs) {
                          for (const auto& [op, stream, start_ns, duration_ns] : runs) {
                              rows.add(op.name, op.type, op.kind, lanes[stream], start_ns,
                                       duration_ns, op.core);
                          }
                          count += std::ssize(runs);
                      });
        capture.count("timeline_rows", count);
        return count > 0;
    }

    std::optional<Inputs> inputs_;
    TaskCounts tasks_;
};

} // namespace
} // namespace hwts

MSPROF_PLUGIN(hwts::AscendHwts)
