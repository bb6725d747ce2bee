// Fitting text to a terminal: its width, its colours, and names too long for it.
#pragma once

#include "base/names.hpp"

#include <cstdint>

namespace host {

// The values are those of ANSI's "select graphic rendition".
enum class Style : std::uint8_t {
    plain = 0,
    bold = 1,
    faint = 2,
    red = 31,
    green = 32,
    yellow = 33,
    blue = 34,
    magenta = 35,
    cyan = 36
};

struct Terminal {
    std::size_t width = 100;
    bool is_interactive = false;
    bool has_colour = false;

    // Honours COLUMNS, NO_COLOR and TERM=dumb.
    static Terminal on(int descriptor);

    // `text` must be printable already.
    std::string paint(const std::string& text, Style style) const;
};

// How many terminal cells the text takes.
std::size_t display_width(std::string_view text);

// At most `width` cells. A scope path keeps its end, and a C++ signature loses its return type,
// parameters and namespaces before anything else.
std::string shorten(std::string name, std::size_t width);

// Lines of at most `width` cells, broken at spaces. The last ends in "…" if `most` were too few.
Names wrap(std::string_view text, std::size_t width, std::size_t most);

// `share` of `width` cells, to an eighth of a cell.
std::string bar(double share, std::size_t width);

// "1 step", "1,024 steps"
std::string counted(std::int64_t count, std::string_view noun);

} // namespace host
