// The CSV files in which the GPU and CPU back ends total their events.
#pragma once

#include <mindspore/files.hpp>
#include <msprof/csv.hpp>

namespace mindspore {

// A file with no bytes is an empty table. That gets a warning, and no reading.
inline bool is_empty_table(const msprof::Capture& capture, const msprof::File& file) {
    const bool is_empty = !has_bytes(capture, {{file}});
    if (is_empty) {
        capture.warn(file, "the file gave no bytes, and counts as an empty table");
    }
    return is_empty;
}

// Whether someone added this row in a spreadsheet to sum up the others. If so, that is noted.
inline bool is_sum_row(const msprof::Context& context, const msprof::File& file,
                       msprof::Text name) {
    const std::string_view text = context.text(name);
    const bool is_sum = text == "Total" || text == "total" || text == "TOTAL" || text == "合计";
    if (is_sum) {
        context.note(file, "a row that sums up the others was passed over");
    }
    return is_sum;
}

// A figure that its row can do without. A negative one is reported, and unknown.
inline msprof::Int unless_negative(const msprof::Context& context, const msprof::File& file,
                                   msprof::Int figure) {
    if (figure.value_or(0) < 0) [[unlikely]] {
        context.error(file, "a time or count is negative, and was left out of its row");
        return std::nullopt;
    }
    return figure;
}

// An event file that was cut between two lines looks whole; only the totals can tell. Returns
// false, with an error, if `table` counts more than the `events` that `file` gave.
inline bool matches_stored_count(const msprof::Capture& capture, const msprof::File& file,
                                 std::int64_t events, std::string_view table, const char* column) {
    std::int64_t missing = -events;
    if (const auto totals = pick_filled(capture, {table})) {
        const msprof::Csv format{msprof::csv::text("op_type|name"), msprof::csv::integer(column)};
        capture.read(*totals, format, [&](const auto& rows) {
            for (const auto [name, count] : rows) {
                if (is_sum_row(capture, *totals, name)) {
                    continue;
                }
                missing = std::min(missing + std::clamp<std::int64_t>(count, 0, INT32_MAX),
                                   std::int64_t{1} << 52);
            }
        });
    }
    if (missing > 0) {
        capture.error(file, "the stored totals count more events than this file holds", missing);
    }
    return missing <= 0;
}

} // namespace mindspore
