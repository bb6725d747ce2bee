// Finding a CSV file's header, and taking rows apart the careful way.
#pragma once

#include <msprof/readers.h>
#include <msprof/text.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace host {

struct CsvLayout {
    static constexpr std::size_t absent = ~std::size_t{0};

    char delimiter = ',';
    char line_break = '\n';
    std::vector<std::string> names;   // all cells of the header
    std::vector<std::size_t> sources; // for each column asked for, its cell in a row
    std::size_t used = 0;             // cells up to the last one asked for
    std::size_t greedy = absent;      // the cell that takes any surplus
    bool may_be_ragged = false;

    // Splits a row that is all of `text`, and brings it to the header's width if that loses
    // nothing. A quote opens a cell only at its start and closes it only at its end, so stray ones
    // stay text. False if one never closes, or if a line break lies outside them.
    bool split(std::string_view text, std::vector<std::string_view>& cells) const;
};

// Whether a line holds only blanks and empty cells.
inline bool is_blank_row(std::string_view line) {
    return std::ranges::all_of(line, [](char byte) {
        return msprof::is_blank(byte) || byte == ',' || byte == ';' || byte == '"';
    });
}

// Judges lines one by one until one is the header.
class HeaderSearch {
public:
    explicit HeaderSearch(std::span<const msprof_csv_column> columns) : columns_(columns) {}

    std::optional<CsvLayout> try_line(std::string_view line, char line_break);

    // Why no line so far was the header.
    const std::string& complaint() const { return complaint_; }
    bool has_seen_a_column() const { return most_found_ > 0; }

private:
    std::span<const msprof_csv_column> columns_;
    std::size_t most_found_ = 0;
    std::string complaint_;
};

// The first name of a column asked for.
std::string_view label_of(const msprof_csv_column& column);

// A cell without its blanks and enclosing quotes. Doubled quotes remain.
inline std::string_view bare(std::string_view cell, bool& was_quoted) {
    cell = msprof::trim(cell);
    was_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    return was_quoted ? msprof::trim(cell.substr(1, cell.size() - 2)) : cell;
}

// A cell's text.
std::string decode(std::string_view cell);

} // namespace host
