// Finding a CSV file's header, and taking rows apart the careful way.
#pragma once

#include <msprof/readers.h>
#include <msprof/text.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace host {

struct CsvLayout {
    static constexpr std::size_t absent = ~std::size_t{0};

    char delimiter = ',';
    std::vector<std::string> names;   // all cells of the header
    std::vector<std::size_t> sources; // for each column asked for, its cell in a row
};

// Judges lines one by one until one is the header.
class HeaderSearch {
public:
    explicit HeaderSearch(std::span<const msprof_csv_column> columns) : columns_(columns) {}

    std::optional<CsvLayout> try_line(std::string_view line);

    // Why no line so far was the header.
    const std::string& complaint() const { return complaint_; }

private:
    std::span<const msprof_csv_column> columns_;
    std::size_t most_found_ = 0;
    std::string complaint_;
};

// The first name of a column asked for.
std::string_view label_of(const msprof_csv_column& column);

// Splits the row at the start of `text` and returns its length, less the line break. A quote opens
// a cell only at its start and closes it only at its end, so stray ones stay text. Empty if one
// never closes.
std::optional<std::size_t> split_row(std::string_view text, char delimiter, char line_break,
                                     std::vector<std::string_view>& cells);

// A cell without its blanks and enclosing quotes. Doubled quotes remain.
inline std::string_view bare(std::string_view cell, bool& was_quoted) {
    cell = msprof::trim(cell);
    was_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    return was_quoted ? msprof::trim(cell.substr(1, cell.size() - 2)) : cell;
}

// A cell's text.
std::string decode(std::string_view cell);

} // namespace host
