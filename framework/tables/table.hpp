// Tables in memory: plain columns, with the SDK's sentinels for unknown values.
#pragma once

#include "tables/string_pool.hpp"

#include <msprof/table.hpp>

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace host {

using msprof::Float;
using msprof::Int;
using msprof::Storage;
inline constexpr std::int64_t null_int = MSPROF_NULL_INT;

enum class Type : std::uint8_t { integer = MSPROF_INT, real = MSPROF_FLOAT, text = MSPROF_TEXT };

// "int", "float" or "text", and back.
const char* name_of(Type type);
std::optional<Type> type_named(std::string_view name);

// Calls visit(Stored{}) with the C++ type in which `type` is stored.
template <class Visit> decltype(auto) with_stored_type(Type type, Visit&& visit) {
    if (type == Type::integer) {
        return visit(std::int64_t{});
    }
    return type == Type::real ? visit(double{}) : visit(Text{});
}

template <class Stored> bool is_null(Stored value) {
    if constexpr (std::is_same_v<Stored, double>) {
        return !std::isfinite(value);
    } else {
        return value == Storage<Stored>::null;
    }
}

// Borrowed rows. A column whose `values` is null is unknown in every row.
struct View {
    std::vector<msprof_column> columns;
    std::size_t size = 0;

    msprof_batch batch(const char* table = "", const char* provider = "") const {
        return {sizeof(msprof_batch), table, provider, columns.data(), columns.size(), size};
    }

    View part(std::size_t first, std::size_t count) const;

    // An absent column reads as unknown.
    msprof::Column<std::int64_t> ints(std::string_view name) const;
    msprof::Column<double> floats(std::string_view name) const;
    msprof::Column<Text> texts(std::string_view name) const;
};

struct Column {
    std::string name;
    std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<Text>> values;

    Type type() const { return static_cast<Type>(values.index() + 1); }
    template <class Stored> std::vector<Stored>& as() {
        return std::get<std::vector<Stored>>(values);
    }
    bool is_all_null() const;
};

// One cell of a row that the host makes itself.
struct Cell {
    Cell(const char* column, std::int64_t number) : name(column), value(number) {}
    Cell(const char* column, Int number) : name(column), value(number.value_or(null_int)) {}
    Cell(const char* column, Float number)
        : name(column), value(number.value_or(Storage<double>::null)) {}
    Cell(const char* column, Text text) : name(column), value(text) {}

    const char* name;
    std::variant<std::int64_t, double, Text> value;
};

class Table {
public:
    std::size_t size() const { return size_; }
    const std::vector<Column>& columns() const { return columns_; }
    std::vector<Column>& columns() { return columns_; }
    View view() const;

    // Adds the column, all unknown, if it is absent. Throws if it has another type.
    Column& column(std::string_view name, Type type);
    template <class Stored> std::span<Stored> values(std::string_view name) {
        return column(name, static_cast<Type>(Storage<Stored>::type)).template as<Stored>();
    }

    // Columns are matched by name; those on one side only are unknown on the other.
    void append(const View& rows);
    void append(Table&& rows);
    void add(std::initializer_list<Cell> row);
    void resize(std::size_t size);
    void reserve(std::size_t size);
    void keep_rows(const std::vector<std::uint32_t>& rows);

    // Stable. `order` is as in msprof_table; unknown values come last, text by code point.
    void sort(std::string_view order, const StringPool& strings);

private:
    std::vector<Column> columns_;
    std::size_t size_ = 0;
};

using Tables = std::map<std::string, Table, std::less<>>;

} // namespace host
