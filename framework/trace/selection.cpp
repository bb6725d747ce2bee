#include "trace/selection.hpp"

#include "report/runs.hpp"

#include <fmt/core.h>

namespace host {
namespace {

// The end of a span of no length is part of it.
bool overlap(std::int64_t start, std::int64_t end, std::int64_t from, std::int64_t to) {
    return start < to && (end > from || start >= from);
}

// Removes a unit from the end of the text and returns its scale for parse_decimal.
std::optional<int> take_unit(std::string_view& text) {
    for (const auto& [unit, scale] :
         std::initializer_list<std::pair<std::string_view, int>>{{"ns", 0},
                                                                 {"us", msprof::microseconds},
                                                                 {"µs", msprof::microseconds},
                                                                 {"ms", msprof::milliseconds},
                                                                 {"s", msprof::seconds}}) {
        if (text.ends_with(unit)) {
            text = msprof::trim(text.substr(0, text.size() - unit.size()));
            return scale;
        }
    }
    return std::nullopt;
}

void align_run(const Report& report, const Run& run, const std::map<Int, std::int64_t>& offsets,
               const std::map<Int, Text>& origins,
               std::map<std::int64_t, CaptureSelection>& selections) {
    std::vector<std::pair<__int128_t, std::int64_t>> starts;
    for (const std::int64_t capture : run.captures) {
        if (const Int origin = msprof::parse_integer(report.text(origins.at(capture)))) {
            const auto offset = offsets.find(capture);
            starts.emplace_back(
                __int128_t{*origin} + (offset == offsets.end() ? 0 : offset->second), capture);
        }
    }
    std::ranges::sort(starts);
    // Ranks this far apart have clocks that nothing relates, such as times since two machines
    // started.
    constexpr std::int64_t unrelated_ns = 60'000'000'000;
    __int128_t zero = 0;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const auto [start, capture] = starts[i];
        zero = i == 0 || start - starts[i - 1].first > unrelated_ns ? start : zero;
        selections[capture].shift_ns = static_cast<std::int64_t>(start - zero);
    }
}

// To the captures that have none yet.
void add_steps(const Report& report, const char* table,
               std::map<std::int64_t, CaptureSelection>& selections, const TraceFilter& filter) {
    const View rows = report.table(table).view();
    const auto captures = rows.ints("capture");
    const auto numbers = rows.ints("step");
    const auto starts = rows.ints("start_ns");
    const auto totals = rows.ints("total_ns");
    StringPool& strings = *report.strings;
    bool is_wanted = false;
    for (std::size_t row = 0; row < rows.size; ++row) {
        if (!captures[row]) {
            continue;
        }
        CaptureSelection& selection = selections[*captures[row]];
        if (row == 0 || captures[row] != captures[row - 1]) {
            is_wanted = selection.steps.size() == 0;
        }
        if (!is_wanted || !numbers[row] || !starts[row] || !totals[row]) {
            continue;
        }
        selection.steps.add({{"name", strings.intern(fmt::format("step {}", *numbers[row]))},
                             {"kind", strings.intern("step")},
                             {"lane", strings.intern("steps")},
                             {"start_ns", starts[row]},
                             {"duration_ns", totals[row]},
                             {"step", numbers[row]}});
        if (filter.admits_step(numbers[row])) {
            const std::int64_t start = bounded(*starts[row]);
            selection.step_times.emplace_back(start, start + bounded(*totals[row]));
        }
    }
}

void join_overlaps(std::vector<std::pair<std::int64_t, std::int64_t>>& times) {
    std::ranges::sort(times);
    std::size_t kept = 0;
    for (const auto& time : times) {
        if (kept > 0 && time.first <= times[kept - 1].second) {
            times[kept - 1].second = std::max(times[kept - 1].second, time.second);
        } else {
            times[kept++] = time;
        }
    }
    times.resize(kept);
}

} // namespace

TraceFilter::TraceFilter(const std::string& steps, const std::string& window)
    : steps_(steps, "--steps"), limits_steps_(!steps.empty()) {
    if (window.empty()) {
        return;
    }
    std::string_view rest = window;
    std::string_view first = msprof::trim(msprof::take_first(rest, '-'));
    std::string_view last = msprof::trim(rest);
    const bool is_open_at_start = first.empty();
    const bool is_open_at_end = last.empty();
    const std::optional<int> last_unit = take_unit(last);
    const std::optional<int> own_unit = take_unit(first);
    const std::optional<int> first_unit = own_unit ? own_unit : last_unit;
    Int from = is_open_at_start ? Int(0) : Int();
    Int to = is_open_at_end ? Int(INT64_MAX) : Int();
    from = !from && first_unit ? msprof::parse_decimal(first, *first_unit) : from;
    to = !to && last_unit ? msprof::parse_decimal(last, *last_unit) : to;
    if (!from || !to || *from >= *to || window.find('-') == std::string::npos) {
        throw UsageError("--window takes a start and a later end in ns, us, ms or s, such as "
                         "1.5s-2s or 200ms-, not '" +
                         window + "'");
    }
    from_ = *from;
    to_ = *to;
}

bool TraceFilter::admits_time(std::int64_t start, std::int64_t end) const {
    return overlap(start, end, from_, to_);
}

bool CaptureSelection::meets_chosen_step(std::int64_t start, std::int64_t end) const {
    const auto time = std::ranges::partition_point(
        step_times, [&](const auto& one) { return one.second <= start; });
    return time != step_times.end() && overlap(start, end, time->first, time->second);
}

std::map<std::int64_t, CaptureSelection> select_captures(const Report& report,
                                                         const TraceFilter& filter) {
    std::map<std::int64_t, CaptureSelection> selections;
    std::map<Int, Text> origins;
    const View captures = report.table("captures").view();
    for (std::size_t row = 0; row < captures.size; ++row) {
        origins[captures.ints("capture")[row]] = captures.texts("origin_ns")[row];
    }
    std::map<Int, std::int64_t> offsets;
    const View clocks = report.table("clock_offsets").view();
    for (std::size_t row = 0; row < clocks.size; ++row) {
        offsets[clocks.ints("capture")[row]] = clocks.ints("offset_ns")[row].value_or(0);
    }
    for (const Run& run : find_runs(report)) {
        align_run(report, run, offsets, origins, selections);
    }
    add_steps(report, "steps", selections, filter);
    add_steps(report, "breakdown", selections, filter);
    for (auto& [capture, selection] : selections) {
        join_overlaps(selection.step_times);
    }
    return selections;
}

} // namespace host
