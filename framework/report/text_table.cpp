#include "report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace host {

std::size_t display_width(std::string_view text) {
    // fmt pads by display width, so the padding it adds gives the width away.
    const std::size_t field = 2 * text.size() + 1;
    return field + text.size() - fmt::formatted_size("{:{}}", text, field);
}

void TextTable::add(Names cells) {
    std::ranges::transform(cells, cells.begin(), printable);
    cells.resize(alignment_.size());
    rows_.push_back(std::move(cells));
}

std::string TextTable::render(std::string_view indent) const {
    std::vector<std::size_t> widths(alignment_.size());
    for (const Names& row : rows_) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
            widths[i] = std::max(widths[i], display_width(row[i]));
        }
    }
    std::string out;
    for (const Names& row : rows_) {
        std::string line(indent);
        for (std::size_t i = 0; i < widths.size(); ++i) {
            const std::string padding(widths[i] - display_width(row[i]), ' ');
            line += (alignment_[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
        }
        out.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
    }
    return out;
}

} // namespace host
