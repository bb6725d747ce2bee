#include "queues.hpp"

#include <mindspore/fields.hpp>
#include <msprof/formats.hpp>

namespace input_pipeline {
namespace {

using msprof::LineBatch;

// The first three are the values of `extra` on a line of kind 0.
enum Measure : std::uint8_t { wait, push, total, fill };

struct Reading {
    std::int64_t batch;
    std::int64_t value; // nanoseconds or a fill level
    std::int64_t capacity;
    Int stamp_ms;
    Measure measure;
};

// "kind extra batch value [stamp]"
std::optional<Reading> parse_reading(std::string_view line, bool may_be_cut) {
    constexpr std::int64_t limit = std::int64_t{1} << 32;
    mindspore::Fields fields(line);
    const Int kind = fields.next_integer();
    const Int extra = fields.next_integer();
    const Int batch = fields.next_integer();
    const Int value = fields.next_integer();
    const bool stamped = !fields.at_end();
    const Int stamp = stamped ? fields.next_integer() : std::nullopt;
    if (!kind || !extra || !batch || !value || !fields.at_end() || *kind > 1 ||
        (*kind == 0 && *extra > total) || std::max({*extra, *batch, *value}) >= limit ||
        (stamped ? !stamp : may_be_cut)) {
        return std::nullopt;
    }
    if (*kind == 1) {
        return Reading{*batch, *value, *extra, may_be_cut ? std::nullopt : stamp, fill};
    }
    return Reading{*batch, *value * 1'000'000, 0, std::nullopt, static_cast<Measure>(*extra)};
}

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
        values_[reading.measure] = reading.value;
        if (reading.capacity > 0) {
            queue_.capacity = std::max(queue_.capacity.value_or(0), reading.capacity);
            queue_.full = queue_.full.value_or(0) + (reading.value >= reading.capacity ? 1 : 0);
        }
        if (reading.stamp_ms) {
            queue_.stamps_ms.push_back(*reading.stamp_ms);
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
                if (const auto reading = parse_reading(lines[i], lines.is_open(i))) {
                    readings.push_back(*reading);
                } else {
                    mindspore::report_line(capture, lines, i, "kind extra batch value [stamp]");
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
