#include "report/report.hpp"

#include <algorithm>

namespace host {

const TableSpec* Report::spec(std::string_view name) const {
    const auto found = std::ranges::find(specs, name, &TableSpec::name);
    return found == specs.end() ? nullptr : &*found;
}

const Table& Report::table(std::string_view name) const {
    static const Table none;
    const auto found = tables.find(name);
    return found == tables.end() ? none : found->second;
}

void Report::for_each_batch(std::string_view name,
                            const std::function<void(const View&)>& visit) const {
    if (table(name).size() > 0) {
        visit(table(name).view());
    }
    for (const StoredFrame* batch : batches_of(name)) {
        visit(load(*batch).view());
    }
}

std::vector<const StoredFrame*> Report::batches_of(std::string_view name) const {
    std::vector<const StoredFrame*> batches;
    for (const StoredFrame& one : stored) {
        if (one.frame.kind == FrameKind::rows && one.frame.name == name) {
            batches.push_back(&one);
        }
    }
    return batches;
}

Table Report::load(const StoredFrame& batch) const {
    Table rows = batch.frame.rows(*strings);
    if (batch.capture) {
        place_in_capture(rows, batch.capture, batch.rank, batch.origin_ns);
    }
    conform(rows, *spec(batch.frame.name));
    return rows;
}

void conform(Table& table, const TableSpec& spec) {
    std::vector<Column> ordered;
    ordered.reserve(spec.columns.size());
    for (const ColumnSpec& column : spec.columns) {
        ordered.push_back({column.name, std::move(table.column(column.name, column.type).values)});
    }
    table.columns() = std::move(ordered);
}

void place_in_capture(Table& table, Int capture, Int rank, Int origin_ns) {
    std::ranges::fill(table.values<std::int64_t>("capture"), capture.value_or(null_int));
    std::ranges::fill(table.values<std::int64_t>("rank"), rank.value_or(null_int));
    count_from_origin(table, origin_ns);
}

void count_from_origin(Table& table, Int origin_ns) {
    for (Column& column : table.columns()) {
        if (column.name != "start_ns" || column.type() != Type::integer) {
            continue;
        }
        for (std::int64_t& start : column.as<std::int64_t>()) {
            if (start != null_int && __builtin_sub_overflow(start, origin_ns.value_or(0), &start)) {
                start = null_int;
            }
        }
    }
}

} // namespace host
