#include "task_reader.hpp"

#include <mindspore/items.hpp>
#include <mindspore/scanner.hpp>
#include <msprof/csv.hpp>

namespace aicpu {
namespace {

using namespace msprof;
using mindspore::AicpuRun;
using mindspore::AicpuThread;
using mindspore::SliceRun;
using mindspore::ticks_per_us;

Task from_thread(const AicpuThread& thread) {
    return {.total_ns = thread.total_us * 1000,
            .dispatch_ns = thread.dispatch_us * 1000,
            .start_tick = thread.before_tick,
            .end_tick = thread.after_tick};
}

Task from_run(Text name, const AicpuRun& run, const AicpuThread& thread) {
    Task task = from_thread(thread);
    task.name = name;
    task.run_us = run.end_us - run.start_us;
    task.start_us = run.start_tick ? Int() : run.start_us;
    task.start_tick = mindspore::start_tick(run, thread);
    task.end_tick = run.end_tick ? *run.end_tick : task.start_tick + *task.run_us * ticks_per_us;
    return task;
}

// Entries are parsed in parallel and joined in order.
void read_text(const Capture& capture, const SliceRun& slices, const TaskReader::Take& take) {
    struct Entry {
        Place place;
        std::optional<mindspore::AicpuNode> node;
        std::optional<AicpuThread> thread;
        Text name = Text::null;
    };
    const auto parse = [&](const LineBatch& lines, std::size_t i, std::vector<Entry>& entries) {
        Entry& entry = entries.emplace_back(lines.place(i));
        if (lines[i].starts_with("Thread")) {
            entry.thread = mindspore::parse_aicpu_thread(lines[i]);
        } else {
            entry.node = mindspore::parse_aicpu_node(lines[i]);
        }
        if (entry.node) {
            entry.name = entry.node->name.empty() ? Text::null : capture.intern(entry.node->name);
        }
        if (!entry.thread && !entry.node) {
            capture.error(entry.place, "the entry is not a whole Node or Thread entry");
        }
    };
    Entry previous;
    std::string path;
    const auto report_lone_node = [&] {
        if (previous.node) {
            capture.error(previous.place, "the Node entry has no Thread entry after it");
        }
    };
    std::vector<Task> tasks;
    mindspore::read_items<Entry>(
        capture, slices, Lines{.end_at_nul = true}, parse, [&](const std::vector<Entry>& entries) {
            tasks.clear();
            for (const Entry& entry : entries) {
                if (!entry.thread) {
                    report_lone_node();
                } else if (previous.node) {
                    tasks.push_back(from_run(previous.name, previous.node->run, *entry.thread));
                } else {
                    tasks.push_back(from_thread(*entry.thread));
                }
                previous = entry;
            }
            // A batch's path lasts no longer than the batch.
            path = previous.node ? std::string(previous.place.path) : "";
            previous.place.path = path.c_str();
            take(tasks);
        });
    report_lone_node();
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
        !is_duration(row.execution_ns.value_or(0)) || row.start < 0 || row.end < row.start) {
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

void read_stored_text(const Capture& capture, const File& file, const TaskReader::Take& take) {
    const bool has_execution = capture.peek(file, 512).find("execution_time") != std::string::npos;
    const auto parse = [&](const LineBatch& lines, std::size_t i, std::vector<Task>& tasks) {
        std::string_view line = lines[i];
        mindspore::Scanner serial(line);
        if (line.starts_with("AI CPU Total") ||
            (!serial.at_digit() && lines.place(i).position <= 4)) {
            return;
        }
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
    mindspore::read_items<Task>(capture, file, Lines{}, parse, take);
}

void read_stored_csv(const Capture& capture, const File& file, const TaskReader::Take& take) {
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
    mindspore::read_items<Task>(capture, file, format, parse, take);
}

} // namespace

const mindspore::Framework& TaskReader::framework(const Capture& capture) {
    return framework_ ? *framework_ : framework_.emplace(capture);
}

void TaskReader::read_binary(const Capture& capture, const SliceRun& run, std::size_t record_size,
                             const Take& take) {
    const mindspore::Framework& names = framework(capture);
    const auto parse = [&](const RecordBatch& records, std::size_t i, std::vector<Task>& tasks) {
        if (!mindspore::has_magic(capture, records, i) ||
            (record_size == mindspore::aicpu_mixed_record_size &&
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
        Task& task = tasks.emplace_back(
            from_run(named == nullptr ? Text::null : named->name, record->run, record->thread));
        task.stream = record->stream;
        task.id = record->task;
    };
    mindspore::read_items<Task>(capture, run, Records{record_size}, parse, take);
}

void TaskReader::read(const Capture& capture, const Take& take) {
    bool found = false;
    const Take noting = [&](std::span<const Task> tasks) {
        found |= !tasks.empty();
        take(tasks);
    };
    for (const SliceRun& run : mindspore::slices(capture, mindspore::aicpu_task_files)) {
        source_ = run.front();
        // A later record's magic number and tag tell a binary file whose start is damaged.
        const std::string head = capture.peek(run, 1 << 16);
        const bool is_binary =
            head.starts_with(mindspore::record_magic) ||
            (head.find(std::string_view("\x5A\x5A\x3C\0", 4)) != std::string::npos);
        is_binary ? read_binary(capture, run, mindspore::aicpu_record_size, noting)
                  : read_text(capture, run, noting);
    }
    if (!found) {
        for (const SliceRun& run : mindspore::slices(capture, mindspore::aicpu_mixed_files)) {
            source_ = run.front();
            read_binary(capture, run, mindspore::aicpu_mixed_record_size, noting);
        }
    }
    for (const std::string_view pattern : {stored_text_file, stored_csv_file}) {
        if (const auto file = found ? std::nullopt : mindspore::pick(capture, {pattern})) {
            source_ = *file;
            (pattern == stored_text_file ? read_stored_text : read_stored_csv)(capture, *file,
                                                                               noting);
        }
    }
}

} // namespace aicpu
