#include "report/formatting.hpp"

#include "base/threads.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace host {
namespace {

// Written without an early exit so that the compiler vectorises it.
template <class Predicate> bool has_any(std::string_view text, Predicate is_special) {
    unsigned char found = 0;
    for (const char byte : text) {
        found |= is_special(static_cast<unsigned char>(byte)) ? 1 : 0;
    }
    return found != 0;
}

constexpr auto needs_json_escape = [](unsigned char byte) {
    return byte < 0x20 || byte == '"' || byte == '\\';
};

void prefetch_rows(const View& rows, std::size_t first, std::size_t count,
                   const StringPool& strings) {
    for (const msprof_column& column : rows.columns) {
        if (column.type == MSPROF_TEXT && column.values != nullptr) {
            strings.prefetch({static_cast<const Text*>(column.values) + first, count});
        }
    }
}

template <class AppendText>
void append_cell(std::string& out, const msprof_column& column, std::size_t row,
                 const StringPool& strings, std::string_view unknown, AppendText append_text) {
    with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
        const T value =
            column.values != nullptr ? static_cast<const T*>(column.values)[row] : Storage<T>::null;
        if (is_null(value)) {
            out += unknown;
        } else if constexpr (std::is_same_v<T, Text>) {
            append_text(strings[value]);
        } else {
            append_number(out, value);
        }
    });
}

} // namespace

void append_number(std::string& out, std::int64_t value) {
    const fmt::format_int digits(value);
    out.append(digits.data(), digits.size());
}

void append_number(std::string& out, double value) {
    std::array<char, 32> buffer{};
    const std::string_view digits(buffer.data(),
                                  fmt::format_to(buffer.data(), FMT_COMPILE("{}"), value));
    out += digits;
    out += digits.find_first_of(".e") == std::string_view::npos ? ".0" : "";
}

void append_json(std::string& out, std::string_view text) {
    out += '"';
    if (!has_any(text, needs_json_escape)) {
        out += std::exchange(text, {});
    }
    for (const char byte : text) {
        if (!needs_json_escape(static_cast<unsigned char>(byte))) {
            out += byte;
        } else {
            out += byte < 0x20 ? fmt::format("\\u{:04x}", int{byte}) : std::string{'\\', byte};
        }
    }
    out += '"';
}

void append_json(std::string& out, const msprof_column& column, std::size_t row,
                 const StringPool& strings) {
    append_cell(out, column, row, strings, "null",
                [&](std::string_view text) { append_json(out, text); });
}

void append_csv(std::string& out, std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    const bool is_formula =
        first != std::string_view::npos &&
        std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
    // Semicolons and tabs are quoted too, since they separate cells in some spreadsheets.
    if (!is_formula && !has_any(text, [](unsigned char byte) {
            return byte < 0x20 || byte == '"' || byte == ',' || byte == ';';
        })) {
        out += text;
        return;
    }
    out += is_formula ? "\"'" : "\"";
    for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;
         text.remove_prefix(quote + 1)) {
        out.append(text.substr(0, quote)).append("\"\"");
    }
    out.append(text).push_back('"');
}

void append_csv_row(std::string& out, const View& rows, std::size_t row,
                    const StringPool& strings) {
    for (const msprof_column& column : rows.columns) {
        append_cell(out, column, row, strings, "",
                    [&](std::string_view text) { append_csv(out, text); });
        out += &column == &rows.columns.back() ? '\n' : ',';
    }
}

std::string csv_header(const View& rows) {
    std::string out;
    for (const msprof_column& column : rows.columns) {
        append_csv(out, column.name);
        out += &column == &rows.columns.back() ? '\n' : ',';
    }
    return out;
}

void format_rows(const View& rows, const StringPool& strings,
                 const std::function<void(std::string&, std::size_t)>& format, const Sink& sink) {
    constexpr std::size_t rows_per_chunk = 2048;
    constexpr std::size_t lookahead = 64;
    const std::size_t count = rows.size;
    if (count == 0) {
        return;
    }
    struct alignas(64) Chunk {
        std::string text;
    };
    std::vector<Chunk> chunks(slot_count());
    for_each_in_order((count + rows_per_chunk - 1) / rows_per_chunk,
                      [&](std::size_t index, std::uint32_t slot) {
                          chunks[slot].text.clear();
                          for (std::size_t row = index * rows_per_chunk;
                               row < std::min(count, (index + 1) * rows_per_chunk); ++row) {
                              if (row % lookahead == 0) {
                                  prefetch_rows(rows, row, std::min(lookahead, count - row),
                                                strings);
                              }
                              format(chunks[slot].text, row);
                          }
                      },
                      [&](std::size_t, std::uint32_t slot) { sink(chunks[slot].text); });
}

} // namespace host
