// Reading streamed batches of `spans`.
#pragma once

#include <analysis/intervals.hpp>
#include <msprof/context.hpp>
#include <msprof/span.hpp>

#include <map>

namespace analysis {

// The columns that the host guarantees in every row.
class SpanTimes {
public:
    explicit SpanTimes(const msprof::Batch& batch)
        : kinds_(batch.texts("kind").values()), starts_(batch.ints("start_ns").values()),
          durations_(batch.ints("duration_ns").values()) {}

    std::size_t size() const {
        return std::min({kinds_.size(), starts_.size(), durations_.size()});
    }
    msprof::Text kind(std::size_t row) const { return kinds_[row]; }
    Interval time(std::size_t row) const { return Interval::of(starts_[row], durations_[row]); }

private:
    std::span<const msprof::Text> kinds_;
    std::span<const std::int64_t> starts_;
    std::span<const std::int64_t> durations_;
};

// What one plugin's spans say about the device.
class Reader {
public:
    explicit Reader(std::string_view name) : name_(name) {}

    // Shows it a batch, of which see() then takes each row of device work.
    void open(const msprof::Context& context, const msprof::Batch& batch) {
        cpu_ = context.intern("cpu");
        cores_ = batch.texts("core");
        correlations_ = batch.ints("correlation");
    }

    void see(std::size_t row, msprof::Text kind, Interval time) {
        if (time.start >> era_bits != era_) [[unlikely]] {
            enter(time.start >> era_bits);
        }
        current_.extent = current_.extent.hull(time);
        ++current_.spans;
        compute_spans_ += kind == msprof::kind::compute && cores_[row] != cpu_ ? 1 : 0;
        traces_launches_ |= correlations_[row].has_value();
    }

    const std::string& name() const { return name_; }
    // On the main cores. A log of the CPU cores alone does not say when the others were idle.
    std::int64_t compute_spans() const { return compute_spans_; }
    // If so, it records all that the device did, even where none of that is compute.
    bool traces_launches() const { return traces_launches_; }

    // From the first to the last device work. Spans that lie days from the rest have a broken
    // timestamp: they are left out, with an error. Needs at least one span.
    Interval window(const msprof::Context& context);

private:
    static constexpr int era_bits = 46; // 19.5 hours
    struct Era {
        Interval extent{INT64_MAX, INT64_MIN};
        std::int64_t spans = 0;
    };

    void enter(std::int64_t era);

    std::string name_;
    msprof::Text cpu_ = msprof::Text::null;
    msprof::Column<msprof::Text> cores_;
    msprof::Column<std::int64_t> correlations_;
    std::int64_t era_ = 0;
    Era current_;
    std::map<std::int64_t, Era> eras_;
    std::int64_t compute_spans_ = 0;
    bool traces_launches_ = false;
};

// The device's time is known only within the window of the reader that gave the compute spans.
// Other readers may cover far more, but say nothing of what else the device did then.
class Readers {
public:
    // The batch's provider, with the batch open.
    Reader& of(const msprof::Context& context, const msprof::Batch& batch);

    // The one with the most spans of compute. Null if none says when the device computed.
    Reader* leading();

private:
    std::vector<Reader> readers_;
};

} // namespace analysis
