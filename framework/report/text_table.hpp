// Aligned columns for a terminal.
#pragma once

#include "base/names.hpp"

namespace host {

// How many terminal cells the text takes.
std::size_t display_width(std::string_view text);

class TextTable {
public:
    // One letter a column: 'l' or 'r'.
    explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

    // Control characters in the cells are made visible.
    void add(Names cells);
    std::string render(std::string_view indent = "") const;

private:
    std::string alignment_;
    std::vector<Names> rows_;
};

} // namespace host
