// Checking an event file against the table of totals that was written with it.
#pragma once

#include <mindspore/files.hpp>
#include <msprof/csv.hpp>

namespace mindspore {

// An event file that was cut between two lines looks whole; only the totals can tell. Returns
// false, with a warning, if `table` counts more than the `events` that `file` gave.
inline bool matches_stored_count(const msprof::Capture& capture, const msprof::File& file,
                                 std::int64_t events, std::string_view table, const char* column) {
    std::int64_t missing = -events;
    if (const auto totals = pick(capture, {table})) {
        capture.read(*totals, msprof::Csv{msprof::csv::integer(column)}, [&](const auto& rows) {
            for (const auto [count] : rows) {
                missing = std::min(missing + std::clamp<std::int64_t>(count, 0, INT32_MAX),
                                   std::int64_t{1} << 52);
            }
        });
    }
    if (missing > 0) {
        capture.warn(file, "the stored totals count more events than this file holds", missing);
    }
    return missing <= 0;
}

} // namespace mindspore
