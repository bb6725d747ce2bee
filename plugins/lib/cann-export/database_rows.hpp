// Some rows of a SQLite table, converted as a request for CSV columns asks.
#pragma once

#include <cann/database.hpp>

#include <limits>

struct sqlite3_context;
struct sqlite3_value;

namespace cann {

// Row ids from `first` up to and including `last`.
struct RowRange {
    std::int64_t first = std::numeric_limits<std::int64_t>::min();
    std::int64_t last = std::numeric_limits<std::int64_t>::max();
};

// SQLite has no checksums, and reads a zero-filled row as row 0 with every value null. So the order
// of the row ids is what shows such damage.
class DatabaseRows {
public:
    // `strings` is needed only by text columns.
    DatabaseRows(const Context& context, std::span<const msprof_csv_column> request,
                 const Database::Names* strings);

    // What a load came across. Without row ids, nothing is known of the order.
    struct Outcome {
        bool has_failed = false;      // the rows before the failure are here
        std::int64_t incomplete = 0;  // rows left out for want of a value
        std::int64_t overwritten = 0; // rows or texts left out as zero-filled
        std::int64_t unnamed = 0;     // keys that STRING_IDS lacks
        Int first_id;                 // of the first row met
        Int next_id;                  // of the row that ended the range
    };

    // Runs a query that passes each row's id and values to keep(), which costs half as much as
    // fetching them. The query begins the range, and the first row beyond it ends the query.
    void load(sqlite3* connection, const std::string& sql, std::optional<RowRange> range);

    const Outcome& outcome() const { return outcome_; }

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
    bool take(sqlite3_value** values);
    void add(sqlite3_value** values);
    void grow();
    bool convert(Values& column, sqlite3_value* value, int type);

    Context context_;
    const Database::Names* strings_;
    std::vector<Values> columns_;
    std::vector<std::int64_t> lines_; // all unknown
    std::size_t size_ = 0;
    std::optional<RowRange> range_;
    std::int64_t previous_id_ = 0;
    bool follows_damage_ = false;
    Outcome outcome_;
};

} // namespace cann
