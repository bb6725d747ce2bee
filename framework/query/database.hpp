// A report's tables in SQLite, for queries and for the export.
#pragma once

#include "report/report.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace host {

struct SqlError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string>;

class Statement {
public:
    Statement(sqlite3* database, std::string_view sql,
              const std::vector<SqlValue>& parameters = {});

    // Whether a row is ready.
    bool step();
    sqlite3_stmt* handle() const { return statement_.get(); }

private:
    sqlite3* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
public:
    // ":memory:", or a file that does not exist yet.
    explicit Database(const std::string& path);

    sqlite3* handle() const { return database_.get(); }
    void execute(std::string_view sql) const;

    // Row ids follow the table's order.
    void create_table(const TableSpec& table) const;
    // `table` may leave out columns.
    void fill_table(const Report& report, const TableSpec& table) const;

private:
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

// A checked table or column name, quoted since some are SQL keywords.
inline std::string quoted(const std::string& identifier) { return '`' + identifier + '`'; }

void export_sqlite(const Report& report, const std::string& path);

} // namespace host
