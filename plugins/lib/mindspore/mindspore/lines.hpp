// The lines of MindSpore's text files that hold no whole record.
#pragma once

#include <mindspore/files.hpp>
#include <mindspore/scanner.hpp>

namespace mindspore {

// The host takes no span that starts or lasts beyond these.
inline constexpr std::int64_t latest_start_ns = (std::int64_t{1} << 62) - 1;
inline constexpr std::int64_t longest_duration_ns = (std::int64_t{1} << 53) - 1;

// A title, a header or its rule, in a file whose records each have a time and other numbers.
inline bool is_heading(const msprof::LineBatch& lines, std::size_t index) {
    if (lines.place(index).position > 8 || lines.is_open(index)) [[likely]] {
        return false;
    }
    int numbers = 0;
    for (std::string_view line = lines[index]; !line.empty();) {
        numbers += msprof::parse_decimal(take_last_word(line), 0) ? 1 : 0;
    }
    constexpr int digits_of_a_time = 9;
    const std::string_view line = lines[index];
    return numbers < 2 &&
           std::ranges::search_n(line, digits_of_a_time, true, {}, msprof::detail::is_digit)
               .empty();
}

// Counts a line as lost. `form` says what it should have looked like.
[[gnu::cold]] inline void report_line(const msprof::Context& context,
                                      const msprof::LineBatch& lines, std::size_t index,
                                      std::string_view form) {
    context.error(lines.place(index),
                  lines.is_open(index) ? "the file ends within a line"
                                       : "a record is not of the form '" + std::string(form) + "'");
}

// For a line that is used although its end may be missing.
inline void warn_if_open(const msprof::Context& context, const msprof::LineBatch& lines,
                         std::size_t index) {
    if (lines.is_open(index)) [[unlikely]] {
        context.warn(lines.place(index), "the last line has no line break, as if cut off");
    }
}

// For files whose entries end in NUL. The host reports a whole sector of NULs, but such a file may
// be smaller than that.
inline void report_zeroed_start(const msprof::Context& context, const SliceRun& run) {
    constexpr std::size_t sector = 512;
    const std::string head = context.peek(run, sector);
    const std::size_t zeros = std::min(head.find_first_not_of('\0'), head.size());
    if (zeros > 1 && zeros < sector) {
        context.error(run.front(), "the file begins with NUL bytes: it was zero-filled");
    }
}

} // namespace mindspore
