#include "spans.hpp"

#include "links.hpp"
#include "span_maker.hpp"

#include <atomic>

namespace cann {
namespace {

class TaskReader {
public:
    TaskReader(Export& files, const Groups& groups)
        : files_(files), capture_(files.capture()), links_(capture_.table(task_links.name())),
          makers_(capture_.host().slot_count(capture_.handle()), SpanMaker(capture_, groups)) {}

    // A source that gives nothing, being empty or broken, yields to the next.
    TaskFacts read() {
        namespace column = task_column;
        for (const File& file : files_.files(Kind::tasks)) {
            read_table(file, Listed::operation,
                       Csv{column::name.ragged(), column::type, column::core,
                           column::start(capture_, file), column::duration, column::stream,
                           column::step, column::blocks, column::device});
        }
        if (!found("per-task table")) {
            read_serially([&](const TaskVisitor& visit) { read_database_tasks(files_, visit); });
        }
        if (!found("database")) {
            const Timeline timeline(files_, false);
            read_serially([&](const TaskVisitor& visit) { timeline.tasks(visit); });
            facts_.iterations = timeline.iterations();
        }
        if (!found("timeline")) {
            for (const File& file : files_.files(Kind::task_times)) {
                read_table(file, Listed::any,
                           Csv{csv::text("kernel_name").nullable(), column::type,
                               csv::text("kernel_type").optional(),
                               csv::micros("task_start(us)").timestamp(),
                               csv::micros("task_time(us)"), column::stream, column::step,
                               column::blocks, column::device});
            }
            found("task times");
        }
        report();
        facts_.steps = std::move(totals_.steps);
        return std::move(facts_);
    }

private:
    // Whether there are tasks by now, crediting them to `source` if they are the first.
    bool found(const char* source) {
        if (facts_.source == nullptr && totals_.compute + totals_.communication > 0) {
            facts_.source = source;
        }
        return facts_.source != nullptr;
    }

    void read_table(const File& file, Listed listed, const auto& format) {
        const Int own_device = capture_.device();
        std::atomic<std::size_t> makers_taken = 0;
        const auto parse = [&](SpanMaker*& spans, const auto& rows) {
            spans = spans == nullptr ? &makers_[makers_taken++] : spans;
            for (std::size_t row = 0; row < rows.size(); ++row) {
                const auto [name, type, core, start, duration, stream, step, blocks, device] =
                    rows[row];
                if (device && own_device && *device != *own_device) {
                    if (!files_.is_shared()) {
                        capture_.error(rows.place(row), unexpected_device);
                    }
                } else if (!is_sound_interval(start, duration)) {
                    capture_.error(rows.place(row), unsound_times);
                } else {
                    Task task{listed, name, type, core, start, duration, stream, step, blocks};
                    links_.complete(task);
                    spans->add(task);
                }
            }
        };
        const auto commit = [&](SpanMaker* spans, const auto& /*rows*/) { spans->commit(totals_); };
        capture_.read(file, format, static_cast<SpanMaker*>(nullptr), parse, commit);
    }

    void read_serially(const std::function<void(const TaskVisitor&)>& source) {
        constexpr std::size_t batch_size = 4096;
        SpanMaker& spans = makers_.front();
        source([&](const Task& task) {
            spans.add(task);
            if (spans.size() == batch_size) {
                spans.commit(totals_);
            }
        });
        spans.commit(totals_);
    }

    void report() const {
        if (facts_.source == nullptr) {
            capture_.note({}, "the capture has no per-task data, only the vendor's summaries");
            return;
        }
        capture_.count("compute_tasks", totals_.compute);
        capture_.count("communication_operations", totals_.communication);
        capture_.count("other_tasks", totals_.other);
        if (totals_.inferred_types > 0) {
            capture_.note(
                {}, "operator types were not recorded, and are inferred from the tasks' names",
                totals_.inferred_types);
        }
    }

    Export& files_;
    Capture& capture_;
    Links links_;
    std::vector<SpanMaker> makers_; // one for each slot, so what they learn outlasts a slice
    Totals totals_;
    TaskFacts facts_;
};

} // namespace

TaskFacts add_spans(Export& files, const Groups& groups) {
    return TaskReader(files, groups).read();
}

} // namespace cann
