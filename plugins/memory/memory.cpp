// Device memory over time, in a bounded number of rows that keep every slice's peak.
#include <analysis/intervals.hpp>
#include <msprof/plugin.hpp>

#include <map>

namespace {

using namespace msprof;

constexpr Option<std::int64_t> slices{"slices", "500",
                                      "the most slices of time; each takes one or two rows"};

constexpr std::int64_t unknown = MSPROF_NULL_INT;

// The samples of one quantity in one slice of time. With none, all is unknown.
struct Level {
    std::int64_t peak = unknown;
    std::int64_t peak_time = unknown; // when it was first reached
    std::int64_t last = unknown;
    std::int64_t last_time = unknown;

    static Level of(std::int64_t time, Int bytes) {
        const bool known = bytes && *bytes == analysis::bounded(*bytes);
        return known ? Level{*bytes, time, *bytes, time} : Level{};
    }

    // Of samples at one instant, the one recorded later stays in force.
    void absorb(const Level& later) {
        if (later.peak > peak || (later.peak == peak && later.peak_time < peak_time)) {
            peak = later.peak;
            peak_time = later.peak_time;
        }
        if (later.last_time >= last_time) {
            last = later.last;
            last_time = later.last_time;
        }
    }
};

struct Slice {
    std::int64_t start = INT64_MAX; // of its first sample
    Level allocated;
    Level reserved;

    void absorb(const Slice& later) {
        start = std::min(start, later.start);
        allocated.absorb(later.allocated);
        reserved.absorb(later.reserved);
    }
};

Int known(std::int64_t value) { return Storage<std::int64_t>::load(value); }

Int recorded_capacity(Capture& capture) {
    const Batch info = capture.table("run_info");
    const auto keys = info.texts("key");
    for (std::size_t row = 0; row < info.size(); ++row) {
        if (capture.text(keys[row]) == "memory_capacity_bytes") {
            const Int bytes = parse_integer(capture.text(info.texts("value")[row]));
            return bytes > 0 && bytes <= analysis::largest_figure ? bytes : Int();
        }
    }
    return std::nullopt;
}

class Memory {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Device memory over time, and its peak",
                .needs = {Need{"memory_samples"}.streamed(), Need{"run_info"}.optional()},
                .provides = {tables::memory_timeline, tables::memory_peaks},
                .options = {slices}};
    }

    explicit Memory(Capture& capture)
        : most_slices_(std::max<std::int64_t>(capture.option(slices), 2)) {}

    void consume(Capture& capture, const Batch& batch) {
        const auto starts = batch.ints("start_ns");
        const auto allocated = batch.ints("allocated_bytes");
        const auto reserved = batch.ints("reserved_bytes");
        auto slice = slices_.end();
        for (std::size_t row = 0; row < batch.size(); ++row) {
            const std::int64_t time = analysis::Interval::of(starts[row].value_or(0), 0).start;
            const Slice sample{time, Level::of(time, allocated[row]),
                               Level::of(time, reserved[row])};
            if (!starts[row] || (sample.allocated.peak < 0 && sample.reserved.peak < 0)) {
                capture.warn({}, "a memory sample with no time or no possible size was left out");
                continue;
            }
            if (slice == slices_.end() || slice->first != time >> width_bits_) {
                slice = slices_.try_emplace(slices_.end(), time >> width_bits_);
            }
            slice->second.absorb(sample);
            while (std::ssize(slices_) > most_slices_) {
                widen_slices();
                slice = slices_.end();
            }
        }
    }

    void run(Capture& capture) {
        Slice so_far;
        for (auto at = slices_.begin(); at != slices_.end(); ++at) {
            const Slice& slice = at->second;
            // A quantity that the slice did not sample stays where it was.
            const std::int64_t allocated =
                slice.allocated.peak < 0 ? so_far.allocated.last : slice.allocated.peak;
            const std::int64_t reserved =
                slice.reserved.peak < 0 ? so_far.reserved.last : slice.reserved.peak;
            auto& rows = capture.rows(tables::memory_timeline);
            rows.add(slice.start, known(allocated), known(reserved));

            so_far.absorb(slice);
            const std::int64_t settled =
                std::max({slice.allocated.last_time, slice.reserved.last_time, slice.start + 1});
            const auto next = std::next(at);
            if ((so_far.allocated.last != allocated || so_far.reserved.last != reserved) &&
                (next == slices_.end() || settled < next->second.start)) {
                rows.add(settled, known(so_far.allocated.last), known(so_far.reserved.last));
            }
        }
        if (!slices_.empty()) {
            const Level& used = so_far.allocated.peak < 0 ? so_far.reserved : so_far.allocated;
            capture.rows(tables::memory_peaks)
                .add("measured", used.peak_time, known(so_far.allocated.peak),
                     known(so_far.reserved.peak), recorded_capacity(capture));
        }
    }

private:
    // Slices are aligned to powers of two, so the result does not depend on the samples' order.
    void widen_slices() {
        ++width_bits_;
        std::map<std::int64_t, Slice> wider;
        for (const auto& [number, slice] : slices_) {
            wider.try_emplace(wider.end(), number >> 1)->second.absorb(slice);
        }
        slices_ = std::move(wider);
    }

    std::int64_t most_slices_;
    int width_bits_ = 0;
    std::map<std::int64_t, Slice> slices_;
};

} // namespace

MSPROF_PLUGIN(Memory)
