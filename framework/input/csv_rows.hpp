// Finding the rows in a block of CSV.
//
// A line is a row, unless it has an odd number of quotes. Then it runs on to the next such line if
// the two, with all between them, make one sound row. This needs no more context than the start of
// a row, so a stray quote costs its own line, and the result is the same wherever blocks end.
#pragma once

#include "input/csv_cells.hpp"
#include "input/scan.hpp"

namespace host {

// The whole rows at the start of a text.
struct RowCut {
    struct LongRow { // of several lines
        std::size_t start;
        std::size_t end;
    };

    std::size_t size = 0;
    std::int64_t lines = 0;
    std::vector<LongRow> long_rows;
};

// `is_last` says that no more text will follow.
RowCut cut_rows(std::string_view text, const CsvLayout& layout, bool is_last);

// Regular lines go straight from the vectorised index to their cells.
class RowReader {
public:
    RowReader(std::span<const msprof_csv_column> columns, const CsvLayout& layout,
              StringPool& strings, Trouble& trouble);

    const msprof_csv_rows* read(std::string_view text, const RowCut& cut, Place first_line);

    const NumberStyle& style() const { return cells_.style(); }

private:
    void add(std::uint32_t bounds, std::string_view row, const Place& place);
    void add_irregular(std::string_view row, const Place& place);
    const char* fault_of(std::string_view row);
    bool ends_text(std::string_view row) const { return row.end() == text_.end(); }

    const CsvLayout& layout_;
    Trouble& trouble_;
    CsvCells cells_;
    std::string_view text_;
    CsvIndex index_;
    std::vector<std::uint32_t> rows_;
    std::vector<std::int64_t> lines_;
    std::vector<std::string_view> split_;
};

} // namespace host
