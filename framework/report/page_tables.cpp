#include "report/page_tables.hpp"

#include <algorithm>

namespace host {
namespace {

// More than this makes sorting in the browser noticeable.
constexpr std::size_t most_rows = 30'000;

// Each value of such a column keeps rows of its own, so that host operators are not cut in favour
// of device ones, nor errors in favour of notes.
msprof::Column<Text> kinds_of(const View& rows) {
    for (const msprof_column& column : rows.columns) {
        const std::string_view name = column.name;
        if (name == "side" || name == "severity" || name == "status") {
            return column_of<Text>(rows, name);
        }
    }
    return {};
}

// Up to most_rows rows: the first of each capture and kind, then the second of each, and so on.
std::vector<std::uint32_t> rows_by_priority(const View& rows) {
    const auto captures = rows.ints("capture");
    const auto kinds = kinds_of(rows);
    boost::unordered_flat_map<std::pair<std::int64_t, Text>, std::uint32_t> seen;
    std::vector<std::vector<std::uint32_t>> rounds;
    std::size_t held = 0;
    std::size_t round_limit = most_rows;
    for (std::uint32_t row = 0; row < rows.size; ++row) {
        const std::uint32_t round = seen[{captures[row].value_or(-1), kinds[row]}]++;
        if (round >= round_limit) {
            continue;
        }
        rounds.resize(std::max<std::size_t>(rounds.size(), round + 1));
        rounds[round].push_back(row);
        if (++held - rounds.back().size() >= most_rows) {
            held -= rounds.back().size();
            rounds.pop_back();
            round_limit = rounds.size();
        }
    }
    std::vector<std::uint32_t> order;
    for (const auto& round : rounds) {
        order.insert(order.end(), round.begin(), round.end());
    }
    order.resize(std::min(order.size(), most_rows));
    return order;
}

std::size_t heading_bound(const PageTable& table) {
    std::size_t bytes =
        120 + table.name.size() + 6 * std::min(table.about.size(), PageJson::longest_text);
    for (const msprof_column& column : table.rows.columns) {
        bytes += 30 + std::string_view(column.name).size();
    }
    return bytes;
}

// Stops before json.size() would pass `limit`.
void write_table(PageJson& json, const PageTable& table, std::size_t limit) {
    json.open('{').key("name").text(table.name).key("about").text(table.about);
    json.key("total").integer(table.rows.size);
    json.key("columns").open('[');
    for (const msprof_column& column : table.rows.columns) {
        json.open('{').key("name").text(column.name);
        json.key("type").text(name_of(static_cast<Type>(column.type))).close('}');
    }
    json.close(']').key("rows").open('[');
    std::vector<std::pair<std::uint32_t, std::string>> kept;
    std::size_t pending = 2;
    for (const std::uint32_t row : rows_by_priority(table.rows)) {
        if (json.size() + pending + json.cost_bound(table.rows, row) > limit) {
            break;
        }
        pending += kept.emplace_back(row, json.encode(table.rows, row)).second.size() + 1;
    }
    std::ranges::sort(kept, {}, [](const auto& entry) { return entry.first; });
    for (const auto& entry : kept) {
        json.raw(entry.second);
    }
    json.close(']').close('}');
}

} // namespace

void write_tables(PageJson& json, const std::vector<PageTable>& tables, std::size_t room) {
    const std::size_t end = json.size() + room;
    // Headings may take half of the room.
    std::vector<std::size_t> listed;
    std::size_t headings = 0;
    std::size_t weights = 0;
    std::int64_t left_out = 0;
    for (std::size_t position = 0; position < tables.size(); ++position) {
        const PageTable& table = tables[position];
        if (table.rows.size == 0) {
            continue;
        }
        if (headings + heading_bound(table) > room / 2) {
            ++left_out;
            continue;
        }
        listed.push_back(position);
        headings += heading_bound(table);
        weights += table.weight;
    }
    // The least demanding go first, and what they do not use passes to the rest.
    std::ranges::stable_sort(listed, {}, [&](std::size_t position) {
        const PageTable& table = tables[position];
        return std::min(table.rows.size, most_rows) * table.rows.columns.size() / table.weight;
    });
    json.key("tablesLeftOut").integer(left_out).key("tables").open('[');
    for (const std::size_t position : listed) {
        const PageTable& table = tables[position];
        const std::size_t spare = end - std::min(end, json.size() + headings);
        const std::size_t heading = heading_bound(table);
        write_table(json, table, json.size() + heading + spare / weights * table.weight);
        headings -= heading;
        weights -= table.weight;
    }
    json.close(']');
}

} // namespace host
