#include "terminal/preview.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

std::string readable(const Report& report, const View& table, const ColumnSpec& column,
                     std::size_t row) {
    if (column.type == Type::text) {
        const Text value = table.texts(column.name)[row];
        return value == Text::null ? "-" : std::string(report.text(value));
    }
    if (column.type == Type::real) {
        const Float value = table.floats(column.name)[row];
        if (value && column.name.ends_with("share")) {
            return msprof::format_share(*value);
        }
        if (value && column.name.ends_with("bytes_per_second")) {
            return msprof::format_rate(*value);
        }
        return value ? fmt::format("{:.4g}", *value) : "-";
    }
    const Int value = table.ints(column.name)[row];
    if (value && column.name.ends_with("_ns")) {
        return msprof::format_duration(*value);
    }
    if (value && column.name.ends_with("_bytes")) {
        return msprof::format_bytes(*value);
    }
    return value ? std::to_string(*value) : "-";
}

} // namespace

void show_columns(const std::vector<Names>& columns, std::string_view alignments, Screen& screen) {
    constexpr std::size_t least_for_names = 16;
    std::vector<Names> rows;
    std::string alignment;
    std::size_t used = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Names& cells = columns[i];
        if (std::ranges::count(cells, "-") + 1 == std::ssize(cells)) {
            continue;
        }
        const std::size_t width = display_width(std::ranges::max(cells, {}, display_width));
        used += 2 + (alignments[i] == 'n' ? std::min(width, least_for_names) : width);
        if (used > screen.terminal().width) {
            break;
        }
        alignment += alignments[i];
        rows.resize(cells.size());
        for (std::size_t row = 0; row < cells.size(); ++row) {
            rows[row].push_back(cells[row]);
        }
    }
    TextTable table(alignment);
    for (const Names& row : rows) {
        table.add(row, std::vector(&row == rows.data() ? row.size() : 0, Style::faint));
    }
    screen.table(table);
}

void preview(const Report& report, const TableSpec& spec, Screen& screen) {
    const View table = report.table(spec.name).view();
    const bool has_ranks = report.table("captures").size() > 1;
    std::vector<Names> columns;
    std::string alignments;
    for (const ColumnSpec& column : spec.columns) {
        if (column.name == "capture" || (column.name == "rank" && !has_ranks)) {
            continue;
        }
        alignments += column.type == Type::text ? 'n' : 'r';
        Names& cells = columns.emplace_back(Names{column.name});
        for (std::size_t row = 0; row < std::min<std::size_t>(table.size, 6); ++row) {
            cells.push_back(readable(report, table, column, row));
        }
    }
    screen.heading(spec.name, counted(static_cast<std::int64_t>(table.size), "row") +
                                  (spec.about.empty() ? "" : ", each " + spec.about));
    show_columns(columns, alignments, screen);
}

} // namespace host
