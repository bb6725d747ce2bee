#include "terminal/leaders.hpp"

#include <algorithm>
#include <utility>

namespace host {

Leaders find_leaders(const Report& report, const Run& run, std::string_view table,
                     std::string_view column, std::string_view side, std::size_t most) {
    const View rows = report.table(table).view();
    const auto captures = rows.ints("capture");
    const auto names = rows.texts(column);
    const auto sides = rows.texts("side");
    const auto totals = rows.ints("total_ns");
    const auto counts = rows.ints("count");
    Leaders leaders;
    std::vector<Leader>& all = leaders.top;
    std::vector<std::uint32_t> places(report.strings->size()); // in `all`, from 1, by text id
    Int capture;
    for (const std::uint32_t row : run.rows_in(rows)) {
        if (!totals[row] || report.text(sides[row]) != side) {
            continue;
        }
        std::uint32_t& place = places[index_of(names[row])];
        if (place == 0) {
            all.push_back({names[row]});
            place = static_cast<std::uint32_t>(all.size());
        }
        all[place - 1].total_ns += static_cast<double>(*totals[row]);
        all[place - 1].count += static_cast<double>(counts[row].value_or(0));
        leaders.total_ns += static_cast<double>(*totals[row]);
        leaders.captures += std::exchange(capture, captures[row]) != captures[row] ? 1 : 0;
    }
    leaders.names = static_cast<std::int64_t>(all.size());
    const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(most, all.size()));
    std::partial_sort(all.begin(), end, all.end(), [&](const Leader& a, const Leader& b) {
        return a.total_ns != b.total_ns ? a.total_ns > b.total_ns
                                        : report.text(a.name) < report.text(b.name);
    });
    all.erase(end, all.end());
    return leaders;
}

} // namespace host
