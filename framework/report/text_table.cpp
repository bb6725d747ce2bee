#include "report/text_table.hpp"

#include <algorithm>
#include <numeric>

namespace host {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_name = 12;

} // namespace

void TextTable::add(Names cells, std::vector<Style> styles) {
    std::ranges::transform(cells, cells.begin(), printable);
    cells.resize(alignment_.size());
    rows_.push_back({std::move(cells), std::move(styles)});
}

std::vector<std::size_t> TextTable::widths(std::size_t room) const {
    std::vector<std::size_t> widths(alignment_.size());
    for (const Row& row : rows_) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
            widths[i] = std::max(widths[i], display_width(row.cells[i]));
        }
    }
    for (std::size_t i = 0; i < widths.size(); ++i) {
        widths[i] = alignment_[i] == 'n' ? std::min(widths[i], room) : widths[i];
    }
    // The widest column of names gives way first.
    for (std::size_t needed = std::reduce(widths.begin(), widths.end(), gap * widths.size());
         needed > room + gap; --needed) {
        std::size_t* widest = nullptr;
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (alignment_[i] == 'n' &&
                widths[i] > (widest != nullptr ? *widest : narrowest_name)) {
                widest = &widths[i];
            }
        }
        if (widest == nullptr) {
            break;
        }
        --*widest;
    }
    return widths;
}

std::string TextTable::render(std::string_view indent, const Terminal& terminal) const {
    const std::vector<std::size_t> width = widths(terminal.width - indent.size());
    std::string out;
    for (const Row& row : rows_) {
        std::string line(indent);
        for (std::size_t i = 0; i < width.size(); ++i) {
            const std::string cell =
                alignment_[i] == 'n' ? shorten(row.cells[i], width[i]) : row.cells[i];
            const std::size_t padding = width[i] - display_width(cell);
            line.append(alignment_[i] == 'r' ? padding : 0, ' ');
            line += terminal.paint(cell, i < row.styles.size() ? row.styles[i] : Style::plain);
            line.append(alignment_[i] == 'r' ? gap : padding + gap, ' ');
        }
        out.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
    }
    return out;
}

} // namespace host
