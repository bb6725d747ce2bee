#include <cann/database.hpp>

#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <sqlite3.h>

#include <charconv>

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

std::string_view text_of(sqlite3_value* value) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return {text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

// The exact value times 10^scale. A real counts as the shortest decimal that gives it.
Int decimal_of(sqlite3_value* value, int type, int scale) {
    if (type == SQLITE_NULL) {
        return std::nullopt;
    }
    if (type != SQLITE_FLOAT) {
        return parse_decimal(trim(text_of(value)), scale);
    }
    std::array<char, 32> digits{};
    char* const end = std::to_chars(digits.begin(), digits.end(), sqlite3_value_double(value)).ptr;
    return parse_decimal({digits.data(), end}, scale);
}

std::string immutable_uri(std::string_view path) {
    std::string uri = "file://";
    for (const char c : path) {
        uri += c == '%' ? "%25" : c == '?' ? "%3F" : c == '#' ? "%23" : std::string(1, c);
    }
    return uri + "?immutable=1";
}

std::string folded(std::string_view name) {
    std::string result = lower_case(name);
    std::erase(result, '_');
    return result;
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
    std::uint64_t first = 0;
    std::uint64_t extent = 0; // last - first
    std::uint64_t stretches = 1;

    RowIds(sqlite3* connection, const std::string& table, std::uint64_t file_size) {
        const Statement ends = prepare(connection, "SELECT (SELECT min(rowid) FROM " + table +
                                                       "), (SELECT max(rowid) FROM " + table + ")");
        if (ends && sqlite3_step(ends.get()) == SQLITE_ROW) {
            first = static_cast<std::uint64_t>(sqlite3_column_int64(ends.get(), 0));
            extent = static_cast<std::uint64_t>(sqlite3_column_int64(ends.get(), 1)) - first;
            stretches = 1 + std::min(extent / 16384, file_size >> 16);
        }
    }

    std::string condition(std::size_t index) const {
        const auto bound = [&](std::uint64_t at) {
            return std::to_string(static_cast<std::int64_t>(first + extent / stretches * at));
        };
        return (index == 0 ? "" : " AND rowid >= " + bound(index)) +
               (index + 1 == stretches ? "" : " AND rowid < " + bound(index + 1));
    }
};

} // namespace

// Some rows of a table, converted as a request asks.
class Database::Stretch {
public:
    Stretch(const Database& database, const Request& request, Connection connection)
        : database_(&database), request_(&request), connection_(std::move(connection)),
          columns_(request.size()) {}

    // The query passes each row to keep(), which costs half as much as fetching its values.
    void load(const std::string& sql) {
        connection_ = connection_ ? connection_ : database_->connect();
        size_ = 0;
        lost_ = 0;
        if (!connection_ ||
            sqlite3_create_function(connection_.get(), "keep", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                    this, keep, nullptr, nullptr) != SQLITE_OK ||
            sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
            database_->report_damage();
        }
        if (lost_ > 0) {
            database_->context_.error(database_->file_, "a row lacks a value that it needs", lost_);
        }
    }

    void deliver(const std::function<void(const msprof_csv_rows&)>& visit) const {
        std::vector<const void*> values;
        values.reserve(columns_.size());
        for (const Values& column : columns_) {
            values.push_back(!column.texts.empty()   ? static_cast<const void*>(column.texts.data())
                             : !column.reals.empty() ? static_cast<const void*>(column.reals.data())
                                                     : column.ints.data());
        }
        if (size_ > 0) {
            visit({database_->file_.path.data(), values.data(), lines_.data(), size_});
        }
    }

private:
    struct Values { // only one is used
        std::vector<std::int64_t> ints;
        std::vector<double> reals;
        std::vector<Text> texts;
    };

    static void keep(sqlite3_context* call, int /*count*/, sqlite3_value** values) noexcept {
        Stretch& self = *static_cast<Stretch*>(sqlite3_user_data(call));
        if (self.database_->context_.guard([&] { self.add(values); }) != MSPROF_OK) {
            sqlite3_result_error_code(call, SQLITE_ABORT);
        }
    }

    void add(sqlite3_value** values) {
        if (size_ == lines_.size()) {
            grow();
        }
        bool is_whole = true;
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            is_whole &= store(column, values[column]);
        }
        size_ += is_whole ? 1 : 0;
        lost_ += is_whole ? 0 : 1;
    }

    void grow() {
        const std::size_t capacity = std::max<std::size_t>(64, 2 * size_);
        lines_.resize(capacity, MSPROF_NULL_INT);
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            const std::uint32_t type = (*request_)[column].type;
            if (type == MSPROF_CSV_TEXT) {
                columns_[column].texts.resize(capacity);
            } else if (type == MSPROF_CSV_FLOAT) {
                columns_[column].reals.resize(capacity);
            } else {
                columns_[column].ints.resize(capacity);
            }
        }
    }

    // False if the value is unknown and may not be.
    bool store(std::size_t column, sqlite3_value* value) {
        const msprof_csv_column& wanted = (*request_)[column];
        const int type = sqlite3_value_type(value);
        bool is_known = false;
        if (wanted.type == MSPROF_CSV_TEXT) {
            is_known = (columns_[column].texts[size_] = text(value, type)) != Text::null;
        } else if (wanted.type == MSPROF_CSV_FLOAT) {
            is_known = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
            columns_[column].reals[size_] =
                is_known ? sqlite3_value_double(value) : Storage<double>::null;
        } else {
            const std::int64_t number =
                type == SQLITE_INTEGER && wanted.scale == 0
                    ? sqlite3_value_int64(value)
                    : decimal_of(value, type, wanted.scale).value_or(MSPROF_NULL_INT);
            columns_[column].ints[size_] = number;
            is_known = number != MSPROF_NULL_INT;
        }
        return is_known || (wanted.flags & (MSPROF_CSV_NULLABLE | MSPROF_CSV_OPTIONAL)) != 0;
    }

    Text text(sqlite3_value* value, int type) const {
        if (type == SQLITE_INTEGER) {
            return name_of(*database_->strings_, sqlite3_value_int64(value));
        }
        const std::string_view text = text_of(value);
        return text.empty() || text == "N/A" ? Text::null : database_->context_.intern(text);
    }

    const Database* database_;
    const Request* request_;
    Connection connection_;
    std::vector<Values> columns_;
    std::vector<std::int64_t> lines_; // all unknown
    std::size_t size_ = 0;
    std::int64_t lost_ = 0;
};

Database::Database(const Context& context, const File& file) : context_(context), file_(file) {
    constexpr std::size_t header_size = 100;
    const std::string header = context.peek(file, header_size);
    if (header.size() < header_size || !header.starts_with("SQLite format 3")) {
        context.error(file, "the file is not a SQLite database");
        return;
    }
    if (file.path.ends_with(".gz")) {
        inflated_ = read_bytes(context, file);
        if (!inflated_) {
            return;
        }
        inflated_->replace(18, 2, "\1\1"); // in memory there can be no write-ahead log
    }
    connection_ = connect();
    const Statement schema = prepare(connection_.get(), "SELECT count(*) FROM sqlite_master");
    if (!schema || sqlite3_step(schema.get()) != SQLITE_ROW ||
        promised_size(header) > (inflated_ ? inflated_->size() : file.size)) {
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

std::vector<std::string> Database::columns_of(const char* table) const {
    std::vector<std::string> names;
    const Statement statement = prepare(connection_.get(), std::string("SELECT * FROM ") + table);
    for (int column = 0; statement && column < sqlite3_column_count(statement.get()); ++column) {
        names.emplace_back(sqlite3_column_name(statement.get(), column));
    }
    return names;
}

// A query that selects nothing, since keep() gives null. Empty if the table, or a column that it
// must have, is absent.
std::string Database::select(const char* table, const Request& request) const {
    const std::vector<std::string> present = columns_of(table);
    if (present.empty()) {
        return {};
    }
    std::string list;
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
        list += (list.empty() ? "" : ", ") + (found == present.end() ? "NULL" : '"' + *found + '"');
    }
    return std::string("SELECT 1 FROM ") + table + " NOT INDEXED WHERE keep(" + list + ")";
}

void Database::scan(const char* table, const Request& request,
                    const std::function<void(const msprof_csv_rows&)>& visit) {
    const std::string sql = select(table, request);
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
    const RowIds ids(connection_.get(), table, inflated_ ? inflated_->size() : file_.size);
    context_.parallel(
        ids.stretches, Stretch(*this, request, ids.stretches == 1 ? connection_ : nullptr),
        [&](Stretch& stretch, std::size_t index) { stretch.load(sql + ids.condition(index)); },
        [&](const Stretch& stretch, std::size_t) { stretch.deliver(visit); });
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
