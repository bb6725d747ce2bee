#include "report/page_summaries.hpp"

#include "report/page_json.hpp"

#include <algorithm>
#include <numeric>

namespace host {
namespace {

using KeyColumns = std::array<const char*, 3>;

struct Group {
    std::uint32_t first_row;
    std::uint32_t captures = 0;
    std::int64_t last_capture = -1;
    double count = 0;
    double total_ns = 0;
};

// In the order of their first rows.
std::vector<Group> group_rows(const View& rows, const KeyColumns& columns) {
    const auto captures = rows.ints("capture");
    const auto counts = column_of<std::int64_t>(rows, "count");
    const auto totals = column_of<std::int64_t>(rows, "total_ns");
    const std::array keys{column_of<Text>(rows, columns[0]), column_of<Text>(rows, columns[1]),
                          column_of<Text>(rows, columns[2])};
    std::vector<std::uint32_t> order(rows.size);
    std::iota(order.begin(), order.end(), 0);
    const auto capture_of = [&](std::uint32_t row) { return captures[row].value_or(INT64_MAX); };
    if (!std::ranges::is_sorted(order, {}, capture_of)) {
        std::ranges::stable_sort(order, {}, capture_of);
    }
    boost::unordered_flat_map<std::tuple<Text, Text, Text>, std::uint32_t> indices;
    std::vector<Group> groups;
    for (const std::uint32_t row : order) {
        const auto [entry, is_new] =
            indices.try_emplace({keys[0][row], keys[1][row], keys[2][row]}, groups.size());
        Group& group = is_new ? groups.emplace_back(Group{row}) : groups[entry->second];
        group.first_row = std::min(group.first_row, row);
        if (captures[row] && *captures[row] != group.last_capture) {
            group.last_capture = *captures[row];
            ++group.captures;
        }
        group.count += static_cast<double>(counts[row].value_or(0));
        group.total_ns += static_cast<double>(totals[row].value_or(0));
    }
    if (!std::ranges::is_sorted(groups, {}, &Group::first_row)) {
        std::ranges::sort(groups, {}, &Group::first_row);
    }
    return groups;
}

// Each group's first row, with the number of its captures and the sum of its `count`.
Table first_rows(const Table& table, const KeyColumns& columns) {
    const std::vector<Group> groups = group_rows(table.view(), columns);
    std::vector<std::uint32_t> rows(groups.size());
    std::ranges::transform(groups, rows.begin(), &Group::first_row);
    Table result = table;
    result.keep_rows(rows);
    std::ranges::transform(groups, result.values<std::int64_t>("#captures").begin(),
                           &Group::captures);
    std::ranges::transform(groups, result.values<double>("#count").begin(), &Group::count);
    return result;
}

// The longest of each side, as means over the captures that have rows in the table.
Table longest(const View& rows, const KeyColumns& columns) {
    constexpr std::size_t most_per_side = 30;
    const auto sides = column_of<Text>(rows, "side");
    const std::vector<Group> groups = group_rows(rows, columns);
    Table result;
    for (const Group& side : group_rows(rows, {"side", "", ""})) {
        std::vector<const Group*> members;
        for (const Group& group : groups) {
            if (sides[group.first_row] == sides[side.first_row]) {
                members.push_back(&group);
            }
        }
        const std::span top = std::span(members).first(std::min(members.size(), most_per_side));
        std::ranges::partial_sort(members, members.begin() + std::ssize(top), {},
                                  [](const Group* one) { return std::pair(-one->total_ns, one); });
        const double captures = std::max(side.captures, 1U);
        const auto known = [](double value) { return value > 0 ? Float(value) : Float(); };
        for (const Group* group : top) {
            const auto key = [&](std::size_t index) {
                return Cell(columns.at(index),
                            column_of<Text>(rows, columns.at(index))[group->first_row]);
            };
            result.add({key(0),
                        key(1),
                        key(2),
                        {"#captures", std::int64_t{group->captures}},
                        {"count", known(group->count / captures)},
                        {"total_ns", Float(group->total_ns / captures)},
                        {"mean_ns", known(group->total_ns / group->count)},
                        {"share", known(group->total_ns / side.total_ns)}});
        }
    }
    return result;
}

} // namespace

Tables summarise_captures(const Report& report) {
    Tables result;
    result["findings/all"] = first_rows(report.table("findings"), {"rule", "", ""});
    result["diagnostics/all"] =
        first_rows(report.table("diagnostics"), {"severity", "plugin", "message"});
    result["plugin_runs/all"] =
        first_rows(report.table("plugin_runs"), {"status", "plugin", "message"});
    if (report.table("captures").size() > 1) {
        result["operator_types/all"] =
            longest(report.table("operator_types").view(), {"name", "type", "side"});
        result["operators/all"] =
            longest(report.table("operators").view(), {"name", "type", "side"});
        result["kernels/all"] =
            longest(report.table("kernels").view(), {"name", "operator", "side"});
    }
    return result;
}

} // namespace host
