// Aligned columns for a terminal.
#pragma once

#include "terminal/terminal.hpp"

namespace host {

class TextTable {
public:
    // One letter a column: 'l', 'r', or 'n' for names, which are shortened to fit the terminal.
    explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

    // Control characters in the cells are made visible.
    void add(Names cells, std::vector<Style> styles = {});
    bool empty() const { return rows_.empty(); }
    std::string render(std::string_view indent = "", const Terminal& terminal = {}) const;

private:
    struct Row {
        Names cells;
        std::vector<Style> styles;
    };

    std::vector<std::size_t> widths(std::size_t room) const;

    std::string alignment_;
    std::vector<Row> rows_;
};

} // namespace host
