#include "database_rows.hpp"

#include <cann/export.hpp>

#include <msprof/text.hpp>

#include <sqlite3.h>

#include <charconv>

namespace cann {
namespace {

std::string_view text_of(sqlite3_value* value) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return {text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

bool is_null(sqlite3_value* value) { return sqlite3_value_type(value) == SQLITE_NULL; }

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

} // namespace

DatabaseRows::DatabaseRows(const Context& context, std::span<const msprof_csv_column> request,
                           const Database::Names* strings)
    : context_(context), strings_(strings) {
    for (const msprof_csv_column& wanted : request) {
        columns_.push_back({wanted, wanted.type == MSPROF_CSV_INT});
    }
}

void DatabaseRows::load(sqlite3* connection, const std::string& sql,
                        std::optional<RowRange> range) {
    size_ = 0;
    range_ = range;
    follows_damage_ = false;
    outcome_ = {};
    const bool has_run =
        connection != nullptr &&
        sqlite3_create_function(connection, "keep", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, this, keep,
                                nullptr, nullptr) == SQLITE_OK &&
        sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK;
    outcome_.has_failed = !has_run && !outcome_.next_id;
}

void DatabaseRows::deliver(const char* path,
                           const std::function<void(const msprof_csv_rows&)>& visit) const {
    std::vector<const void*> values;
    values.reserve(columns_.size());
    for (const Values& column : columns_) {
        values.push_back(!column.texts.empty()   ? static_cast<const void*>(column.texts.data())
                         : !column.reals.empty() ? static_cast<const void*>(column.reals.data())
                                                 : column.ints.data());
    }
    if (size_ > 0) {
        visit({path, values.data(), lines_.data(), size_});
    }
}

[[gnu::always_inline]] inline void DatabaseRows::add(sqlite3_value** values) {
    const std::size_t row = size_;
    if (row == lines_.size()) [[unlikely]] {
        grow();
    }
    bool is_whole = true;
    for (Values& column : columns_) {
        sqlite3_value* const value = *values++;
        const int type = sqlite3_value_type(value);
        bool is_known = false;
        if (type == SQLITE_INTEGER && column.is_plain) {
            is_known = (column.ints[row] = sqlite3_value_int64(value)) != MSPROF_NULL_INT;
        } else if (type == SQLITE_INTEGER && column.wanted.type == MSPROF_CSV_TEXT) {
            const std::int64_t key = sqlite3_value_int64(value);
            const Text* const text = strings_->find(key);
            if (text == nullptr && is_id(key)) [[unlikely]] {
                ++outcome_.unnamed;
            }
            is_known = (column.texts[row] = text == nullptr ? Text::null : *text) != Text::null;
        } else {
            is_known = convert(column, value, type);
        }
        if (!is_known) [[unlikely]] {
            is_whole &= (column.wanted.flags & (MSPROF_CSV_NULLABLE | MSPROF_CSV_OPTIONAL)) != 0;
        }
    }
    size_ = row + (is_whole ? 1 : 0);
    outcome_.incomplete += is_whole ? 0 : 1;
}

// False for a row beyond the range.
[[gnu::always_inline]] inline bool DatabaseRows::take(sqlite3_value** values) {
    if (range_) {
        const std::int64_t id = sqlite3_value_int64(values[0]);
        bool is_in_order = id > std::exchange(previous_id_, id);
        if (!outcome_.first_id) [[unlikely]] {
            outcome_.first_id = id;
            is_in_order =
                id >= range_->first &&
                (id != 0 || !std::all_of(values + 1, values + 1 + columns_.size(), is_null));
        }
        if (id > range_->last) [[unlikely]] {
            outcome_.next_id = id;
            return false;
        }
        // A page fills from its end, so the zeros begin within the row that follows them.
        if (!is_in_order || follows_damage_) [[unlikely]] {
            follows_damage_ = !is_in_order;
            ++outcome_.overwritten;
            return true;
        }
    }
    add(values + 1);
    return true;
}

// Gives null, so that the query selects nothing.
void DatabaseRows::keep(sqlite3_context* call, int /*count*/, sqlite3_value** values) noexcept {
    auto& self = *static_cast<DatabaseRows*>(sqlite3_user_data(call));
    bool goes_on = false;
    if (self.context_.guard([&] { goes_on = self.take(values); }) != MSPROF_OK || !goes_on) {
        sqlite3_result_error_code(call, SQLITE_ABORT);
    }
}

void DatabaseRows::grow() {
    const std::size_t capacity = std::max<std::size_t>(64, 2 * size_);
    lines_.resize(capacity, MSPROF_NULL_INT);
    for (Values& column : columns_) {
        if (column.wanted.type == MSPROF_CSV_TEXT) {
            column.texts.resize(capacity);
        } else if (column.wanted.type == MSPROF_CSV_FLOAT) {
            column.reals.resize(capacity);
        } else {
            column.ints.resize(capacity);
        }
    }
}

// False if the value is unknown.
bool DatabaseRows::convert(Values& column, sqlite3_value* value, int type) {
    if (column.wanted.type == MSPROF_CSV_TEXT) {
        std::string_view text = text_of(value);
        // A long text has pages of its own, with no row id on them.
        if (text.find(std::string_view("\0\0\0\0\0\0\0\0", 8)) != std::string_view::npos) {
            ++outcome_.overwritten;
            text = {};
        }
        column.texts[size_] = text.empty() || text == "N/A" ? Text::null : context_.intern(text);
        return column.texts[size_] != Text::null;
    }
    if (column.wanted.type == MSPROF_CSV_FLOAT) {
        const bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        column.reals[size_] = is_number ? sqlite3_value_double(value) : Storage<double>::null;
        return is_number;
    }
    column.ints[size_] = decimal_of(value, type, column.wanted.scale).value_or(MSPROF_NULL_INT);
    return column.ints[size_] != MSPROF_NULL_INT;
}

} // namespace cann
