// Some rows of a SQLite table, converted as a request for CSV columns asks.
#pragma once

#include <cann/database.hpp>

struct sqlite3_context;
struct sqlite3_value;

namespace cann {

class DatabaseRows {
public:
    // `strings` is needed only by text columns.
    DatabaseRows(const Context& context, std::span<const msprof_csv_column> request,
                 const Database::Names* strings);

    // Runs a query that passes each row to keep(), which costs half as much as fetching its values.
    // False if it failed, in which case the rows before the failure are here.
    bool load(sqlite3* connection, const std::string& sql);

    // The rows that were left out for want of a value.
    std::int64_t lost() const { return lost_; }

    void deliver(const char* path, const std::function<void(const msprof_csv_rows&)>& visit) const;

private:
    struct Values {
        msprof_csv_column wanted;
        bool is_plain; // an integer is stored as it is
        std::vector<std::int64_t> ints = {};
        std::vector<double> reals = {};
        std::vector<Text> texts = {};
    };

    static void keep(sqlite3_context* call, int count, sqlite3_value** values) noexcept;
    void add(sqlite3_value** values);
    void grow();
    bool convert(Values& column, sqlite3_value* value, int type) const;

    Context context_;
    const Database::Names* strings_;
    std::vector<Values> columns_;
    std::vector<std::int64_t> lines_; // all unknown
    std::size_t size_ = 0;
    std::int64_t lost_ = 0;
};

} // namespace cann
