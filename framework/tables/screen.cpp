#include "tables/screen.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

// Within these bounds no sum or difference of a start and a duration overflows.
constexpr std::int64_t max_start_ns = std::int64_t{1} << 62;
constexpr std::int64_t max_duration_ns = std::int64_t{1} << 53;

bool is_possible_start(std::int64_t value) { return value > -max_start_ns && value < max_start_ns; }

template <class T>
[[gnu::always_inline]] inline std::pair<T, T> find_range(std::span<const T> values) {
    T low = values[0];
    T high = values[0];
    for (const T value : values) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    return {low, high};
}

#ifdef __x86_64__
// The baseline of x86 cannot vectorise that loop well. Clang 19 fails to link `target_clones` of
// it.
template <class T> [[gnu::target("avx2")]] auto find_range_with_avx2(std::span<const T> values) {
    return find_range(values);
}
#endif

template <class T> std::pair<T, T> range_of(std::span<const T> values) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        return find_range_with_avx2(values);
    }
#endif
    return find_range(values);
}

std::pair<msprof_text, msprof_text> id_range(const msprof_column& column, std::size_t size) {
    return range_of(std::span(static_cast<const msprof_text*>(column.values), size));
}

// Returns whether every row has a kind. Text columns with no value at all are marked so.
bool check_columns(View& rows, const TableSpec& table, const StringPool& strings) {
    bool has_kinds = false;
    std::vector<const ColumnSpec*> seen;
    for (msprof_column& column : rows.columns) {
        const char* name = column.name != nullptr ? column.name : "";
        const auto refuse = [&](const char* reason) {
            throw std::runtime_error(
                fmt::format("column '{}' of '{}' {}", name, table.name, reason));
        };
        const ColumnSpec* declared = table.find(name);
        if (declared == nullptr) {
            refuse("was appended but not declared");
        } else if (static_cast<std::uint32_t>(declared->type) != column.type) {
            refuse("was appended with another type than declared");
        } else if (std::ranges::find(seen, declared) != seen.end()) {
            refuse("appears twice in one batch");
        }
        seen.push_back(declared);
        if (column.type != MSPROF_TEXT || column.values == nullptr) {
            continue;
        }
        const auto [low, high] = id_range(column, rows.size);
        if (!strings.has_given(Text{high})) {
            refuse("holds a text id that was never interned");
        }
        if (table.name == "spans" && declared->name == "kind") {
            if (high > MSPROF_KIND_OTHER) {
                refuse("must be compute, communication, copy, host or other");
            }
            has_kinds = low != MSPROF_NULL_TEXT;
        }
        column.values = high == MSPROF_NULL_TEXT ? nullptr : column.values;
    }
    return has_kinds;
}

// Whether a row of stored totals has only figures that are possible or unknown.
bool has_possible_totals(std::span<const msprof::Column<std::int64_t>> figures, std::size_t row) {
    return std::ranges::all_of(figures, [&](const auto& column) {
        return static_cast<std::uint64_t>(column[row].value_or(0)) < max_duration_ns;
    });
}

} // namespace

Screened screen(View rows, const TableSpec& table, const StringPool& strings,
                Diagnostics& diagnostics) {
    const bool has_kinds = check_columns(rows, table, strings);
    const bool is_spans = table.name == "spans";
    const bool needs_duration = is_spans || table.name == "operator_runs";
    const ColumnSpec* start = table.find("start_ns");
    const auto starts = start != nullptr && start->type == Type::integer
                            ? rows.ints("start_ns")
                            : msprof::Column<std::int64_t>();
    const auto durations =
        needs_duration ? rows.ints("duration_ns") : msprof::Column<std::int64_t>();
    const auto kinds = is_spans ? rows.texts("kind") : msprof::Column<Text>();

    std::vector<msprof::Column<std::int64_t>> totals;
    if (table.name == "operators" || table.name == "operator_types" || table.name == "kernels") {
        totals = {rows.ints("count"), rows.ints("total_ns"), rows.ints("mean_ns")};
    }

    // Whole columns at once settle nearly every batch.
    Screened result{.rows = std::move(rows)};
    bool sound = is_spans ? has_kinds && starts.present() : totals.empty();
    if (starts.present()) {
        const auto [low, high] = range_of(starts.values());
        sound &= is_possible_start(low) && is_possible_start(high);
        result.earliest_ns = low;
    }
    if (needs_duration) {
        std::uint64_t bits = durations.present() ? 0 : max_duration_ns;
        for (const std::int64_t duration : durations.values()) {
            bits |= static_cast<std::uint64_t>(duration);
        }
        sound &= bits < max_duration_ns;
    }
    if (sound) {
        return result;
    }

    result.earliest_ns.reset();
    std::vector<std::uint32_t> kept;
    for (std::uint32_t row = 0; row < result.rows.size; ++row) {
        const std::int64_t duration = needs_duration ? durations[row].value_or(-1) : 0;
        if (duration < 0 || duration >= max_duration_ns || (is_spans && kinds[row] == Text::null) ||
            !has_possible_totals(totals, row) ||
            (starts[row] ? !is_possible_start(*starts[row]) : is_spans)) {
            continue;
        }
        kept.push_back(row);
        if (starts[row]) {
            result.earliest_ns = std::min(result.earliest_ns.value_or(INT64_MAX), *starts[row]);
        }
    }
    if (kept.size() < result.rows.size) {
        diagnostics.error(Place(),
                          fmt::format("rows of '{}' were dropped: a time or the kind is missing or "
                                      "impossible, such as an end before its start",
                                      table.name),
                          static_cast<std::int64_t>(result.rows.size - kept.size()));
        result.repaired.append(result.rows);
        result.repaired.keep_rows(kept);
        result.rows = result.repaired.view();
    }
    return result;
}

} // namespace host
