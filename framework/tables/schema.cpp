#include "tables/schema.hpp"

#include <msprof/standard_tables.hpp>
#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

namespace column = msprof::column;

constexpr msprof::Table captures{{.name = "captures", .about = "a capture"},
                                 column::Int{"device"},
                                 column::Text{"backend"},
                                 column::Text{"path"},
                                 column::Text{"origin_ns"},
                                 column::Text{"id"}};
constexpr msprof::Table plugin_runs{
    {.name = "plugin_runs", .about = "a plugin on a capture", .order = "plugin"},
    column::Text{"plugin"},
    column::Text{"version"},
    column::Text{"status"},
    column::Text{"message"}};
constexpr msprof::Table troubles{{.name = "diagnostics",
                                  .about = "one kind of trouble in one file",
                                  .order = "plugin,file,position,message"},
                                 column::Text{"plugin"},
                                 column::Text{"severity"},
                                 column::Text{"file"},
                                 column::Int{"position"},
                                 column::Int{"count"},
                                 column::Text{"message"},
                                 column::Text{"unit"}};
constexpr msprof::Table counters{
    {.name = "counters", .about = "a count of what was read", .order = "plugin,name"},
    column::Text{"plugin"},
    column::Text{"name"},
    column::Int{"value"}};

constexpr auto host_tables =
    std::to_array<msprof_table>({captures, plugin_runs, troubles, counters});

const msprof_table* find_in(std::span<const msprof_table> tables, std::string_view name) {
    const auto found = std::ranges::find(tables, name, &msprof_table::name);
    return found == tables.end() ? nullptr : &*found;
}

TableSpec copy_of(const msprof_table& declared) {
    check_identifier("table", text_from(declared.name));
    TableSpec spec{.name = declared.name,
                   .about = text_from(declared.about),
                   .order = text_from(declared.order),
                   .detail = (declared.flags & MSPROF_TABLE_DETAIL) != 0,
                   .ranked = (declared.flags & MSPROF_TABLE_RANKED) != 0};
    if (declared.column_count > (declared.columns != nullptr ? 1000 : 0)) {
        throw std::runtime_error(fmt::format("table '{}' has a bad list of columns", spec.name));
    }
    for (const msprof_column& one : std::span(declared.columns, declared.column_count)) {
        check_identifier("column", text_from(one.name));
        if (one.type < MSPROF_INT || one.type > MSPROF_TEXT || spec.find(one.name) != nullptr) {
            throw std::runtime_error(fmt::format(
                "column '{}' of '{}' is repeated or has no valid type", one.name, spec.name));
        }
        spec.columns.push_back({one.name, static_cast<Type>(one.type)});
    }
    return spec;
}

} // namespace

std::string text_from(const char* text) { return valid_utf8(text != nullptr ? text : ""); }

void check_identifier(const char* what, std::string_view text) {
    if (text.empty() || text.size() > 100 || text[0] < 'a' || text[0] > 'z' ||
        text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos) {
        throw std::runtime_error(
            fmt::format("the {} name '{}' does not match [a-z][a-z0-9_]*", what, text));
    }
}

const ColumnSpec* TableSpec::find(std::string_view column) const {
    const auto found = std::ranges::find(columns, column, &ColumnSpec::name);
    return found == columns.end() ? nullptr : &*found;
}

void TableSpec::widen(const TableSpec& other) {
    for (const ColumnSpec& column : other.columns) {
        const ColumnSpec* known = find(column.name);
        if (known == nullptr) {
            columns.push_back(column);
        } else if (known->type != column.type) {
            throw std::runtime_error(fmt::format("declares column '{}' of '{}' as {}, but it is {}",
                                                 column.name, name, name_of(column.type),
                                                 name_of(known->type)));
        }
    }
}

TableSpec to_spec(const msprof_table& declared) {
    TableSpec spec = copy_of(declared);
    if (is_host_table(spec.name) || spec.name.starts_with("sqlite_")) {
        throw std::runtime_error(fmt::format("the table name '{}' is reserved", spec.name));
    }
    if (const msprof_table* standard = find_in(msprof::tables::standard, spec.name)) {
        TableSpec whole = copy_of(*standard);
        whole.widen(spec);
        return whole;
    }
    for (std::string_view order = spec.order; !order.empty();) {
        const std::string_view key = msprof::take_first(order, ',');
        const std::string_view name = key.substr(key.starts_with('-') ? 1 : 0);
        if (spec.find(name) == nullptr && name != "capture" && name != "rank") {
            throw std::runtime_error(
                fmt::format("table '{}' is ordered by '{}', which it lacks", spec.name, name));
        }
    }
    return spec;
}

Catalog::Catalog() {
    for (const msprof_table& table : host_tables) {
        declare(copy_of(table));
    }
    for (const msprof_table& table : msprof::tables::standard) {
        declare(copy_of(table));
    }
}

void Catalog::declare(const TableSpec& table) {
    const auto known = std::ranges::find(tables_, table.name, &TableSpec::name);
    TableSpec merged = known != tables_.end() ? *known : table;
    if (known == tables_.end()) {
        merged.columns = {{"capture", Type::integer}, {"rank", Type::integer}};
    }
    merged.widen(table);
    (known != tables_.end() ? *known : tables_.emplace_back()) = std::move(merged);
}

const TableSpec* Catalog::find(std::string_view name) const {
    const auto found = std::ranges::find(tables_, name, &TableSpec::name);
    return found == tables_.end() ? nullptr : &*found;
}

bool is_host_table(std::string_view name) { return find_in(host_tables, name) != nullptr; }

bool is_standard_table(std::string_view name) {
    return find_in(msprof::tables::standard, name) != nullptr;
}

} // namespace host
