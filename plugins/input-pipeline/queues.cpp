#include "queues.hpp"

#include <mindspore/fields.hpp>
#include <msprof/formats.hpp>

namespace input_pipeline {
namespace {

using msprof::LineBatch;

// The first three are the values of `extra` on a line of kind 0.
enum Measure : std::uint8_t { wait, push, total, fill };

// A line: "kind extra batch value [stamp]".
struct Reading {
    std::int64_t stamp_ms = -1;
    std::uint32_t batch = 0;
    std::uint32_t value = 0; // milliseconds or a fill level
    std::uint32_t capacity = 0;
    Measure measure = fill;

    // A line that may be cut counts if the cut can only have cost its stamp.
    bool parse(std::string_view line, bool may_be_cut) {
        mindspore::Fields fields(line);
        const std::int64_t kind = fields.next_integer().value_or(-1);
        const std::int64_t extra = fields.next_integer().value_or(-1);
        const std::int64_t number = fields.next_integer().value_or(-1);
        const std::int64_t amount = fields.next_integer().value_or(-1);
        const bool stamped = !fields.at_end();
        const std::int64_t stamp = stamped ? fields.next_integer().value_or(-1) : -1;
        stamp_ms = kind == 1 && !may_be_cut ? stamp : -1;
        batch = static_cast<std::uint32_t>(number);
        value = static_cast<std::uint32_t>(amount);
        capacity = kind == 1 ? static_cast<std::uint32_t>(extra) : 0;
        measure = kind == 1 ? fill : static_cast<Measure>(extra & 3);
        return fields.at_end() && (kind == 1 || (kind == 0 && extra <= total)) &&
               (extra | number | amount) >> 32 == 0 && (stamped ? stamp >= 0 : !may_be_cut);
    }
};

// Gathers the lines about one batch, which are adjacent.
class BatchAssembler {
public:
    BatchAssembler(msprof::Capture& capture, Queue& queue)
        : rows_(capture.rows(input_batches)), mode_(capture.intern(queue.mode)), queue_(queue),
          lists_batches_(capture.is_wanted(input_batches.name())) {}

    void add(const Reading& reading) {
        if (reading.batch != batch_ || values_[reading.measure]) {
            finish();
            batch_ = reading.batch;
        }
        values_[reading.measure] =
            reading.value * std::int64_t{reading.measure == fill ? 1 : 1'000'000};
        if (reading.capacity > 0) {
            queue_.capacity = std::max(queue_.capacity, Int(reading.capacity));
            queue_.full = queue_.full.value_or(0) + (reading.value >= reading.capacity ? 1 : 0);
        }
        if (reading.stamp_ms >= 0) {
            queue_.stamps_ms.push_back(reading.stamp_ms);
        }
    }

    void finish() {
        if (batch_) {
            queue_.take(values_[fill], values_[wait]);
            queue_.pushes.add(values_[push]);
            queue_.totals.add(values_[total]);
        }
        if (batch_ && lists_batches_) {
            rows_.add(mode_, batch_, values_[fill], values_[wait], values_[push], values_[total]);
        }
        values_ = {};
    }

private:
    msprof::RowsOf<input_batches>& rows_;
    msprof::Text mode_;
    Queue& queue_;
    bool lists_batches_;
    Int batch_;
    std::array<Int, 4> values_;
};

} // namespace

void Queue::take(Int fill_level, Int wait_ns) {
    waits.add(wait_ns);
    if (!fill_level) {
        return;
    }
    fills.add(fill_level);
    if (*fill_level == 0) {
        ++empty;
        began_empty |= batches == 0;
        stalls.add(batches == 0 ? std::nullopt : wait_ns);
    }
    ++batches;
}

Queue read_host_queue(msprof::Capture& capture, const msprof::File& file, const char* mode) {
    Queue queue;
    queue.mode = mode;
    BatchAssembler batches(capture, queue);
    capture.read(
        file, msprof::Lines{}, std::vector<Reading>(),
        [&](std::vector<Reading>& readings, const LineBatch& lines) {
            readings.clear();
            for (std::size_t i = 0; i < lines.size(); ++i) {
                if (!readings.emplace_back().parse(lines[i], lines.is_open(i))) {
                    readings.pop_back();
                    mindspore::report_line(capture, lines, i, "kind extra batch value [stamp]");
                } else if (lines.is_open(i)) {
                    capture.warn(lines.place(i), "the last line has no line break, as if cut off");
                }
            }
        },
        [&](const std::vector<Reading>& readings, const LineBatch& /*lines*/) {
            for (const Reading& reading : readings) {
                batches.add(reading);
            }
        });
    batches.finish();
    return queue;
}

} // namespace input_pipeline
