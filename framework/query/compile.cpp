#include "query/compile.hpp"

#include "base/errors.hpp"
#include "registry/manifest.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

namespace host {
namespace {

const ColumnSpec& column_named(const TableSpec& table, std::string_view name) {
    const ColumnSpec* column = table.find(msprof::trim(name));
    if (column == nullptr) {
        throw UsageError(table.name + ": " + unknown_name("column", name, names_of(table.columns)));
    }
    return *column;
}

// Split at commas; "\," is a comma and "\\" a backslash.
Names split_values(std::string_view list) {
    Names values(list.empty() ? 0 : 1);
    for (std::size_t at = 0; at < list.size(); ++at) {
        const bool is_escape =
            list.substr(at).starts_with("\\,") || list.substr(at).starts_with("\\\\");
        if (list[at] == ',') {
            values.emplace_back();
        } else {
            values.back() += list[is_escape ? ++at : at];
        }
    }
    return values;
}

SqlValue typed(const ColumnSpec& column, const std::string& text) {
    if (column.type == Type::text) {
        return text;
    }
    const std::string number(msprof::trim(text));
    if (const auto whole = parse_option(MSPROF_INT, number)) {
        return whole->integer;
    }
    if (const auto real = parse_option(MSPROF_FLOAT, number)) {
        return real->real;
    }
    throw UsageError(fmt::format("'{}' holds numbers, and '{}' is not one", column.name, text));
}

class Condition {
public:
    Condition(std::string_view text, const TableSpec& table, std::vector<SqlValue>& parameters)
        : parameters_(parameters) {
        const std::size_t at = std::min(text.find_first_of("=!~<>"), text.size());
        for (const std::string_view known : {"!=", "<=", ">=", "=", "~", "<", ">"}) {
            if (operation_.empty() && text.substr(at).starts_with(known)) {
                operation_ = known;
            }
        }
        if (operation_.empty()) {
            throw UsageError(fmt::format(
                "--where '{}': expected COLUMN, then =, !=, ~, <, <=, > or >=, then values", text));
        }
        column_ = &column_named(table, text.substr(0, at));
        operand_ = text.substr(at + operation_.size());
    }

    std::string sql() {
        if (operation_ == "~") {
            return partial_match();
        }
        if (operation_.ends_with('=') && !operation_.starts_with('<') &&
            !operation_.starts_with('>')) {
            return (operation_ == "=" ? "" : "NOT ") + one_of();
        }
        parameters_.push_back(typed(*column_, operand_));
        return fmt::format("{} {} ?", quoted(column_->name), operation_);
    }

private:
    // The whole operand counts as one value too, so a kernel's name can be pasted as it is.
    std::string one_of() {
        Names values = split_values(operand_);
        if (column_->type == Type::text && values.size() > 1) {
            values.push_back(operand_);
        }
        const bool admits_unknown = contains(values, "null");
        Names slots;
        for (const std::string& value : values) {
            if (value != "null" || column_->type == Type::text) {
                parameters_.push_back(typed(*column_, value));
                slots.emplace_back("?");
            }
        }
        return fmt::format("(CASE WHEN {0} IS NULL THEN {2} ELSE {0} IN ({1}) END)",
                           quoted(column_->name), join(slots), admits_unknown ? 1 : 0);
    }

    std::string partial_match() {
        if (column_->type != Type::text) {
            throw UsageError(
                fmt::format("'~' matches text, but '{}' holds numbers", column_->name));
        }
        std::string any = "(0";
        for (const std::string& value : split_values(operand_)) {
            parameters_.emplace_back(value);
            any += fmt::format(" OR instr(casefold({}), casefold(?)) > 0", quoted(column_->name));
        }
        return any + ')';
    }

    std::vector<SqlValue>& parameters_;
    const ColumnSpec* column_ = nullptr;
    std::string_view operation_;
    std::string operand_;
};

std::string sort_key(std::string_view text, const TableSpec& table) {
    const ColumnSpec& column = column_named(table, msprof::take_first(text, ':'));
    if (!text.empty() && text != "asc" && text != "desc") {
        throw UsageError(
            fmt::format("--sort takes COLUMN, COLUMN:asc or COLUMN:desc, not ':{}'", text));
    }
    return quoted(column.name) + (text == "asc" ? " ASC, " : " DESC, ");
}

} // namespace

CompiledQuery compile(const Query& query, const TableSpec& table) {
    CompiledQuery compiled{"SELECT * FROM " + quoted(table.name) + " WHERE 1"};
    for (const std::string& condition : query.conditions) {
        compiled.sql += " AND " + Condition(condition, table, compiled.parameters).sql();
    }
    compiled.sql += " ORDER BY ";
    for (const std::string& key : query.sort) {
        compiled.sql += sort_key(key, table);
    }
    compiled.sql += "_rowid_ LIMIT ? OFFSET ?";
    compiled.parameters.insert(compiled.parameters.end(), {query.limit, query.offset});
    return compiled;
}

} // namespace host
