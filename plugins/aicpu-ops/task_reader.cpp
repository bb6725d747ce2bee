#include "task_reader.hpp"

#include <mindspore/headers.hpp>
#include <mindspore/lines.hpp>
#include <msprof/csv.hpp>

namespace aicpu {
namespace {

using namespace msprof;
using mindspore::AicpuRun;
using mindspore::AicpuThread;
using mindspore::SliceRun;
using mindspore::ticks_per_us;

Task& add_unnamed(std::vector<Task>& tasks, const AicpuThread& thread) {
    Task& task = tasks.emplace_back();
    task.total_ns = thread.total_us * 1000;
    task.dispatch_ns = thread.dispatch_us * 1000;
    task.start_tick = thread.before_tick;
    task.end_tick = thread.after_tick;
    return task;
}

Task& add_run(std::vector<Task>& tasks, Text name, const AicpuRun& run, const AicpuThread& thread) {
    Task& task = add_unnamed(tasks, thread);
    task.name = name;
    task.run_us = run.end_us - run.start_us;
    if (!run.start_tick) {
        task.start_us = run.start_us;
    }
    task.start_tick = mindspore::start_tick(run, thread);
    task.end_tick = run.end_tick ? *run.end_tick : task.start_tick + *task.run_us * ticks_per_us;
    return task;
}

// The tasks of one batch on their way to its sink.
struct Slot {
    std::vector<Task> tasks;
    std::shared_ptr<Sink> sink;

    void prepare(const MakeSink& make_sink) {
        sink = sink ? sink : make_sink();
        sink->prepare(tasks);
    }
    // Returns whether there were any.
    bool commit() {
        sink->commit();
        const bool had_tasks = !tasks.empty();
        tasks.clear();
        return had_tasks;
    }
};

// Calls parse(batch, index, tasks) for each line, row or record. Like the readers below, it returns
// whether there were any tasks.
template <class Format, class Parse>
bool read_each(const Capture& capture, const Source& source, const Format& format, Parse parse,
               const MakeSink& make_sink) {
    bool found = false;
    capture.read(
        source, format, Slot(),
        [&](Slot& slot, const auto& batch) {
            for (std::size_t i = 0; i < batch.size(); ++i) {
                parse(batch, i, slot.tasks);
            }
            slot.prepare(make_sink);
        },
        [&](Slot& slot, const auto& /*batch*/) { found |= slot.commit(); });
    return found;
}

// Joins each Thread entry to the Node entry just before it.
class EntryJoiner {
public:
    explicit EntryJoiner(const Capture& capture) : capture_(&capture) {}

    void add(const LineBatch& lines, std::size_t i, std::vector<Task>& tasks) {
        if (is_thread(lines[i])) {
            if (const auto thread = mindspore::parse_aicpu_thread(lines[i])) {
                std::exchange(has_node_, false) ? add_run(tasks, name_, node_.run, *thread)
                                                : add_unnamed(tasks, *thread);
                return;
            }
        }
        finish();
        has_node_ = mindspore::parse_aicpu_node(lines[i], node_);
        if (has_node_) {
            name_ = capture_->intern(node_.name);
            place_ = lines.place(i);
        } else {
            capture_->error(lines.place(i), "the entry is not a whole Node or Thread entry");
        }
    }

    void finish() {
        if (std::exchange(has_node_, false)) {
            capture_->error(place_, "the Node entry has no Thread entry after it");
        }
    }

    static bool is_thread(std::string_view entry) { return entry.starts_with("Thread"); }

private:
    const Capture* capture_;
    bool has_node_ = false; // one that awaits its Thread entry
    mindspore::AicpuNode node_;
    Text name_ = Text::null; // outlasts the batch, unlike the node's
    Place place_;
};

// A batch is joined by itself, but for a leading Thread entry: its Node is in the batch before.
bool read_text(const Capture& capture, const SliceRun& slices, const MakeSink& make_sink) {
    struct Joined : Slot {
        EntryJoiner joiner;
    };
    Joined seam{{}, EntryJoiner(capture)};
    bool found = false;
    const auto parse = [&](Joined& joined, const LineBatch& lines) {
        joined.joiner = EntryJoiner(capture);
        for (std::size_t i = EntryJoiner::is_thread(lines[0]) ? 1 : 0; i < lines.size(); ++i) {
            joined.joiner.add(lines, i, joined.tasks);
        }
        joined.prepare(make_sink);
    };
    const auto commit = [&](Joined& joined, const LineBatch& lines) {
        if (EntryJoiner::is_thread(lines[0])) {
            seam.joiner.add(lines, 0, seam.tasks);
            seam.prepare(make_sink);
            found |= seam.commit();
        }
        seam.joiner.finish();
        seam.joiner = joined.joiner;
        found |= joined.commit();
    };
    mindspore::report_zeroed_start(capture, slices);
    capture.read(slices, Lines{.end_at_nul = true}, Joined(seam), parse, commit);
    seam.joiner.finish();
    return found;
}

// A stored row: durations in nanoseconds, the run in hundredths of a microsecond.
struct StoredRow {
    std::string_view name;
    Int total_ns;
    Int dispatch_ns;
    Int execution_ns;
    Int start;
    Int end;
};

void add_stored(const Capture& capture, const StoredRow& row, Place place,
                std::vector<Task>& tasks) {
    const auto is_duration = [](Int ns) { return ns >= 0 && ns <= INT64_C(1000) * UINT32_MAX; };
    if (row.name.empty() || !is_duration(row.total_ns) || !is_duration(row.dispatch_ns) ||
        !is_duration(row.execution_ns.value_or(0)) || row.start < 0 || row.end < row.start ||
        (*row.end - *row.start) / ticks_per_us > UINT32_MAX) {
        capture.error(place, "the row is incomplete, or its times are impossible");
        return;
    }
    Task task{.total_ns = *row.total_ns,
              .dispatch_ns = *row.dispatch_ns,
              .start_tick = *row.start,
              .end_tick = *row.end,
              .run_us = row.execution_ns ? *row.execution_ns / 1000
                                         : (*row.end - *row.start) / ticks_per_us,
              .start_us = row.execution_ns ? Int() : *row.start / ticks_per_us};
    if (mindspore::matches("#_#", row.name)) { // stands for a task that had no name
        task.stream = mindspore::number_in("#_*", row.name);
        task.id = mindspore::number_in("#_#", row.name);
    } else if (row.name != unnamed_label) {
        task.name = capture.intern(row.name);
    }
    tasks.push_back(task);
}

bool read_stored_text(const Capture& capture, const File& file, const MakeSink& make_sink) {
    const bool has_execution =
        mindspore::header_key(capture.peek(file, 512)).find("executiontime") != std::string::npos;
    const auto parse = [&](const LineBatch& lines, std::size_t i, std::vector<Task>& tasks) {
        std::string_view line = lines[i];
        const bool is_total = !detail::is_digit(line.front()) &&
                              mindspore::header_key(line).starts_with("aicputotal");
        if (is_total || mindspore::is_heading(lines, i)) {
            return;
        }
        mindspore::Scanner serial(line);
        serial.number();
        line = lines.is_open(i) ? "" : serial.blanks().rest();
        const auto last = [&](int scale) {
            return parse_decimal(mindspore::take_last_word(line), scale);
        };
        StoredRow row;
        row.end = last(2);
        row.start = last(2);
        row.execution_ns = has_execution ? last(milliseconds).value_or(-1) : Int();
        row.dispatch_ns = last(milliseconds);
        row.total_ns = last(milliseconds);
        row.name = line;
        add_stored(capture, row, lines.place(i), tasks);
    };
    return read_each(capture, file, Lines{}, parse, make_sink);
}

bool read_stored_csv(const Capture& capture, const File& file, const MakeSink& make_sink) {
    const Csv format{csv::string("op_type|kernel_type"),
                     csv::millis("total_time"),
                     csv::millis("dispatch_time"),
                     csv::millis("execution_time").optional(),
                     csv::decimal("run_start", 2).timestamp(),
                     csv::decimal("run_end", 2).timestamp()};
    const auto parse = [&](const auto& rows, std::size_t i, std::vector<Task>& tasks) {
        const auto [name, total, dispatch, execution, start, end] = rows[i];
        add_stored(capture, {name, total, dispatch, execution, start, end}, rows.place(i), tasks);
    };
    return read_each(capture, file, format, parse, make_sink);
}

bool read_binary(const Capture& capture, const SliceRun& slices,
                 const mindspore::MarkedRecords& format, const mindspore::Framework& names,
                 const MakeSink& make_sink) {
    const std::size_t record_size = format.size;
    const auto parse = [&](const RecordBatch& records, std::size_t i, std::vector<Task>& tasks) {
        if (!mindspore::has_magic(capture, records, i) ||
            (record_size == mindspore::aicpu_mixed_records.size &&
             !mindspore::is_kind(records[i], mindspore::AicpuKind::task))) {
            return;
        }
        const auto record = mindspore::decode_aicpu_record(records[i], record_size);
        if (!record) {
            capture.error(records.place(i),
                          "the task ends before it starts, or its times are absurd");
            return;
        }
        const mindspore::Task* named = names.find(record->stream, record->task);
        Task& task = add_run(tasks, named == nullptr ? Text::null : named->name, record->run,
                             record->thread);
        task.stream = record->stream;
        task.id = record->task;
    };
    bool found = false;
    for (const SliceRun& run : mindspore::realigned(capture, {slices}, format)) {
        found |= read_each(capture, run, format, parse, make_sink);
    }
    return found;
}

// A later record's magic number and tag tell a binary file whose start is damaged.
bool is_binary(const Capture& capture, const SliceRun& run) {
    const std::string head = capture.peek(run, 1 << 16);
    return head.starts_with(mindspore::record_magic) ||
           head.find(std::string_view("\x5A\x5A\x3C\0", 4)) != std::string::npos;
}

} // namespace

void read_tasks(const Capture& capture, const mindspore::Framework& framework,
                const MakeSink& make_sink, File& source) {
    bool found = false;
    for (const SliceRun& run : mindspore::slices(capture, mindspore::aicpu_task_files)) {
        source = run.front();
        found |= is_binary(capture, run)
                     ? read_binary(capture, run, mindspore::aicpu_records, framework, make_sink)
                     : read_text(capture, run, make_sink);
    }
    if (!found) {
        for (const SliceRun& run : mindspore::slices(capture, mindspore::aicpu_mixed_files)) {
            source = run.front();
            found |=
                read_binary(capture, run, mindspore::aicpu_mixed_records, framework, make_sink);
        }
    }
    for (const auto& [pattern, read] :
         {std::pair{stored_text_file, &read_stored_text}, {stored_csv_file, &read_stored_csv}}) {
        if (const auto file = found ? std::nullopt : mindspore::pick(capture, {pattern})) {
            source = *file;
            found = read(capture, *file, make_sink);
        }
    }
}

} // namespace aicpu
