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

class CsvCells {
public:
    CsvCells(std::span<const msprof_csv_column> columns, const CsvLayout& layout,
             StringPool& strings, Trouble& trouble);

    void begin(const char* path, std::size_t most_rows);

    // Converts a row whose cell i lies between bounds[i] + 1 and bounds[i + 1] of `text`. Returns
    // what is wrong with it, in which case it is left out, or "".
    std::string add(const char* text, const std::uint32_t* bounds, std::int64_t line);

    const msprof_csv_rows* finish();
    const NumberStyle& style() const { return style_; }

private:
    struct Target {
        msprof_csv_column request;
        std::size_t source;
        std::vector<msprof_string> storage; // the widest type, used for whichever this column has
        std::vector<Text> ids = {};

        template <class T> T* values() { return reinterpret_cast<T*>(storage.data()); }
    };

    const char* convert(Target& target, std::string_view cell, std::int64_t line);
    const char* convert_number(Target& target, std::string_view cell);
    const char* convert_real(Target& target, std::string_view cell);
    const char* check_timestamp(const msprof::Decimal& number, int scale);
    static void store_null(Target& target, std::size_t row);

    std::vector<Target> targets_;
    bool may_have_decimal_commas_;
    StringPool& strings_;
    Trouble& trouble_;
    NumberStyle style_;
    std::deque<std::string> decoded_;
    std::vector<const void*> columns_;
    std::vector<std::int64_t> numbers_;
    msprof_csv_rows batch_{};
};

} // namespace host
