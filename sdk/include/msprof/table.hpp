// Declaring a table, and reading the rows that the host lends.
#pragma once

#include <msprof/abi.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace msprof {

// An interned string; see msprof_text.
enum class Text : msprof_text { null = MSPROF_NULL_TEXT }; // NOLINT(performance-enum-size)

constexpr std::size_t index_of(Text text) { return static_cast<std::size_t>(text); }

using Int = std::optional<std::int64_t>;
using Float = std::optional<double>;

// Unknown if either is, or if the product is not a size that a report can hold: 0 to 2^53 - 1.
constexpr Int size_product(Int left, Int right) {
    std::int64_t product = 0;
    const bool fits = left >= 0 && right >= 0 && !__builtin_mul_overflow(*left, *right, &product);
    return fits && product < std::int64_t{1} << 53 ? Int(product) : std::nullopt;
}

// The values of a span's `kind`.
namespace kind {
inline constexpr Text compute{MSPROF_KIND_COMPUTE};
inline constexpr Text communication{MSPROF_KIND_COMMUNICATION};
inline constexpr Text copy{MSPROF_KIND_COPY};
inline constexpr Text host{MSPROF_KIND_HOST};
inline constexpr Text other{MSPROF_KIND_OTHER};

// Work that keeps the device busy, as against host work and scheduling.
constexpr bool is_device_work(Text value) { return value >= compute && value <= copy; }
} // namespace kind

// How each type of column is stored, and what unknown looks like in it.
template <class Stored> struct Storage;

template <> struct Storage<std::int64_t> {
    static constexpr std::uint32_t type = MSPROF_INT;
    static constexpr std::int64_t null = MSPROF_NULL_INT;
    static constexpr Int load(std::int64_t value) { return value == null ? Int() : value; }
};

template <> struct Storage<double> {
    static constexpr std::uint32_t type = MSPROF_FLOAT;
    static constexpr double null = std::numeric_limits<double>::quiet_NaN();
    static Float load(double value) { return std::isfinite(value) ? value : Float(); }
};

template <> struct Storage<Text> {
    static constexpr std::uint32_t type = MSPROF_TEXT;
    static constexpr Text null = Text::null;
    static constexpr Text load(Text value) { return value; }
};

namespace column {
template <class Stored> struct Of {
    const char* name;
};
using Int = Of<std::int64_t>;
using Float = Of<double>;
using Text = Of<msprof::Text>;
} // namespace column

// See msprof_table. A standard table needs only its name.
struct TableInfo {
    const char* name;
    const char* about = "";
    const char* order = "";
    bool detail = false;
    bool ranked = false;
};

// A table's declaration. Keep it in a constant with static storage:
//   constexpr Table fans{{.name = "fans", .about = "a fan"}, column::Text{"name"},
//   column::Int{"rpm"}};
template <class... Stored> class Table {
public:
    constexpr explicit Table(TableInfo info, column::Of<Stored>... columns)
        : info_(info), columns_{msprof_column{columns.name, Storage<Stored>::type, nullptr}...} {}

    constexpr const char* name() const { return info_.name; }
    constexpr const auto& columns() const { return columns_; }

    // The same table with further columns, after these.
    template <class... More> constexpr auto with(column::Of<More>... more) const {
        const msprof_column* own = columns_.data();
        return Table<Stored..., More...>{info_, column::Of<Stored>{(own++)->name}..., more...};
    }

    constexpr operator msprof_table() const {
        const std::uint32_t flags =
            (info_.detail ? MSPROF_TABLE_DETAIL : 0) | (info_.ranked ? MSPROF_TABLE_RANKED : 0);
        return {info_.name, info_.about, info_.order, flags, columns_.data(), columns_.size()};
    }

private:
    TableInfo info_;
    std::array<msprof_column, sizeof...(Stored)> columns_;
};

// One column of a batch. An absent column reads as unknown in every row.
template <class Stored> class Column {
public:
    Column() = default;
    explicit Column(std::span<const Stored> values) : values_(values) {}

    // Int, Float or Text.
    auto operator[](std::size_t row) const {
        return Storage<Stored>::load(values_.empty() ? Storage<Stored>::null : values_[row]);
    }

    bool present() const { return !values_.empty(); }

    // The bare array, for hot loops over columns that are never unknown. Empty if absent.
    std::span<const Stored> values() const { return values_; }

private:
    std::span<const Stored> values_;
};

// A view of rows that the host owns.
class Batch {
public:
    explicit Batch(const msprof_batch& batch) : batch_(&batch) {}

    std::string_view table() const { return batch_->table; }
    std::string_view provider() const { return batch_->provider; }
    std::size_t size() const { return batch_->row_count; }
    bool empty() const { return size() == 0; }

    // Each looks the name up, so call them outside the loop over rows.
    Column<std::int64_t> ints(std::string_view name) const { return find<std::int64_t>(name); }
    Column<double> floats(std::string_view name) const { return find<double>(name); }
    Column<Text> texts(std::string_view name) const { return find<Text>(name); }

private:
    template <class Stored> Column<Stored> find(std::string_view name) const {
        for (const msprof_column& column : std::span(batch_->columns, batch_->column_count)) {
            if (column.name != name || column.values == nullptr) {
                continue;
            }
            if (column.type != Storage<Stored>::type) {
                throw std::logic_error("column '" + std::string(name) + "' has another type");
            }
            return Column<Stored>({static_cast<const Stored*>(column.values), size()});
        }
        return {};
    }

    const msprof_batch* batch_;
};

} // namespace msprof
