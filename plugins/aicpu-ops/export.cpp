#include "export.hpp"

#include <mindspore/names.hpp>
#include <mindspore/output.hpp>
#include <msprof/text.hpp>

namespace aicpu {
namespace {

using mindspore::Output;
using mindspore::Scaled;

struct StoredFile {
    const msprof::Capture& capture;
    std::string name;
    StoredLayout layout;
    std::int64_t rows = 0;
    double total_ms = 0; // its digits depend on the order of the additions
    Output output = {};
};

// Rows are formatted in parallel. Only their serial numbers have to wait for their turn.
class StoredRows final : public Sink {
public:
    explicit StoredRows(StoredFile& file) : file_(file) {}

    void prepare(std::span<const Task> tasks) override {
        tasks_ = tasks;
        rows_.clear();
        ends_.clear();
        for (const Task& task : tasks) {
            add_name(task);
            add_times(task);
            ends_.push_back(rows_.size());
        }
    }

    void commit() override {
        if (tasks_.empty()) {
            return;
        }
        Output& output = file_.output;
        output.clear();
        if (file_.rows == 0) {
            output.add("serial_number node_type_name total_time(ms) dispatch_time(ms) ",
                       file_.layout.has_ticks ? "execution_time(ms) " : "", "run_start run_end\n");
        }
        for (std::size_t i = 0, from = 0; i < tasks_.size(); from = ends_[i++]) {
            output.add(++file_.rows, ' ', rows_.text().substr(from, ends_[i] - from));
            file_.total_ms += static_cast<double>(tasks_[i].total_ns) / 1e6;
        }
        file_.capture.write(file_.name, output.text());
    }

private:
    void add_name(const Task& task) {
        std::string_view name = mindspore::short_name(file_.capture.text(task.name));
        if (!name.empty()) {
            const bool is_cut = file_.layout.has_entry_names && !task.stream;
            rows_.add(is_cut ? msprof::take_first(name, '-') : name);
        } else if (task.stream && task.id) {
            rows_.add(*task.stream, '_', *task.id);
        } else {
            rows_.add(unnamed_label);
        }
    }

    void add_times(const Task& task) {
        using mindspore::ticks_per_us;
        rows_.add(' ', Scaled{task.total_ns, 6}, ' ', Scaled{task.dispatch_ns, 6}, ' ');
        const std::int64_t run_us =
            task.run_us.value_or((task.end_tick - task.start_tick) / ticks_per_us);
        if (file_.layout.has_ticks) {
            rows_.add(Scaled{run_us, 3}, ' ', Scaled{task.start_tick, 2}, ' ',
                      Scaled{task.end_tick, 2}, '\n');
        } else {
            const std::int64_t start_us = task.start_us.value_or(task.start_tick / ticks_per_us);
            rows_.add(start_us, ' ', start_us + run_us, '\n');
        }
    }

    StoredFile& file_;
    std::span<const Task> tasks_;
    Output rows_;
    std::vector<std::size_t> ends_;
};

} // namespace

void export_tasks(const msprof::Capture& capture, const mindspore::Framework& framework,
                  StoredLayout layout) {
    StoredFile file{capture, mindspore::export_name(capture, stored_text_file), layout};
    msprof::File source;
    read_tasks(capture, framework, [&] { return std::make_shared<StoredRows>(file); }, source);
    if (file.rows > 0) {
        capture.write(file.name,
                      "AI CPU Total Time(ms): " + msprof::format_fixed(file.total_ms, 6) + '\n');
    }
}

} // namespace aicpu
