// CSV as a format for Context::read, with the columns found by header and converted by the host.
//
//   const Csv format{csv::text("Name|Op Name"), csv::micros("Duration(us)"),
//                    csv::integer("Step").optional()};
//   capture.read(file, format, [&](const auto& rows) {
//       for (const auto [name, duration_ns, step] : rows) { ... }   // Text, int64_t, Int
//   });
#pragma once

#include <msprof/context.hpp>
#include <msprof/decimal.hpp>

#include <tuple>
#include <utility>

namespace msprof {
namespace csv {

// A column to ask for; see msprof_csv_column. It borrows its names.
template <class Stored, bool Nullable = false> struct Field {
    msprof_csv_column column;

    // Cells may be empty or N/A.
    constexpr Field<Stored, true> nullable() const { return {with(MSPROF_CSV_NULLABLE)}; }
    // The whole column may be absent, too.
    constexpr Field<Stored, true> optional() const { return {with(MSPROF_CSV_OPTIONAL)}; }
    // A point in time, which is refused if a spreadsheet has rounded it.
    constexpr Field timestamp() const { return {with(MSPROF_CSV_TIMESTAMP)}; }
    // Written without quotes though it may hold commas.
    constexpr Field unquoted() const { return {with(MSPROF_CSV_UNQUOTED)}; }

    // A row that lacks cells is kept, with an error, if it outruns the columns asked for.
    constexpr Field ragged() const { return {with(MSPROF_CSV_RAGGED)}; }

    constexpr operator msprof_csv_column() const { return column; }

    static auto load(const void* values, std::size_t row) {
        const Stored value = static_cast<const Stored*>(values)[row];
        if constexpr (std::is_same_v<Stored, msprof_string>) {
            return detail::view(value);
        } else if constexpr (Nullable) {
            return Storage<Stored>::load(value);
        } else {
            return value;
        }
    }

    constexpr msprof_csv_column with(std::uint32_t flag) const {
        return {column.names, column.type, column.flags | flag, column.scale};
    }
};

constexpr Field<Text> text(const char* names) { return {{names, MSPROF_CSV_TEXT, 0, 0}}; }
// A view that lasts as long as the batch, for cells not worth interning.
constexpr Field<msprof_string> string(const char* names) {
    return {{names, MSPROF_CSV_STRING, 0, 0}};
}
constexpr Field<std::int64_t> integer(const char* names) { return {{names, MSPROF_CSV_INT, 0, 0}}; }
constexpr Field<double> real(const char* names) { return {{names, MSPROF_CSV_FLOAT, 0, 0}}; }
// The cell times 10^scale.
constexpr Field<std::int64_t> decimal(const char* names, int scale) {
    return {{names, MSPROF_CSV_DECIMAL, 0, scale}};
}
// Microseconds or milliseconds in the file, nanoseconds in the result.
constexpr Field<std::int64_t> micros(const char* names) { return decimal(names, microseconds); }
constexpr Field<std::int64_t> millis(const char* names) { return decimal(names, milliseconds); }

} // namespace csv

// Rows whose columns are picked by their position in the request.
class CsvBatch {
public:
    explicit CsvBatch(const msprof_csv_rows& batch) : batch_(batch) {}

    std::size_t size() const { return batch_.count; }
    Place place(std::size_t row) const {
        return {batch_.path, batch_.numbers[row], MSPROF_AT_LINE};
    }

    Column<std::int64_t> ints(std::size_t column) const { return typed<std::int64_t>(column); }
    Column<double> floats(std::size_t column) const { return typed<double>(column); }
    Column<Text> texts(std::size_t column) const { return typed<Text>(column); }
    std::string_view string(std::size_t column, std::size_t row) const {
        return csv::Field<msprof_string>::load(values(column), row);
    }

protected:
    const void* values(std::size_t column) const { return batch_.columns[column]; }

private:
    template <class Stored> Column<Stored> typed(std::size_t column) const {
        return Column<Stored>({static_cast<const Stored*>(values(column)), size()});
    }

    msprof_csv_rows batch_;
};

// Rows as tuples.
template <class... Fields> class CsvRows : public CsvBatch {
public:
    using CsvBatch::CsvBatch;

    auto operator[](std::size_t row) const {
        return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            return std::tuple{Fields::load(values(Index), row)...};
        }(std::index_sequence_for<Fields...>());
    }

    struct Iterator {
        const CsvRows* rows;
        std::size_t row;

        auto operator*() const { return (*rows)[row]; }
        void operator++() { ++row; }
        bool operator==(const Iterator&) const = default;
    };
    Iterator begin() const { return {this, 0}; }
    Iterator end() const { return {this, size()}; }
};

// A request put together at run time, for files whose columns vary.
struct CsvColumns {
    std::vector<msprof_csv_column> columns;

    // Every name in the header that has these columns. Empty, with the cause reported, if none has.
    std::vector<std::string> header(const Context& context, const Source& source) const {
        std::vector<std::string> names;
        auto keep = [&](msprof_string name) {
            context.guard([&] { names.emplace_back(name.data, name.size); });
        };
        Context::check(reader(context).header(context.handle(), source, columns.data(),
                                              columns.size(),
                                              detail::call_with_text<decltype(keep)>, &keep));
        return names;
    }

    msprof_status read(const Context& context, msprof_source source, msprof_sink sink) const {
        return reader(context).read(context.handle(), source, columns.data(), columns.size(), sink);
    }
    static CsvBatch view(const void* batch) {
        return CsvBatch(*static_cast<const msprof_csv_rows*>(batch));
    }
    static const msprof_csv_reader& reader(const Context& context) {
        return context.extension<msprof_csv_reader>(MSPROF_CSV_READER);
    }
};

template <class... Fields> struct Csv : CsvColumns {
    using Rows = CsvRows<Fields...>;

    explicit Csv(Fields... fields) : CsvColumns{{fields.column...}} {}

    static Rows view(const void* batch) {
        return Rows(*static_cast<const msprof_csv_rows*>(batch));
    }
};

// A CSV format that gives only a sample of a large file's rows; see msprof_preview.
template <class Format> struct Sampled : Format {
    explicit Sampled(const Format& format) : Format(format) {}

    msprof_status read(const Context& context, msprof_source source, msprof_sink sink) const {
        return context.extension<msprof_preview>(MSPROF_PREVIEW)
            .sample_csv(context.handle(), source, this->columns.data(), this->columns.size(), sink);
    }
};

} // namespace msprof
