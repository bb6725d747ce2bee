// The overview timeline: each capture's slices, resampled and placed on one clock.
#include "report/page_charts.hpp"

#include "base/threads.hpp"

#include <charconv>

namespace host {
namespace {

// A slice is three letters: how much of it compute, then also communication, then also copies fill.
constexpr std::string_view levels = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxy";
constexpr double longest_ns = 1e18;

struct Lane {
    std::vector<const StoredFrame*> batches;
    long double clock = 0; // of the capture's origin, on the shared clock
    bool is_corrected = false;
    double start = 0; // from the capture's origin
    double end = 0;
    double width = 1; // of a slice
    std::string slices;
    std::vector<std::uint32_t> steps; // rows of `breakdown`
    double shift = 0;                 // from the capture's origin to the page's axis
};

struct Slice {
    double start;
    double end;
    std::array<double, 3> parts;
};

std::vector<Slice> load_slices(const Report& report, const Lane& lane) {
    std::vector<Slice> slices;
    for (const StoredFrame* batch : lane.batches) {
        const Table table = report.load(*batch);
        const View rows = table.view();
        const std::array columns{rows.ints("start_ns"), rows.ints("duration_ns"),
                                 rows.ints("compute_ns"), rows.ints("exposed_communication_ns"),
                                 rows.ints("exposed_copy_ns")};
        for (std::size_t row = 0; row < rows.size; ++row) {
            const auto at = [&](std::size_t column) {
                return std::clamp(static_cast<double>(columns.at(column)[row].value_or(0)),
                                  -longest_ns, longest_ns);
            };
            if (columns[0][row] && at(0) + at(1) > at(0)) {
                slices.push_back({at(0), at(0) + at(1), {at(2), at(3), at(4)}});
            }
        }
    }
    return slices;
}

void resample(const std::vector<Slice>& slices, std::size_t most, Lane& lane) {
    if (slices.empty()) {
        return;
    }
    lane.start = std::ranges::min(slices, {}, &Slice::start).start;
    lane.end = std::ranges::max(slices, {}, &Slice::end).end;
    const double length = lane.end - lane.start;
    lane.width = std::floor(length / static_cast<double>(most)) + 1;
    std::vector<std::array<double, 3>> bins(
        static_cast<std::size_t>(std::ceil(length / lane.width)));
    const auto edge = [&](std::size_t bin) {
        return std::min(lane.end, lane.start + static_cast<double>(bin) * lane.width);
    };
    for (const Slice& slice : slices) {
        for (auto bin = static_cast<std::size_t>((slice.start - lane.start) / lane.width);
             bin < bins.size() && edge(bin) < slice.end; ++bin) {
            const double overlap =
                std::min(slice.end, edge(bin + 1)) - std::max(slice.start, edge(bin));
            for (std::size_t part = 0; part < 3; ++part) {
                bins[bin].at(part) += slice.parts.at(part) * overlap / (slice.end - slice.start);
            }
        }
    }
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        double filled = 0;
        for (const double part : bins[bin]) {
            filled += std::max(0.0, part) / std::max(1.0, edge(bin + 1) - edge(bin));
            lane.slices += levels[std::lround(std::min(filled, 1.0) * (levels.size() - 1))];
        }
    }
}

void set_clocks(const Report& report, const PageCaptures& captures, std::vector<Lane>& lanes) {
    const auto origins = report.table("captures").view().texts("origin_ns");
    for (std::size_t place = 0; place < lanes.size(); ++place) {
        const std::string_view text = report.text(origins[captures.shown()[place]]);
        std::int64_t origin = 0;
        std::from_chars(text.data(), text.data() + text.size(), origin);
        lanes[place].clock = origin;
    }
    const View rows = report.table("clock_offsets").view();
    const auto owners = rows.ints("capture");
    const auto offsets = rows.ints("offset_ns");
    for (std::size_t row = 0; row < rows.size; ++row) {
        const auto place = captures.place_of(owners[row]);
        if (place && offsets[row] && !lanes[*place].is_corrected) {
            lanes[*place].clock += *offsets[row];
            lanes[*place].is_corrected = true;
        }
    }
}

// Captures that overlap in time keep their distances. Each such run starts at 0, or two runs a day
// apart would be two hairlines. Returns the number of runs.
std::int64_t align(std::vector<Lane>& lanes) {
    std::vector<Lane*> order;
    for (Lane& lane : lanes) {
        if (!lane.slices.empty()) {
            order.push_back(&lane);
        }
    }
    std::ranges::sort(order, {}, [](const Lane* lane) { return lane->clock + lane->start; });
    std::int64_t runs = 0;
    long double zero = 0;
    long double reached = 0;
    for (Lane* lane : order) {
        if (runs == 0 || lane->clock + lane->start > reached) {
            ++runs;
            zero = reached = lane->clock + lane->start;
        }
        reached = std::max(reached, lane->clock + lane->end);
        lane->shift = std::clamp(static_cast<double>(lane->clock - zero), -longest_ns, longest_ns);
    }
    return runs;
}

// Evenly chosen pairs [step, start_ns].
void write_step_marks(PageJson& json, const View& breakdown, const Lane& lane, std::size_t most) {
    const auto steps = breakdown.ints("step");
    const auto starts = breakdown.ints("start_ns");
    json.open('[');
    for (std::size_t at = 0; at < lane.steps.size(); at += (lane.steps.size() + most - 1) / most) {
        if (const std::uint32_t row = lane.steps[at]; starts[row]) {
            json.open('[').integer(steps[row]).integer(starts[row]).close(']');
        }
    }
    json.close(']');
}

} // namespace

void write_timeline(PageJson& json, const Report& report, const PageCaptures& captures) {
    std::vector<Lane> lanes(captures.shown().size());
    for (const StoredFrame* batch : report.batches_of("timeline")) {
        if (const auto place = captures.place_of(batch->capture)) {
            lanes[*place].batches.push_back(batch);
        }
    }
    const std::size_t most_slices = points_each(420'000, lanes.size(), 2000);
    for_each_part(lanes.size(), lanes.size() * most_slices, [&](std::size_t place) {
        resample(load_slices(report, lanes[place]), most_slices, lanes[place]);
    });
    set_clocks(report, captures, lanes);
    const View breakdown = report.table("breakdown").view();
    const auto owners = breakdown.ints("capture");
    const auto steps = breakdown.ints("step");
    for (std::uint32_t row = 0; row < breakdown.size; ++row) {
        if (const auto place = captures.place_of(owners[row]); place && steps[row]) {
            lanes[*place].steps.push_back(row);
        }
    }
    json.key("timeline").open('{').key("runs").integer(align(lanes)).key("lanes").open('[');
    for (const Lane& lane : lanes) {
        if (lane.slices.empty()) {
            json.raw("null");
            continue;
        }
        json.open('{').key("shift").integer(std::llround(lane.shift));
        json.key("start").integer(std::llround(lane.start + lane.shift));
        json.key("end").integer(std::llround(lane.end + lane.shift));
        json.key("width").integer(std::llround(lane.width));
        json.key("corrected").flag(lane.is_corrected);
        write_step_marks(json.key("steps"), breakdown, lane,
                         points_each(13'000, lanes.size(), 500));
        // The letters need no escaping, and may be more than text() lets through.
        json.key("slices").raw('"' + lane.slices + '"').close('}');
    }
    json.close(']').close('}');
}

} // namespace host
