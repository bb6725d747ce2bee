#include <cann/database.hpp>

#include "database_rows.hpp"

#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <sqlite3.h>
#include <sys/stat.h>

namespace cann {
namespace {

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

Statement prepare(sqlite3* connection, const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    if (connection != nullptr) {
        sqlite3_prepare_v2(connection, sql.c_str(), -1, &statement, nullptr);
    }
    return {statement, sqlite3_finalize};
}

std::string immutable_uri(std::string_view path) {
    std::string uri = "file://";
    for (const char c : path) {
        uri += c == '%' ? "%25" : c == '?' ? "%3F" : c == '#' ? "%23" : std::string(1, c);
    }
    return uri + "?immutable=1";
}

std::uint64_t big_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (const char byte : bytes) {
        value = value << 8 | static_cast<unsigned char>(byte);
    }
    return value;
}

// The size that the file's header promises.
std::uint64_t promised_size(std::string_view header) {
    const std::uint64_t page = big_endian(header.substr(16, 2));
    return (page == 1 ? 65536 : page) * big_endian(header.substr(28, 4));
}

// A table's row ids, divided into stretches that can be read at the same time.
struct RowIds {
    bool exist = false;
    std::uint64_t first = 0;
    std::uint64_t extent = 0; // last - first
    std::uint64_t stretches = 1;

    RowIds(sqlite3* connection, const std::string& table, std::uint64_t file_size) {
        const Statement ends = prepare(connection, "SELECT (SELECT min(rowid) FROM " + table +
                                                       "), (SELECT max(rowid) FROM " + table + ")");
        exist = ends != nullptr;
        if (ends && sqlite3_step(ends.get()) == SQLITE_ROW) {
            const std::int64_t lowest = sqlite3_column_int64(ends.get(), 0);
            const std::int64_t highest = sqlite3_column_int64(ends.get(), 1); // 0 if zero-filled
            first = static_cast<std::uint64_t>(lowest);
            extent = static_cast<std::uint64_t>(std::max(lowest, highest)) - first;
            stretches = 1 + std::min(extent / 16384, file_size >> 16);
        }
    }

    std::int64_t start(std::uint64_t index) const {
        return static_cast<std::int64_t>(first + extent / stretches * index);
    }

    std::optional<RowRange> range(std::size_t index) const {
        RowRange range;
        range.first = index == 0 ? range.first : start(index);
        range.last = index + 1 == stretches ? range.last : start(index + 1) - 1;
        return exist ? std::optional(range) : std::nullopt;
    }

    std::string condition(std::size_t index) const {
        return index == 0 ? "" : " AND rowid >= " + std::to_string(start(index));
    }
};

} // namespace

Database::Database(const Context& context, const File& file) : context_(context), file_(file) {
    constexpr std::size_t header_size = 100;
    const std::string header = context.peek(file, header_size);
    if (header.size() < header_size || !header.starts_with("SQLite format 3")) {
        context.error(file, "the file is not a SQLite database");
        return;
    }
    if (struct stat log{};
        ::stat((std::string(file.path) + "-wal").c_str(), &log) == 0 && log.st_size > 0) {
        context.error(file, "its latest rows are in a write-ahead log, which is not read; open it "
                            "once with sqlite3 to merge them");
    }
    if (file.path.ends_with(".gz")) {
        inflated_ = read_bytes(context, file);
        if (!inflated_) {
            return;
        }
        inflated_->replace(18, 2, "\1\1"); // in memory there can be no write-ahead log
    }
    connection_ = connect();
    // A table whose definition is zero-filled would pass for one that was never there.
    const Statement zeroed =
        prepare(connection_.get(), "SELECT 1 FROM sqlite_master WHERE "
                                   "rootpage IS NULL OR instr(CAST(sql AS BLOB), x'00')");
    if (!zeroed || sqlite3_step(zeroed.get()) != SQLITE_DONE || promised_size(header) > size()) {
        report_damage();
    }
}

Database::Connection Database::connect() const {
    sqlite3* opened = nullptr;
    int status =
        sqlite3_open_v2(inflated_ ? ":memory:" : immutable_uri(file_.path).c_str(), &opened,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    Connection connection(opened, sqlite3_close);
    if (status == SQLITE_OK && inflated_) {
        const auto size = static_cast<sqlite3_int64>(inflated_->size());
        auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(inflated_->data()));
        status =
            sqlite3_deserialize(opened, "main", bytes, size, size, SQLITE_DESERIALIZE_READONLY);
    }
    if (status != SQLITE_OK) {
        return nullptr;
    }
    // A view could compute without end. The last setting lets a cut-off file be read up to the cut.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    return connection;
}

void Database::report_damage() const {
    context_.error(file_, "the database is damaged or cut off, and rows were lost");
}

std::size_t Database::estimate_rows(const char* table) const {
    constexpr std::uint64_t smallest_row_bytes = 16;
    return std::min(RowIds(connection_.get(), table, size()).extent, size() / smallest_row_bytes);
}

std::vector<std::string> Database::columns_of(const char* table) const {
    std::vector<std::string> names;
    const Statement statement = prepare(connection_.get(), std::string("SELECT * FROM ") + table);
    for (int column = 0; statement && column < sqlite3_column_count(statement.get()); ++column) {
        names.emplace_back(sqlite3_column_name(statement.get(), column));
    }
    return names;
}

// A query for DatabaseRows::load. Empty if the table, or a column that it must have, is absent.
std::string Database::select(const char* table, const Request& request, bool has_ids) const {
    const std::vector<std::string> present = columns_of(table);
    if (present.empty()) {
        return {};
    }
    std::string list = has_ids ? "rowid" : "NULL";
    for (const msprof_csv_column& column : request) {
        auto found = present.end();
        for (std::string_view names = column.names; !names.empty() && found == present.end();) {
            found = std::ranges::find(present, folded(take_first(names, '|')), folded);
        }
        if (found == present.end() && (column.flags & MSPROF_CSV_OPTIONAL) == 0) {
            context_.error(file_,
                           std::string("the table ") + table + " has no column " + column.names);
            return {};
        }
        list += ", " + (found == present.end() ? "NULL" : '"' + *found + '"');
    }
    return std::string("SELECT 1 FROM ") + table + " NOT INDEXED WHERE keep(" + list + ")";
}

void Database::scan(const char* table, const Request& request,
                    const std::function<void(const msprof_csv_rows&)>& visit) {
    const RowIds ids(connection_.get(), table, size());
    const std::string sql = select(table, request, ids.exist);
    if (sql.empty()) {
        return;
    }
    const auto is_text = [](const msprof_csv_column& column) {
        return column.type == MSPROF_CSV_TEXT;
    };
    if (!strings_ && std::ranges::any_of(request, is_text)) {
        strings_.emplace(); // STRING_IDS itself has no keys to look up
        strings_ = names("STRING_IDS");
    }
    const bool is_new = scanned_.insert(table).second;
    struct Stretch {
        Connection connection;
        DatabaseRows rows;
    };
    const auto load = [&](Stretch& stretch, std::size_t index) {
        if (!stretch.connection) {
            stretch.connection = connect();
        }
        stretch.rows.load(stretch.connection.get(), sql + ids.condition(index), ids.range(index));
    };
    const auto report = [&](const char* cause, std::int64_t count) {
        if (count > 0) {
            context_.error(file_, cause, count);
        }
    };
    Int expected_id; // damage can lead the search for a stretch's first row astray
    const auto deliver = [&](const Stretch& stretch, std::size_t) {
        const DatabaseRows::Outcome& outcome = stretch.rows.outcome();
        if (is_new) {
            if (outcome.has_failed || (expected_id && expected_id != outcome.first_id)) {
                report_damage();
            }
            report("part of the database was zero-filled or overwritten, and rows were lost",
                   outcome.overwritten);
        }
        expected_id = outcome.next_id;
        report("a row lacks a value that it needs", outcome.incomplete);
        report("a name is missing from the table STRING_IDS", outcome.unnamed);
        stretch.rows.deliver(file_.path.data(), visit);
    };
    context_.parallel(ids.stretches,
                      Stretch{ids.stretches == 1 ? connection_ : nullptr,
                              DatabaseRows(context_, request, strings_ ? &*strings_ : nullptr)},
                      load, deliver);
}

Database::Names Database::names(const char* table) {
    Names result;
    read(table, Csv{csv::integer("id"), csv::text("value|name").nullable()}, [&](const auto& rows) {
        for (const auto [id, name] : rows) {
            result.emplace(id, name);
        }
    });
    return result;
}

} // namespace cann
