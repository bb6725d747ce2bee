// Turning the cells of one block of CSV into typed columns.
#pragma once

#include "input/blocks.hpp"
#include "input/csv_layout.hpp"

#include <msprof/decimal.hpp>

#include <deque>

namespace host {

// Signs, gathered over a whole file, that a spreadsheet has changed its numbers.
struct NumberStyle {
    bool decimal_point = false;
    bool decimal_comma = false;
    std::int64_t long_timestamps = 0;    // with more digits than the 15 a spreadsheet keeps
    std::int64_t rounded_timestamps = 0; // of those, the ones with only zeros there

    void add(const NumberStyle& other);
    void judge(const char* path, Trouble& trouble) const;
};

// The rows of one block. Cell i of a row lies between its bounds[i] + 1 and bounds[i + 1].
struct RowBounds {
    const char* text = nullptr;
    const std::uint32_t* bounds = nullptr;
    std::span<const std::uint32_t> rows; // where each one's bounds begin
    std::span<const std::int64_t> lines;

    std::string_view cell(std::size_t row, std::size_t column) const {
        const std::uint32_t* const at = bounds + rows[row] + column;
        const std::uint32_t first = at[0] + 1;
        return {text + first, at[1] - first};
    }
};

// Goes column by column, so that each loop sees one type and one shape of cell.
class CsvCells {
public:
    CsvCells(std::span<const msprof_csv_column> columns, const CsvLayout& layout,
             StringPool& strings, Trouble& trouble);

    // Reports and leaves out the rows with a faulty cell. Null if no others remain.
    const msprof_csv_rows* convert(const char* path, const RowBounds& rows);

    const NumberStyle& style() const { return style_; }

private:
    // Has the vectors that its type needs.
    struct Target {
        msprof_csv_column request;
        std::size_t source;
        std::vector<std::int64_t> ints = {};
        std::vector<double> reals = {};
        std::vector<msprof_string> strings = {};
        std::vector<Text> ids = {};
    };

    // What a cell's conversion returns: what is wrong with it, or null.
    using Fault = const char*;

    void convert_texts(Target& target, const RowBounds& rows);
    void convert_numbers(Target& target, const RowBounds& rows);
    void convert_reals(Target& target, const RowBounds& rows);
    template <class Value, class Parse>
    void convert_cell(const Target& target, const RowBounds& rows, std::size_t row, Value& value,
                      Parse parse);
    Fault parse_number(const msprof_csv_column& column, std::string_view cell, std::int64_t& value);
    Fault parse_real(std::string_view cell, double& value);
    Fault check_timestamp(const msprof::Decimal& number, int scale);
    void drop(const Target& target, const RowBounds& rows, std::size_t row, Fault fault);
    bool is_header(const RowBounds& rows, std::size_t row) const;
    const void* finish(Target& target);

    std::vector<Target> targets_;
    const CsvLayout& layout_;
    bool may_have_decimal_commas_;
    StringPool& strings_;
    Trouble& trouble_;
    NumberStyle style_;
    std::deque<std::string> decoded_;
    std::vector<bool> is_dropped_;
    bool has_dropped_ = false;
    std::vector<const void*> columns_;
    std::vector<std::int64_t> lines_;
    msprof_csv_rows batch_{};
};

} // namespace host
