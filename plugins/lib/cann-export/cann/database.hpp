// A SQLite export, read with the same column requests and row views as a CSV file.
#pragma once

#include <cann/by_id.hpp>
#include <cann/file_names.hpp>

#include <msprof/csv.hpp>

#include <functional>
#include <memory>
#include <set>

struct sqlite3;

namespace cann {

// Never writes to the file or beside it, and takes no lock. Damage is reported, and costs the
// stretch of rows that it lies in. A file that cannot be opened has no tables.
class Database {
public:
    Database(const Context& context, const File& file);

    bool has(const char* table) const { return !columns_of(table).empty(); }

    // From a table's first row id to its last, and never more than the file could hold.
    std::size_t estimate_rows(const char* table) const;

    // Calls visit(rows) in the table's order, or never if there is no such table. An integer in a
    // text column is a key into STRING_IDS. Columns of csv::string are not supported.
    template <class Format, class Visit>
    void read(const char* table, const Format& format, Visit visit) {
        scan(table, format.columns,
             [&](const msprof_csv_rows& rows) { visit(format.view(&rows)); });
    }

    // A table of ids and names, such as ENUM_API_TYPE.
    using Names = ById<Text>;
    Names names(const char* table);

    const Context& context() const { return context_; }
    const File& file() const { return file_; }

private:
    using Connection = std::shared_ptr<sqlite3>;
    using Request = std::vector<msprof_csv_column>;

    Connection connect() const;
    std::vector<std::string> columns_of(const char* table) const;
    std::string select(const char* table, const Request& request, bool has_ids) const;
    void scan(const char* table, const Request& request,
              const std::function<void(const msprof_csv_rows&)>& visit);
    std::uint64_t size() const { return inflated_ ? inflated_->size() : file_.size; }
    void report_damage() const;

    Context context_;
    File file_;
    std::optional<std::string> inflated_;
    Connection connection_;
    std::optional<Names> strings_;
    std::set<std::string> scanned_; // tables whose damage has been counted
};

inline Text name_of(const Database::Names& names, Int id) {
    const Text* found = id ? names.find(*id) : nullptr;
    return found == nullptr ? Text::null : *found;
}

} // namespace cann
