// The vectorised passes over text. Each may read up to 64 bytes past the end of its input.
#pragma once

#include <msprof/abi.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace host {

// Stores where each line ends: at `line_break`, or at `other_break`, which may be the same. `ends`
// needs room for two more than the text has bytes.
struct LineCount {
    std::size_t ends = 0;
    bool has_nul = false;
};
LineCount index_lines(std::string_view text, char line_break, char other_break,
                      std::uint32_t* ends);

// Returns the number of line breaks, and appends where each line with an odd number of quotes ends.
std::size_t find_odd_lines(std::string_view text, char line_break, std::vector<std::size_t>& ends);

// Where the lines of a CSV text end, and where their first cells do.
struct CsvIndex {
    struct Line {
        std::uint32_t end;        // of the text, before the line break
        std::uint32_t delimiters; // outside quotes
        std::uint32_t bounds;     // where its own begin, if it has the wanted delimiters
        bool is_irregular;        // has a NUL or an open quote
    };

    char delimiter = ',';
    char line_break = '\n';
    std::size_t wanted = 0; // delimiters to locate per line

    std::vector<Line> lines;
    // For each line that has enough: the position before it, `wanted` delimiters, and its end.
    std::vector<std::uint32_t> bounds;
    std::size_t bounds_used = 0;

    std::uint32_t* room_for(std::size_t count) {
        if (bounds.size() < bounds_used + count) [[unlikely]] {
            bounds.resize(2 * (bounds_used + count));
        }
        return bounds.data() + bounds_used;
    }
};
void index_csv(std::string_view text, CsvIndex& index);

enum class JsonEnd : std::uint8_t {
    more,    // the text ran out
    closed,  // the array's closing bracket is next
    damaged, // the next element is not a sound object
};
inline constexpr int max_json_depth = 1024;

// Appends the whole objects at the start of `text`, which begins between two elements of an array,
// and removes them and the separators after them from it.
JsonEnd split_json(std::string_view& text, std::vector<msprof_string>& elements);

} // namespace host
