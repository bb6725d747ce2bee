#include "query/query.hpp"

#include "base/errors.hpp"
#include "query/compile.hpp"
#include "report/text_table.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>
#include <sqlite3.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <clocale>
#include <cwctype>

namespace host {
namespace {

std::string text_of(const unsigned char* bytes, int size) {
    return valid_utf8({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
}

// SQLite's own lower() knows only ASCII.
void casefold(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
    static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const unsigned char* bytes = sqlite3_value_text(arguments[0]);
    if (bytes == nullptr) {
        return;
    }
    const std::string text = text_of(bytes, sqlite3_value_bytes(arguments[0]));
    const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
    std::string folded = is_ascii ? msprof::lower_case(text) : "";
    for (auto at = text.begin(); !is_ascii && at != text.end();) {
        const std::wint_t letter = utf8::unchecked::next(at);
        utf8::unchecked::append(unicode != nullptr ? ::towlower_l(letter, unicode)
                                                   : std::towlower(letter),
                                std::back_inserter(folded));
    }
    sqlite3_result_text64(context, folded.data(), folded.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

// A query can read the report and nothing else, and can write nothing.
int allow_reading(void* /*user*/, int action, const char* first, const char* /*second*/,
                  const char* /*database*/, const char* /*trigger*/) {
    const bool describes = action == SQLITE_PRAGMA && sqlite3_stricmp(first, "table_info") == 0;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
                   action == SQLITE_RECURSIVE || describes
               ? SQLITE_OK
               : SQLITE_DENY;
}

class Printer {
public:
    Printer(Statement& statement, std::string format, const Sink& sink)
        : statement_(statement), format_(std::move(format)), sink_(sink) {
        for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i) {
            names_.push_back(valid_utf8(sqlite3_column_name(statement.handle(), i)));
        }
    }

    void print() {
        if (format_ == "table") {
            print_table();
            return;
        }
        const bool is_json = format_ == "json";
        std::string out = is_json ? "[" : "";
        for (std::size_t i = 0; i < names_.size() && !is_json; ++i) {
            append_csv(out, names_[i]);
            out += i + 1 == names_.size() ? '\n' : ',';
        }
        for (const char* lead = "\n {"; statement_.step(); lead = ",\n {") {
            is_json ? add_json_row(out += lead) : add_csv_row(out);
            if (out.size() > 1 << 16) {
                sink_(out);
                out.clear();
            }
        }
        sink_(out + (is_json ? "\n]\n" : ""));
    }

private:
    // Numbers come back written out; `is_text` tells them from text.
    std::optional<std::string> cell(std::size_t index, bool& is_text) const {
        sqlite3_stmt* handle = statement_.handle();
        const int column = static_cast<int>(index);
        const int type = sqlite3_column_type(handle, column);
        is_text = type == SQLITE_TEXT || type == SQLITE_BLOB;
        if (is_text) {
            const unsigned char* bytes = sqlite3_column_text(handle, column);
            return text_of(bytes, sqlite3_column_bytes(handle, column));
        }
        if (type == SQLITE_INTEGER) {
            return std::to_string(sqlite3_column_int64(handle, column));
        }
        const double value = sqlite3_column_double(handle, column);
        if (type == SQLITE_NULL || is_null(value)) {
            return std::nullopt;
        }
        std::string digits;
        append_number(digits, value);
        return digits;
    }

    void add_json_row(std::string& out) const {
        for (std::size_t i = 0; i < names_.size(); ++i) {
            bool is_text = false;
            const auto value = cell(i, is_text);
            append_json(out, names_[i]);
            out += ": ";
            is_text ? append_json(out, *value) : void(out += value.value_or("null"));
            out += i + 1 == names_.size() ? "}" : ", ";
        }
    }

    void add_csv_row(std::string& out) const {
        for (std::size_t i = 0; i < names_.size(); ++i) {
            bool is_text = false;
            const auto value = cell(i, is_text);
            is_text ? append_csv(out, *value) : void(out += value.value_or(""));
            out += i + 1 == names_.size() ? '\n' : ',';
        }
    }

    void print_table() {
        std::string alignment(names_.size(), 'r');
        std::vector<Names> rows{names_};
        while (statement_.step()) {
            Names& row = rows.emplace_back();
            for (std::size_t i = 0; i < names_.size(); ++i) {
                const bool is_real =
                    sqlite3_column_type(statement_.handle(), static_cast<int>(i)) == SQLITE_FLOAT;
                bool is_text = false;
                row.push_back(
                    is_real ? fmt::format("{:.6g}", sqlite3_column_double(statement_.handle(),
                                                                          static_cast<int>(i)))
                            : cell(i, is_text).value_or("-"));
                alignment[i] = is_text ? 'l' : alignment[i];
            }
        }
        TextTable table(alignment);
        for (Names& row : rows) {
            table.add(std::move(row));
        }
        sink_(table.render());
    }

    Statement& statement_;
    std::string format_;
    const Sink& sink_;
    Names names_;
};

[[noreturn]] void refuse_table(const Report& report, std::string_view name) {
    const Catalog standard;
    const TableSpec* known = standard.find(name);
    throw UsageError(known != nullptr && known->detail
                         ? fmt::format("'{}' is a detail table, which report.json does not hold; "
                                       "query the raw input instead",
                                       name)
                         : unknown_name("table", name, names_of(report.specs)));
}

[[noreturn]] void explain(const SqlError& failure, const Report& report, const Query& query) {
    const std::string_view message = failure.what();
    if (constexpr std::string_view lead = "no such table: "; message.starts_with(lead)) {
        refuse_table(report, message.substr(lead.size()));
    }
    if (constexpr std::string_view lead = "no such column: "; message.starts_with(lead)) {
        Names columns;
        for (const TableSpec& table : report.specs) {
            for (const ColumnSpec& column : table.columns) {
                if (query.mentions(table.name) && !contains(columns, column.name)) {
                    columns.push_back(column.name);
                }
            }
        }
        throw UsageError(unknown_name("column", message.substr(lead.size()), columns));
    }
    throw UsageError(message.find("authoriz") != std::string_view::npos
                         ? "a query may only read: use SELECT"
                         : "SQL: " + std::string(message));
}

// Filling SQLite is most of a query's cost, so columns that it cannot read stay unknown.
TableSpec with_columns_read(TableSpec table, const Query& query) {
    std::string text = msprof::lower_case(query.sql);
    for (std::size_t at = 0; (at = text.find("(*)", at)) != std::string::npos;) {
        text[++at] = ' ';
    }
    // A natural join reads columns without naming them.
    const bool names_all =
        text.find('*') == std::string::npos && !query.sql.empty() && !query.mentions("natural");
    std::erase_if(table.columns, [&](const ColumnSpec& column) {
        return names_all && !query.mentions(column.name);
    });
    return table;
}

} // namespace

bool Query::mentions(std::string_view name) const {
    const std::string words = ' ' + msprof::lower_case(sql.empty() ? table : sql) + ' ';
    const auto is_word = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
    };
    for (std::size_t at = words.find(name); at != std::string::npos;
         at = words.find(name, at + 1)) {
        if (!is_word(words[at - 1]) && !is_word(words[at + name.size()])) {
            return true;
        }
    }
    return false;
}

void run_query(const Report& report, const Query& query, const Sink& sink) {
    if (query.sql.empty() && report.spec(query.table) == nullptr) {
        refuse_table(report, query.table);
    }
    const CompiledQuery compiled =
        query.sql.empty() ? compile(query, *report.spec(query.table)) : CompiledQuery{query.sql};
    const Database database(":memory:");
    for (const TableSpec& table : report.specs) {
        database.create_table(table);
        if (query.mentions(table.name)) {
            database.fill_table(report, with_columns_read(table, query));
        }
    }
    sqlite3_create_function(database.handle(), "casefold", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                            nullptr, casefold, nullptr, nullptr);
    // Otherwise a misspelt "column" is silently taken for a string.
    sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_limit(database.handle(), SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(database.handle(), allow_reading, nullptr);
    try {
        Statement statement(database.handle(), compiled.sql, compiled.parameters);
        if (sqlite3_stmt_readonly(statement.handle()) == 0) {
            throw SqlError("not authorized");
        }
        Printer(statement, query.format, sink).print();
    } catch (const SqlError& failure) {
        explain(failure, report, query);
    }
}

} // namespace host
