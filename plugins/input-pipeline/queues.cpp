#include "queues.hpp"

#include <mindspore/lines.hpp>

namespace input_pipeline {
namespace {

using msprof::LineBatch;

// The first three are the values of `extra` on a line of kind 0.
enum Measure : std::uint8_t { wait, push, total, fill };

// The adjacent lines about one batch.
struct Batch {
    std::int64_t number = -1;
    std::array<std::uint32_t, 4> values{}; // by Measure: milliseconds, or the fill level
    std::uint32_t capacity = 0;
    unsigned measures = 0; // a bit for each that has a value
    std::int64_t stamp_ms = -1;

    bool has(Measure measure) const { return (measures >> measure & 1) != 0; }
    Int level() const { return has(fill) ? Int(values[fill]) : Int(); }
    Int ns(Measure measure) const {
        return has(measure) ? Int(values[measure] * INT64_C(1'000'000)) : Int();
    }
};

// A line: "kind extra batch value [stamp]".
struct Reading {
    std::int64_t stamp_ms;
    std::uint32_t batch;
    std::uint32_t value;
    std::uint32_t extra;
    Measure measure;

    // A line that may be cut counts if the cut can only have cost its stamp.
    bool parse(std::string_view line, bool may_be_cut) {
        mindspore::Scanner fields(line);
        const bool is_fill = fields.number(1) == 1;
        extra = static_cast<std::uint32_t>(fields.number(is_fill ? UINT32_MAX : +total));
        measure = is_fill ? fill : static_cast<Measure>(extra);
        batch = static_cast<std::uint32_t>(fields.number(UINT32_MAX));
        value = static_cast<std::uint32_t>(fields.number(UINT32_MAX));
        const bool is_stamped = !fields.at_end();
        stamp_ms = is_stamped ? fields.number() : -1;
        if (may_be_cut) [[unlikely]] {
            stamp_ms = -1;
            return is_stamped && fields.finished();
        }
        return fields.finished();
    }
};

class BatchAssembler {
public:
    BatchAssembler(msprof::Capture& capture, Queue& queue, bool keeps_stamps)
        : rows_(capture.rows(input_batches)), mode_(capture.intern(queue.mode)), queue_(queue),
          lists_batches_(capture.is_wanted(input_batches.name())), keeps_stamps_(keeps_stamps) {}

    void add(std::span<const Reading> readings) {
        Batch batch = open_;
        for (const Reading& reading : readings) {
            if (reading.batch != batch.number || batch.has(reading.measure)) {
                take(batch);
                batch = {.number = reading.batch};
            }
            batch.values[reading.measure] = reading.value;
            batch.measures |= 1U << reading.measure;
            if (reading.measure == fill) {
                batch.capacity = reading.extra;
                batch.stamp_ms = reading.stamp_ms;
            }
        }
        open_ = batch;
    }

    void finish() { take(open_); }

private:
    [[gnu::always_inline]] void take(const Batch& batch) {
        queue_.take(batch.level(), batch.ns(wait));
        queue_.pushes.add(batch.ns(push));
        queue_.totals.add(batch.ns(total));
        if (batch.capacity > 0) {
            queue_.capacity = std::max<std::int64_t>(queue_.capacity.value_or(0), batch.capacity);
            queue_.full = queue_.full.value_or(0) + (batch.values[fill] >= batch.capacity ? 1 : 0);
        }
        if (keeps_stamps_ && batch.stamp_ms >= 0) {
            queue_.stamps_ms.push_back(batch.stamp_ms);
        }
        if (lists_batches_ && batch.measures != 0) {
            rows_.add(mode_, batch.number, batch.level(), batch.ns(wait), batch.ns(push),
                      batch.ns(total));
        }
    }

    msprof::RowsOf<input_batches>& rows_;
    msprof::Text mode_;
    Queue& queue_;
    bool lists_batches_;
    bool keeps_stamps_;
    Batch open_;
};

} // namespace

Queue read_host_queue(msprof::Capture& capture, const msprof::File& file, const char* mode,
                      bool keeps_stamps) {
    Queue queue;
    queue.mode = mode;
    BatchAssembler batches(capture, queue, keeps_stamps);
    const auto parse = [&](std::vector<Reading>& readings, const LineBatch& lines) {
        readings.resize(lines.size());
        Reading* next = readings.data();
        for (std::size_t i = 0; i < lines.size(); ++i) {
            if (next->parse(lines[i], lines.is_open(i))) [[likely]] {
                mindspore::warn_if_open(capture, lines, i);
                ++next;
            } else {
                mindspore::report_line(capture, lines, i, "kind extra batch value [stamp]");
            }
        }
        readings.resize(static_cast<std::size_t>(next - readings.data()));
    };
    capture.read(file, msprof::Lines{}, std::vector<Reading>(), parse,
                 [&](const auto& readings, const LineBatch& /*lines*/) { batches.add(readings); });
    batches.finish();
    return queue;
}

} // namespace input_pipeline
