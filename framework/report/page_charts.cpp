#include "report/page_charts.hpp"

#include "base/names.hpp"

namespace host {
namespace {

using Ints = msprof::Column<std::int64_t>;

// The distinct values of some columns, in order, dealt into bins of equal numbers of values.
class Bins {
public:
    Bins(std::initializer_list<Ints> columns, std::size_t most) {
        for (const Ints& column : columns) {
            for (const std::int64_t value : column.values()) {
                if (value != null_int && places_.try_emplace(value).second) {
                    values_.push_back(value);
                }
            }
        }
        std::ranges::sort(values_);
        width_ = std::max<std::size_t>(1, (values_.size() + most - 1) / most);
        for (std::size_t index = 0; index < values_.size(); ++index) {
            places_[values_[index]] = index / width_;
        }
    }

    std::size_t size() const { return (values_.size() + width_ - 1) / width_; }
    std::size_t of(std::int64_t value) const { return places_.at(value); }

    void write(PageJson& json) const {
        json.key("binWidth").integer(width_).key("bins").open('[');
        for (std::size_t first = 0; first < values_.size(); first += width_) {
            const std::size_t last = std::min(first + width_, values_.size()) - 1;
            json.open('[').integer(values_[first]).integer(values_[last]).close(']');
        }
        json.close(']');
    }

private:
    std::vector<std::int64_t> values_;
    boost::unordered_flat_map<std::int64_t, std::size_t> places_;
    std::size_t width_ = 1;
};

struct Spread : Mean {
    Int least;
    Int most;

    void add(Int value) {
        Mean::add(value);
        least = value && (!least || value < least) ? value : least;
        most = std::max(most, value);
    }
};

Float as_float(Int value) { return value ? Float(static_cast<double>(*value)) : Float(); }

template <class Items, class Value>
void write_values(PageJson& json, const std::string& name, const Items& items, Value value) {
    json.key(name.c_str()).open('[');
    for (const auto& item : items) {
        json.rounded(value(item));
    }
    json.close(']');
}

// The mean of each column for each capture and bin of steps, and the extremes of the first column.
void write_step_grid(PageJson& json, const View& rows, const Names& columns,
                     const PageCaptures& captures) {
    const std::size_t shown = captures.shown().size();
    const Ints steps = rows.ints("step");
    const Ints owners = rows.ints("capture");
    const Bins bins({steps}, points_each(26'000, shown, 600));
    // By lane, then column, then bin. The last lane is that of all captures.
    std::vector<Spread> cells((shown + 1) * columns.size() * bins.size());
    const auto line = [&](std::size_t lane, std::size_t column) {
        return std::span(cells).subspan((lane * columns.size() + column) * bins.size(),
                                        bins.size());
    };
    std::vector<Ints> values;
    for (const std::string& column : columns) {
        values.push_back(rows.ints(column));
    }
    for (std::size_t row = 0; row < rows.size; ++row) {
        if (!steps[row]) {
            continue;
        }
        const std::size_t bin = bins.of(*steps[row]);
        const auto place = captures.place_of(owners[row]);
        for (std::size_t column = 0; column < columns.size(); ++column) {
            line(shown, column)[bin].add(values[column][row]);
            if (place) {
                line(*place, column)[bin].add(values[column][row]);
            }
        }
    }
    bins.write(json.open('{'));
    json.key("lanes").open('[');
    for (std::size_t lane = 0; lane <= shown; ++lane) {
        json.open('{');
        for (std::size_t column = 0; column < columns.size(); ++column) {
            if (std::ranges::any_of(line(lane, column), &Spread::count)) {
                write_values(json, columns[column], line(lane, column),
                             [](const Spread& cell) { return cell.value(); });
            }
        }
        const auto first = line(lane, 0);
        if (std::ranges::any_of(first,
                                [](const Spread& cell) { return cell.least != cell.most; })) {
            write_values(json, "least", first, [](auto& cell) { return as_float(cell.least); });
            write_values(json, "most", first, [](auto& cell) { return as_float(cell.most); });
        }
        json.close('}');
    }
    json.close(']').close('}');
}

struct Curve {
    const char* column;
    bool keeps_least = false; // of a bin's values; else the greatest
};

// One capture's rows in equal bins: of time if there are `times`, where a row's values hold until
// the next row, and else of rows.
void write_lane(PageJson& json, const View& table, const std::vector<std::uint32_t>& rows,
                const Ints& times, std::initializer_list<Curve> curves, std::size_t most_bins) {
    const auto position = [&](std::size_t index) {
        return times.present() ? static_cast<double>(*times[rows[index]])
                               : static_cast<double>(index);
    };
    const double start = position(0);
    const double length = std::max(0.0, position(rows.size() - 1) - start) + 1;
    const double width = std::ceil(length / static_cast<double>(most_bins));
    const double bin_count = std::ceil(length / width);
    json.open('{').key("start").integer(times.present() ? times[rows[0]] : 0);
    json.key("width").integer(std::llround(std::min(width, 1e18))).key("curves").open('{');
    for (const Curve& curve : curves) {
        const Ints values = table.ints(curve.column);
        std::vector<Spread> bins(static_cast<std::size_t>(bin_count));
        std::size_t bin = 0;
        Int held;
        for (std::size_t index = 0; index < rows.size(); ++index) {
            const double reached =
                std::clamp((position(index) - start) / width, 0.0, bin_count - 1);
            while (bin < static_cast<std::size_t>(reached)) {
                bins[++bin].add(held);
            }
            bins[bin].add(values[rows[index]]);
            held = times.present() ? values[rows[index]] : Int();
        }
        if (std::ranges::any_of(bins, &Spread::count)) {
            write_values(json, curve.column, bins, [&](const Spread& cell) {
                return as_float(curve.keeps_least ? cell.least : cell.most);
            });
        }
    }
    json.close('}').close('}');
}

// A lane, or null, for each shown capture. `time` names the column of times, if there is one.
void write_lanes(PageJson& json, const View& table, std::string_view time,
                 std::initializer_list<Curve> curves, std::size_t budget,
                 const PageCaptures& captures) {
    const Ints owners = table.ints("capture");
    const Ints times = table.ints(time);
    std::vector<std::vector<std::uint32_t>> lanes(captures.shown().size());
    for (std::uint32_t row = 0; row < table.size; ++row) {
        if (const auto place = captures.place_of(owners[row]);
            place && (time.empty() || times[row])) {
            lanes[*place].push_back(row);
        }
    }
    json.open('[');
    for (const auto& rows : lanes) {
        if (rows.empty()) {
            json.raw("null");
        } else {
            write_lane(json, table, rows, times, curves, points_each(budget, lanes.size(), 1000));
        }
    }
    json.close(']');
}

// For each transport, the cells [source bin, target bin, bytes, bytes per second].
void write_links(PageJson& json, const Report& report) {
    constexpr std::size_t most_matrices = 6;
    const View rows = report.table("links").view();
    const Ints owners = rows.ints("capture");
    // Where no global rank is known, each group has matrices of its own, by position in it.
    const bool by_position =
        std::ranges::all_of(rows.ints("source").values(), is_null<std::int64_t>);
    const Ints sources = rows.ints(by_position ? "source_position" : "source");
    const Ints targets = rows.ints(by_position ? "target_position" : "target");
    const auto groups = rows.texts(by_position ? "group" : "");
    const Ints sizes = rows.ints("size_bytes");
    const Ints durations = rows.ints("duration_ns");
    const auto transports = rows.texts("transport");
    const Bins bins({sources, targets}, 48);

    struct Traffic {
        Mean bytes;
        Mean timed_bytes;
        Mean time;
    };
    using Cells = std::map<std::pair<std::size_t, std::size_t>, Traffic>;
    std::map<std::pair<std::string_view, std::string_view>, Cells> matrices;
    // Both ends may record a link, which must count once.
    boost::unordered_flat_map<std::tuple<std::int64_t, std::int64_t, const Cells*>, Int> recorders;
    std::int64_t left_out = 0;
    for (std::size_t row = 0; row < rows.size; ++row) {
        const std::pair name(report.text(transports[row]), report.text(groups[row]));
        if (!sources[row] || !targets[row] ||
            (matrices.size() == most_matrices && !matrices.contains(name))) {
            ++left_out;
            continue;
        }
        Cells& cells = matrices[name];
        if (recorders.try_emplace({*sources[row], *targets[row], &cells}, owners[row])
                .first->second != owners[row]) {
            continue;
        }
        Traffic& cell = cells[{bins.of(*sources[row]), bins.of(*targets[row])}];
        cell.bytes.add(sizes[row]);
        if (sizes[row] && durations[row] > 0) {
            cell.timed_bytes.add(sizes[row]);
            cell.time.add(durations[row]);
        }
    }
    bins.write(json.open('{'));
    json.key("byPosition").flag(by_position);
    json.key("leftOut").integer(left_out).key("transports").open('[');
    for (const auto& [name, cells] : matrices) {
        json.open('{').key("name").text(name.first).key("group").text(name.second);
        json.key("cells").open('[');
        for (const auto& [place, cell] : cells) {
            json.open('[').integer(place.first).integer(place.second);
            json.rounded(cell.bytes.count > 0 ? Float(cell.bytes.sum) : Float());
            json.rounded(cell.time.count > 0 ? Float(1e9 * cell.timed_bytes.sum / cell.time.sum)
                                             : Float());
            json.close(']');
        }
        json.close(']').close('}');
    }
    json.close(']').close('}');
}

} // namespace

void write_charts(PageJson& json, const Report& report, const PageCaptures& captures) {
    const auto table = [&](const char* name) { return report.table(name).view(); };
    write_step_grid(json.key("steps"), table("steps"), {"total_ns", "interval_ns"}, captures);
    write_step_grid(json.key("divisions"), table("breakdown"),
                    {"total_ns", "compute_ns", "exposed_communication_ns", "exposed_copy_ns",
                     "idle_ns", "idle_before_ns"},
                    captures);
    write_lanes(json.key("memory"), table("memory_timeline"), "start_ns",
                {{"allocated_bytes"}, {"reserved_bytes"}}, 52'000, captures);
    write_lanes(json.key("memoryPlan"), table("memory_nodes"), "", {{"usage_bytes"}}, 26'000,
                captures);
    write_lanes(json.key("inputWaits"), table("input_waits"), "",
                {{"wait_ns"}, {"queue_size", true}}, 16'000, captures);
    write_links(json.key("links"), report);
}

} // namespace host
