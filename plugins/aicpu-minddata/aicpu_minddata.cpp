// How long an Ascend device waited for each batch of input.
#include <mindspore/aicpu.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/lines.hpp>
#include <mindspore/output.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using mindspore::most_microseconds;
using mindspore::Patterns;
using mindspore::Scanner;
using mindspore::SliceRun;

const Patterns entry_files{"DATA_PREPROCESS.AICPUMI.#*.slice_#",
                           "DATA_PREPROCESS.dev.AICPUMI.#*.slice_#"};
constexpr std::string_view stored_file = "minddata_aicpu_#.txt";

struct Wait {
    std::string_view node;
    std::int64_t start_us = -1;
    std::int64_t end_us = -1;
    std::int64_t queue_size = -1;

    bool is_possible() const {
        return !node.empty() && 0 <= start_us && start_us <= end_us &&
               end_us <= most_microseconds && queue_size >= 0 && queue_size <= UINT32_MAX;
    }
};

// "Node:NAME, queue size:3, Run start:1000, Run end:1012", with the last three in any order.
Wait parse_entry(std::string_view entry) {
    constexpr std::string_view label = "Node:";
    const std::size_t node = entry.starts_with(label) ? 0 : entry.find(label);
    const std::size_t comma = entry.find(',');
    if (comma == std::string_view::npos || comma < node) {
        return {};
    }
    Wait wait{.node = trim(entry.substr(0, comma).substr(node + label.size()))};
    Scanner scanner(entry.substr(comma + 1));
    do {
        if (scanner.blanks().take("queue size:")) {
            wait.queue_size = scanner.number();
        } else if (scanner.take("Run start:")) {
            wait.start_us = scanner.number();
        } else {
            scanner.expect("Run end:");
            wait.end_us = scanner.number();
        }
    } while (scanner.take_separator(",") && !scanner.at_end());
    scanner.take(".");
    return scanner.finished() ? wait : Wait();
}

// "NAME 1000 1012 3"
Wait parse_row(std::string_view row) {
    const auto last = [&] { return parse_integer(mindspore::take_last_word(row)).value_or(-1); };
    Wait wait;
    wait.queue_size = last();
    wait.end_us = last();
    wait.start_us = last();
    wait.node = row;
    return wait;
}

Wait decode_record(const char* record) {
    return {load<std::uint32_t>(record, 24) == 1 ? "GetNext_dequeue_wait" : "unknown",
            load<std::int64_t>(record, 40), load<std::int64_t>(record, 48),
            load<std::int64_t>(record, 32)};
}

class AicpuMinddata {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "How long an Ascend device waited for each batch of input",
                .looks_for = "DATA_PREPROCESS.AICPUMI.*, aicpu.data.*, minddata_aicpu_N.txt",
                .provides = {tables::input_waits},
                .exports = {mindspore::export_format}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, entry_files + mindspore::aicpu_mixed_files + Patterns{stored_file},
                         {.with = mindspore::aicpu_task_files, .clock = true});
    }

    void run(Capture& capture) {
        const mindspore::Clock clock(capture);
        const std::int64_t offset_ns = mindspore::aicpu_clock_offset(capture, clock).value_or(0);
        struct Found {
            RowsOf<tables::input_waits> rows;
            std::string node; // the latest, to spare a look-up for each row
            Text node_id = Text::null;
        };
        const auto add = [&](Found& found, const Wait& wait) {
            if (wait.node != found.node) {
                found.node = wait.node;
                found.node_id = capture.intern(wait.node);
            }
            found.rows.add(found.node_id,
                           clock.is_foreign() ? Int() : wait.start_us * 1000 + offset_ns,
                           (wait.end_us - wait.start_us) * 1000, wait.queue_size);
        };
        std::int64_t count = 0;
        const auto flush = [&](Found& found) {
            count += static_cast<std::int64_t>(found.rows.size());
            found.rows.flush();
        };
        // All three hold the same waits.
        for (const Form form : {Form::entries, Form::records, Form::stored}) {
            form_ = form;
            runs_ = find(capture);
            read(capture, Found{Rows(capture, tables::input_waits)}, add, flush);
            if (count > 0) {
                break;
            }
        }
        capture.count("input_waits", count);
    }

    void write_export(Capture& capture, std::string_view /*format*/) const {
        const std::string name = mindspore::export_name(capture, stored_file);
        read(
            capture, mindspore::Output(),
            [](mindspore::Output& output, const Wait& wait) {
                output.add(wait.node, ' ', wait.start_us, ' ', wait.end_us, ' ', wait.queue_size,
                           '\n');
            },
            [&](mindspore::Output& output) {
                if (output.size() > 0) {
                    capture.write(name, output.text());
                }
                output.clear();
            });
    }

private:
    enum class Form : std::uint8_t { entries, records, stored };

    std::vector<SliceRun> find(const Capture& capture) const {
        if (form_ == Form::stored) {
            const auto file = mindspore::pick(capture, {stored_file});
            return file ? std::vector<SliceRun>(1, SliceRun{*file}) : std::vector<SliceRun>();
        }
        if (form_ == Form::entries) {
            return mindspore::slices(capture, entry_files);
        }
        return mindspore::realigned(capture,
                                    mindspore::slices(capture, mindspore::aicpu_mixed_files),
                                    mindspore::aicpu_mixed_records);
    }

    // Calls add(state, wait) in parallel, and flush(state) after each batch in file order.
    template <class State, class Add, class Flush>
    void read(const Capture& capture, const State& blank, Add add, Flush flush) const {
        const auto keep = [&](State& state, const Wait& wait, const auto& batch, std::size_t i) {
            if (wait.is_possible()) {
                add(state, wait);
            } else {
                capture.error(batch.place(i), "the wait is incomplete, or ends before it starts");
            }
        };
        const auto parse_lines = [&](State& state, const LineBatch& lines) {
            for (std::size_t i = 0; i < lines.size(); ++i) {
                if (form_ == Form::entries) {
                    keep(state, parse_entry(lines[i]), lines, i);
                } else if (!mindspore::is_heading(lines, i)) {
                    mindspore::warn_if_open(capture, lines, i);
                    keep(state, parse_row(lines[i]), lines, i);
                }
            }
        };
        const auto parse_records = [&](State& state, const RecordBatch& records) {
            for (std::size_t i = 0; i < records.size(); ++i) {
                if (mindspore::has_magic(capture, records, i) &&
                    mindspore::is_kind(records[i], mindspore::AicpuKind::input_wait)) {
                    keep(state, decode_record(records[i]), records, i);
                }
            }
        };
        const auto commit = [&](State& state, const auto& /*batch*/) { flush(state); };
        for (const SliceRun& slices : runs_) {
            if (form_ == Form::entries) {
                mindspore::report_zeroed_start(capture, slices);
            }
            if (form_ == Form::records) {
                capture.read(slices, mindspore::aicpu_mixed_records, blank, parse_records, commit);
            } else {
                capture.read(slices, Lines{.end_at_nul = form_ == Form::entries}, blank,
                             parse_lines, commit);
            }
        }
    }

    Form form_ = Form::entries;
    std::vector<SliceRun> runs_;
};

} // namespace

MSPROF_PLUGIN(AicpuMinddata)
