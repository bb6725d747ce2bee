#include "query/database.hpp"

#include "base/names.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

namespace host {
namespace {

void bind(sqlite3_stmt* statement, int index, std::int64_t value) {
    sqlite3_bind_int64(statement, index, value);
}
void bind(sqlite3_stmt* statement, int index, double value) {
    sqlite3_bind_double(statement, index, value);
}
void bind(sqlite3_stmt* statement, int index, std::monostate /*null*/) {
    sqlite3_bind_null(statement, index);
}
void bind(sqlite3_stmt* statement, int index, const std::string& text) {
    sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void bind_cell(sqlite3_stmt* statement, int index, const msprof_column& column, std::size_t row,
               const StringPool& strings) {
    with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
        const T value = static_cast<const T*>(column.values)[row];
        if (is_null(value)) {
            sqlite3_bind_null(statement, index);
        } else if constexpr (std::is_same_v<T, Text>) {
            sqlite3_bind_text64(statement, index, strings[value].data(), strings[value].size(),
                                SQLITE_STATIC, SQLITE_UTF8);
        } else {
            bind(statement, index, value);
        }
    });
}

// Inserts rows from `row` on, `group` to a statement, for as long as that many are left.
void insert(sqlite3* database, const std::string& table, const View& rows, std::size_t group,
            std::size_t& row, const StringPool& strings) {
    if (rows.size - row < group) {
        return;
    }
    Names names;
    for (const msprof_column& column : rows.columns) {
        names.push_back(quoted(column.name));
    }
    const std::string tuple = '(' + join(Names(names.size(), "?")) + ')';
    Statement statement(database, fmt::format("INSERT INTO {} ({}) VALUES {}", quoted(table),
                                              join(names), join(Names(group, tuple))));
    while (rows.size - row >= group) {
        int index = 0;
        for (const std::size_t end = row + group; row < end; ++row) {
            for (const msprof_column& column : rows.columns) {
                bind_cell(statement.handle(), ++index, column, row, strings);
            }
        }
        statement.step();
        sqlite3_reset(statement.handle());
    }
}

} // namespace

Statement::Statement(sqlite3* database, std::string_view sql,
                     const std::vector<SqlValue>& parameters)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
    const auto prepare = [&] {
        sqlite3_stmt* prepared = nullptr;
        const char* rest = nullptr;
        if (sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared,
                               &rest) != SQLITE_OK) {
            throw SqlError(sqlite3_errmsg(database));
        }
        sql.remove_prefix(static_cast<std::size_t>(rest - sql.data()));
        return decltype(statement_)(prepared, sqlite3_finalize);
    };
    statement_ = prepare();
    if (!statement_ || (!sql.empty() && prepare())) {
        throw SqlError("give exactly one SQL statement");
    }
    int index = 0;
    for (const SqlValue& parameter : parameters) {
        std::visit([&](const auto& value) { bind(handle(), ++index, value); }, parameter);
    }
}

bool Statement::step() {
    const int result = sqlite3_step(handle());
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
        throw SqlError(sqlite3_errmsg(database_));
    }
    return result == SQLITE_ROW;
}

Database::Database(const std::string& path) : database_(nullptr, sqlite3_close_v2) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3* opened = nullptr;
    const int result =
        sqlite3_open_v2(path.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    if (result != SQLITE_OK) {
        throw SqlError(sqlite3_errstr(result));
    }
    // The file is published by rename, so it needs no journal.
    for (const char* pragma : {"page_size = 16384", "journal_mode = OFF", "synchronous = OFF"}) {
        execute(std::string("PRAGMA ") + pragma);
    }
}

void Database::execute(std::string_view sql) const { Statement(handle(), sql).step(); }

void Database::create_table(const TableSpec& table) const {
    Names columns;
    for (const ColumnSpec& column : table.columns) {
        constexpr std::array types{" INTEGER", " REAL", " TEXT"};
        columns.push_back(quoted(column.name) +
                          types.at(static_cast<std::size_t>(column.type) - 1));
    }
    execute(fmt::format("CREATE TABLE {} ({})", quoted(table.name), join(columns)));
}

void Database::fill_table(const Report& report, const TableSpec& table) const {
    execute("BEGIN");
    report.for_each_batch(table.name, [&](const View& batch) {
        View rows = batch;
        // Columns with no value cost nothing if they are not named.
        rows.columns.erase(
            std::remove_if(
                rows.columns.begin() + 1, rows.columns.end(),
                [&](const msprof_column& column) {
                    return table.find(column.name) == nullptr ||
                           with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
                               return std::ranges::all_of(
                                   std::span(static_cast<const T*>(column.values), rows.size),
                                   is_null<T>);
                           });
                }),
            rows.columns.end());
        constexpr std::size_t cells_per_statement = 500;
        std::size_t row = 0;
        insert(handle(), table.name, rows, cells_per_statement / rows.columns.size() + 1, row,
               *report.strings);
        insert(handle(), table.name, rows, 1, row, *report.strings);
    });
    execute("COMMIT");
}

void export_sqlite(const Report& report, const std::string& path) {
    try {
        const Database database(path);
        for (const TableSpec& table : report.specs) {
            database.create_table(table);
            database.fill_table(report, table);
        }
    } catch (const SqlError& failure) {
        throw std::runtime_error(std::string("cannot write report.db: ") + failure.what());
    }
}

} // namespace host
