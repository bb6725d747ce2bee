// The operators that ran on an Ascend device's general-purpose cores.
#include "export.hpp"

#include <mindspore/layout.hpp>
#include <mindspore/names.hpp>
#include <mindspore/output.hpp>
#include <mindspore/tables.hpp>
#include <mindspore/task_files.hpp>
#include <msprof/plugin.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

namespace aicpu {
namespace {

using namespace msprof;
using mindspore::Patterns;
using mindspore::tables::task_spans;

constexpr Table aicpu_operators{{.name = "aicpu_operators",
                                 .about = "an operator on the AI CPU, or the tasks without a name",
                                 .order = "-total_ns,name"},
                                column::Text{"name"},
                                column::Text{"type"},
                                column::Int{"count"},
                                column::Int{"total_ns"},
                                column::Int{"dispatch_ns"},
                                column::Int{"execution_ns"},
                                column::Int{"mean_ns"},
                                column::Int{"min_ns"},
                                column::Int{"max_ns"}};

constexpr Table aicpu_tasks{
    {.name = "aicpu_tasks", .about = "a task on the AI CPU", .detail = true},
    column::Int{"serial"},
    column::Text{"name"},
    column::Int{"stream"},
    column::Int{"task"},
    column::Int{"start_ns"},
    column::Int{"total_ns"},
    column::Int{"dispatch_ns"},
    column::Int{"execution_ns"}};

constexpr std::int64_t largest_total = (std::int64_t{1} << 53) - 1;

struct Totals {
    Text type = Text::null;
    Text kind = kind::other;
    std::int64_t count = 0;
    std::int64_t total_ns = 0;
    std::int64_t dispatch_ns = 0;
    std::int64_t execution_ns = 0;
    std::int64_t min_ns = largest_total;
    std::int64_t max_ns = 0;

    // Returns false, and adds nothing, if a sum would no longer fit.
    bool add(const Task& task, std::int64_t execution) {
        if (execution < 0 || execution > largest_total - execution_ns ||
            task.total_ns > largest_total - total_ns ||
            task.dispatch_ns > largest_total - dispatch_ns) {
            return false;
        }
        ++count;
        total_ns += task.total_ns;
        dispatch_ns += task.dispatch_ns;
        execution_ns += execution;
        min_ns = std::min(min_ns, task.total_ns);
        max_ns = std::max(max_ns, task.total_ns);
        return true;
    }
};

// Turns tasks into rows, counting no work that ascend-hwts reports as well.
class Tally {
public:
    Tally(Capture& capture, const mindspore::Framework& framework)
        : capture_(capture), clock_(capture), types_(capture, framework),
          cpu_(capture.intern("cpu")), device_(capture.intern("device")),
          cpu_lane_(capture.intern("AI CPU")),
          has_task_files_(mindspore::pick_filled(capture, mindspore::task_files).has_value()) {
        const bool has_log =
            mindspore::pick_filled(capture, mindspore::task_log_files +
                                                Patterns{mindspore::task_log_text_file})
                .has_value();
        const bool has_timeline =
            mindspore::pick_filled(capture, {mindspore::timeline_file}).has_value();
        // Without Framework files, the timeline comes from the host and has every operator.
        all_are_spans_already_ = has_timeline && framework.tasks().empty();
        for (const mindspore::Task& task : framework.tasks()) {
            if (has_log || has_timeline) {
                types_in_log_.insert(task.type);
            }
        }
    }

    void add(std::span<const Task> tasks, const File& source) {
        const bool wants_tasks = capture_.is_wanted(aicpu_tasks.name());
        auto& task_rows = capture_.rows(aicpu_tasks);
        auto& span_rows = capture_.rows(task_spans);
        auto& run_rows = capture_.rows(tables::operator_runs);
        for (const Task& task : tasks) {
            const std::int64_t start_ns = clock_.from_tick(task.start_tick);
            const std::int64_t duration_ns = clock_.duration(task.end_tick - task.start_tick);
            const std::int64_t execution_ns = task.run_us ? *task.run_us * 1000 : duration_ns;
            Totals& totals =
                totals_of(task.name != Text::null ? task.name : key_of(task), task.name);
            if (start_ns == mindspore::Clock::invalid || !totals.add(task, execution_ns)) {
                capture_.error(source, "a task's times are absurd");
                continue;
            }
            ++count_;
            has_ticks_ |= task.run_us && !task.start_us;
            if (wants_tasks) {
                task_rows.add(count_, task.name, task.stream, task.id, start_ns, task.total_ns,
                              task.dispatch_ns, execution_ns);
            }
            span_rows.add(task.name, totals.type, totals.kind, cpu_lane_, start_ns, duration_ns,
                          cpu_);
            if (task.name == Text::null) {
                ++unnamed_;
            } else if (!has_task_files_) {
                run_rows.add(task.name, totals.type, device_, task.total_ns);
            }
        }
    }

    // Whether any run was recorded in ticks as well as in microseconds.
    bool has_ticks() const { return has_ticks_; }

    void finish(const File& source) {
        for (const auto& [name, all] : totals_) {
            if (all.count > 0) {
                capture_.rows(aicpu_operators)
                    .add(name, all.type, all.count, all.total_ns, all.dispatch_ns, all.execution_ns,
                         (all.total_ns + all.count / 2) / all.count, all.min_ns, all.max_ns);
            }
        }
        capture_.count("aicpu_tasks", count_);
        capture_.count("aicpu_unnamed_tasks", unnamed_);
        if (unnamed_ > 0) {
            capture_.note(source, "AI CPU tasks have no operator name", unnamed_);
        }
    }

private:
    // "STREAM_TASK", if it has them.
    Text key_of(const Task& task) {
        if (!task.stream || !task.id) {
            return Text::null;
        }
        Text& key = keys_[std::pair(*task.stream, *task.id)];
        if (key == Text::null) {
            key = capture_.intern(std::to_string(*task.stream) + '_' + std::to_string(*task.id));
        }
        return key;
    }

    Totals& totals_of(Text key, Text name) {
        const auto [entry, is_new] = totals_.try_emplace(key);
        Totals& totals = entry->second;
        if (is_new && name != Text::null) {
            totals.type = types_.of(name);
            const bool is_span_already =
                all_are_spans_already_ || types_in_log_.contains(totals.type);
            totals.kind = is_span_already ? kind::other : kind::compute;
        }
        return totals;
    }

    Capture& capture_;
    mindspore::Clock clock_;
    mindspore::OperatorTypes types_;
    Text cpu_;
    Text device_;
    Text cpu_lane_;
    bool has_task_files_;
    bool all_are_spans_already_ = false;
    bool has_ticks_ = false;
    boost::unordered_flat_set<Text> types_in_log_;
    boost::unordered_flat_map<std::pair<std::int64_t, std::int64_t>, Text> keys_;
    boost::unordered_flat_map<Text, Totals> totals_;
    std::int64_t count_ = 0;
    std::int64_t unnamed_ = 0;
};

// All of its work is done in order.
class TallySink final : public Sink {
public:
    TallySink(Tally& tally, const File& source) : tally_(tally), source_(source) {}

    void prepare(std::span<const Task> tasks) override { tasks_ = tasks; }
    void commit() override { tally_.add(tasks_, source_); }

private:
    Tally& tally_;
    const File& source_;
    std::span<const Task> tasks_;
};

class AicpuOps {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "The operators that ran on an Ascend device's AI CPU",
                .looks_for = "DATA_PREPROCESS.AICPU.*, aicpu.data.*, "
                             "output_data_preprocess_aicpu_N.txt, aicpu_intermediate_N.csv",
                .provides = {aicpu_operators, aicpu_tasks, task_spans, tables::operator_runs},
                .exports = {mindspore::export_format}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found,
                         mindspore::aicpu_task_files + mindspore::aicpu_mixed_files +
                             Patterns{stored_text_file, stored_csv_file},
                         {.with = mindspore::framework_files + mindspore::task_files,
                          .clock = true,
                          .unless_exported = true});
    }

    void run(Capture& capture) {
        Tally tally(capture, framework_.emplace(capture));
        File source;
        read_tasks(
            capture, *framework_, [&] { return std::make_shared<TallySink>(tally, source); },
            source);
        tally.finish(source);
        layout_ = {.has_ticks = tally.has_ticks(),
                   .has_entry_names = mindspore::matches("DATA_*", source.name)};
    }

    void write_export(Capture& capture, std::string_view /*format*/) const {
        export_tasks(capture, *framework_, layout_);
    }

private:
    std::optional<mindspore::Framework> framework_;
    StoredLayout layout_;
};

} // namespace
} // namespace aicpu

MSPROF_PLUGIN(aicpu::AicpuOps)
