#include "terminal/rows.hpp"

#include "terminal/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace host {

RowNumbers rows_with(const Report& report, const View& table, const char* column,
                     std::string_view value) {
    return rows_where(table, [&, cells = table.texts(column)](std::uint32_t row) {
        return report.text(cells[row]) == value;
    });
}

std::vector<RowNumbers> rows_alike(const View& table, const RowNumbers& rows,
                                   std::initializer_list<const char*> columns) {
    std::map<std::vector<Text>, std::size_t> places;
    std::vector<RowNumbers> groups;
    for (const std::uint32_t row : rows) {
        std::vector<Text> key;
        for (const char* column : columns) {
            key.push_back(table.texts(column)[row]);
        }
        const std::size_t place = places.try_emplace(key, groups.size()).first->second;
        groups.resize(places.size());
        groups[place].push_back(row);
    }
    return groups;
}

std::string name_ranks(const View& table, const RowNumbers& rows) {
    const auto of_row = table.ints("rank");
    std::set<std::int64_t> ranks;
    for (const std::uint32_t row : rows) {
        if (of_row[row]) {
            ranks.insert(*of_row[row]);
        }
    }
    Names ranges;
    for (auto next = ranks.begin(); next != ranks.end();) {
        const std::int64_t first = *next;
        std::int64_t last = first;
        for (++next; next != ranks.end() && *next - 1 == last; ++next) {
            ++last;
        }
        ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    if (ranges.size() > 4) {
        return counted(static_cast<std::int64_t>(ranks.size()), "rank");
    }
    return ranks.empty() ? "" : (ranks.size() == 1 ? "rank " : "ranks ") + join(ranges, ",");
}

std::string path_of(const Report& report, const Run& run) {
    const View captures = report.table("captures").view();
    std::optional<std::string> shared;
    for (const std::uint32_t row : run.rows_in(captures)) {
        const std::string path = std::string(report.text(captures.texts("path")[row])) + '/';
        shared = shared.value_or(path);
        shared->erase(std::ranges::mismatch(*shared, path).in1, shared->end());
    }
    const std::size_t end = shared.value_or("").rfind('/');
    const std::string path = end == std::string::npos ? "" : shared->substr(0, end);
    return path == "." ? "" : path;
}

Names without_empty(Names parts) {
    std::erase(parts, "");
    return parts;
}

} // namespace host
