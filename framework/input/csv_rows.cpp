#include "input/csv_rows.hpp"

#include "input/text_start.hpp"

namespace host {
namespace {

constexpr std::size_t max_long_row_bytes = 1 << 20;

// As the last line of a cell of several does, when it has lost its first.
bool closes_no_quote(std::string_view cell) {
    cell = msprof::trim(cell);
    return cell.ends_with('"') && !cell.starts_with('"') && std::ranges::count(cell, '"') % 2 != 0;
}

} // namespace

RowCut cut_rows(std::string_view text, const CsvLayout& layout, bool is_last) {
    RowCut cut{.size = is_last ? text.size() : after_last(text, layout.line_break, 0)};
    std::vector<std::size_t> odd_ends;
    cut.lines = static_cast<std::int64_t>(
        find_odd_lines(text.substr(0, cut.size), layout.line_break, odd_ends));
    std::optional<std::size_t> open; // the start of a line that may run on
    std::vector<std::string_view> cells;
    for (const std::size_t end : odd_ends) {
        if (open && end - *open <= max_long_row_bytes &&
            layout.split(text.substr(*open, end - *open), cells) &&
            cells.size() == layout.names.size()) {
            cut.long_rows.push_back({*open, end});
            open.reset();
        } else {
            open = after_last(text.substr(0, end), layout.line_break, 0);
        }
    }
    if (open && !is_last && cut.size - *open <= max_long_row_bytes) {
        cut.lines -= std::ranges::count(text.substr(*open, cut.size - *open), layout.line_break);
        cut.size = *open;
    }
    return cut;
}

RowReader::RowReader(std::span<const msprof_csv_column> columns, const CsvLayout& layout,
                     StringPool& strings, Trouble& trouble)
    : layout_(layout), trouble_(trouble), cells_(columns, layout, strings, trouble),
      index_{layout.delimiter, layout.line_break, std::min(layout.used, layout.names.size() - 1)} {}

inline void RowReader::add(std::uint32_t bounds, std::string_view row, const Place& place) {
    rows_.push_back(bounds);
    lines_.push_back(place.position);
    // Only a warning, since healthy exports end like this too.
    if (ends_text(row)) [[unlikely]] {
        trouble_.warn(place, "the last line has no line break: if the file was cut off, later rows "
                             "are lost and the last value may be too short");
    }
}

// Splits the row, and says why it cannot be used, if so.
const char* RowReader::fault_of(std::string_view row) {
    if (row.find('\0') != std::string_view::npos) {
        return "NUL bytes, so part of the file was zero-filled";
    }
    if (!layout_.split(row, split_)) {
        return "a quote is never closed";
    }
    if (std::ranges::any_of(split_, closes_no_quote)) {
        return "a quote is closed that was never opened";
    }
    if (split_.size() > layout_.names.size()) {
        return "the cells do not line up with the header";
    }
    const bool is_ragged = layout_.may_be_ragged && split_.size() > layout_.used && !ends_text(row);
    return split_.size() == layout_.names.size() || is_ragged
               ? nullptr
               : "fewer cells than the header, as if cut off";
}

void RowReader::add_irregular(std::string_view row, const Place& place) {
    if (const char* fault = fault_of(row)) {
        trouble_.lost(place, std::string("rows dropped: ") + fault);
        return;
    }
    if (split_.size() < layout_.names.size()) {
        trouble_.lost(place, "rows have lost a cell, so the figures taken from them may be those "
                             "of the next column; mend or delete these rows");
    }
    std::uint32_t* const bounds = index_.room_for(layout_.used + 1);
    bounds[0] = static_cast<std::uint32_t>(row.begin() - text_.begin() - 1);
    for (std::size_t i = 0; i < layout_.used; ++i) {
        bounds[i + 1] = static_cast<std::uint32_t>(split_[i].end() - text_.begin());
    }
    add(static_cast<std::uint32_t>(index_.bounds_used), row, place);
    index_.bounds_used += layout_.used + 1;
}

const msprof_csv_rows* RowReader::read(std::string_view text, const RowCut& cut, Place first_line) {
    text_ = text;
    index_csv(text, index_);
    rows_.clear();
    lines_.clear();
    const std::size_t width = layout_.names.size();
    auto long_row = cut.long_rows.begin();
    std::size_t start = 0;
    std::size_t read_to = 0; // ahead of `start` within a long row
    Place place = first_line;
    for (const CsvIndex::Line& line : index_.lines) {
        const std::string_view row(text.data() + start, line.end - start);
        if (long_row != cut.long_rows.end() && long_row->start == start) {
            read_to = (long_row++)->end;
            add_irregular(text.substr(start, read_to - start), place);
        } else if (start >= read_to && !is_blank_row(row)) {
            if (line.delimiters + 1 == width && !line.is_irregular) [[likely]] {
                add(line.bounds, row, place);
            } else {
                add_irregular(row, place);
            }
        }
        start = line.end + 1;
        ++place.position;
    }
    return cells_.convert(first_line.path, {text.data(), index_.bounds.data(), rows_, lines_});
}

} // namespace host
