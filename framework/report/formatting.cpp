#include "report/formatting.hpp"

#include "base/bytes.hpp"
#include "base/threads.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace host {
namespace {

// Each `put` writes at `out` and returns the end. There is room for `most_bytes` of the value.
constexpr std::size_t most_number_bytes = 32;
constexpr std::size_t most_bytes(std::size_t text_size) {
    return 6 * text_size + most_number_bytes;
}

char* put_bytes(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* put_number(char* out, std::int64_t value) {
    return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

char* put_number(char* out, double value) {
    char* end = fmt::format_to(out, FMT_COMPILE("{}"), value);
    const bool is_whole =
        std::none_of(out, end, [](char byte) { return byte == '.' || byte == 'e'; });
    return is_whole ? put_bytes(end, ".0") : end;
}

struct JsonStyle {
    static constexpr std::string_view unknown = "null";
    static constexpr std::string_view row_start = ",\n  [";
    static constexpr char row_end = ']';

    static char* put_text(char* out, std::string_view text) {
        constexpr auto is_special = [](auto byte) {
            return (byte < 0x20) | (byte == '"') | (byte == '\\');
        };
        *out++ = '"';
        if (!has_byte(text, is_special)) {
            out = put_bytes(out, std::exchange(text, {}));
        }
        for (const char byte : text) {
            if (static_cast<unsigned char>(byte) < 0x20) {
                out = fmt::format_to(out, "\\u{:04x}", int{byte});
            } else {
                out = put_bytes(out, byte == '"' || byte == '\\' ? "\\" : "");
                *out++ = byte;
            }
        }
        *out++ = '"';
        return out;
    }
};

struct CsvStyle {
    static constexpr std::string_view unknown{};
    static constexpr std::string_view row_start{};
    static constexpr char row_end = '\n';

    static char* put_text(char* out, std::string_view text) {
        const std::size_t first = text.find_first_not_of(' ');
        const bool is_formula =
            first != std::string_view::npos &&
            std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
        // Semicolons and tabs are quoted too, since they separate cells in some spreadsheets.
        constexpr auto is_special = [](auto byte) {
            return (byte < 0x20) | (byte == '"') | (byte == ',') | (byte == ';');
        };
        if (!is_formula && !has_byte(text, is_special)) {
            return put_bytes(out, text);
        }
        out = put_bytes(out, is_formula ? "\"'" : "\"");
        for (const char byte : text) {
            out = std::fill_n(out, byte == '"' ? 2 : 1, byte);
        }
        *out++ = '"';
        return out;
    }
};

template <class Stored> Stored cell_at(const msprof_column& column, std::size_t row) {
    return column.values != nullptr ? static_cast<const Stored*>(column.values)[row]
                                    : Storage<Stored>::null;
}

std::string_view text_in(const msprof_column& column, std::size_t row, const StringPool& strings) {
    return strings[column.type == MSPROF_TEXT ? cell_at<Text>(column, row) : Text::null];
}

template <class Style>
[[gnu::always_inline]] inline char* put_cell(char* out, const msprof_column& column,
                                             std::size_t row, const StringPool& strings) {
    return with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
        const T value = cell_at<T>(column, row);
        if (is_null(value)) {
            return put_bytes(out, Style::unknown);
        }
        if constexpr (std::is_same_v<T, Text>) {
            return Style::put_text(out, strings[value]);
        } else {
            return put_number(out, value);
        }
    });
}

template <class Put> void append_with(std::string& out, std::size_t most, const Put& put) {
    static thread_local std::string room;
    room.resize(std::max(room.size(), most));
    out.append(room.data(), static_cast<std::size_t>(put(room.data()) - room.data()));
}

// The text of some rows. Its room is kept from one use to the next.
template <class Style> class alignas(64) RowText {
public:
    std::string_view text() const { return {room_.data(), size_}; }

    void format(const View& rows, std::size_t first, std::size_t last, const StringPool& strings) {
        constexpr std::size_t group = 32; // whose cache misses overlap
        size_ = 0;
        for (; first < last; first += group) {
            const std::size_t end = std::min(first + group, last);
            room_.resize(std::max(room_.size(), size_ + prefetch(rows, first, end, strings)));
            char* out = room_.data() + size_;
            for (std::size_t row = first; row < end; ++row) {
                out = put_row(out, rows, row, strings);
            }
            size_ = static_cast<std::size_t>(out - room_.data());
        }
    }

private:
    // Returns the most bytes that the rows can take.
    static std::size_t prefetch(const View& rows, std::size_t first, std::size_t last,
                                const StringPool& strings) {
        std::size_t text_size = 0;
        for (const msprof_column& column : rows.columns) {
            // A table has more columns than the processor's own prefetching can follow.
            const auto* numbers = column.type != MSPROF_TEXT
                                      ? static_cast<const std::int64_t*>(column.values)
                                      : nullptr;
            for (std::size_t row = first; row < last && numbers != nullptr; row += 8) {
                __builtin_prefetch(numbers + row);
            }
            for (std::size_t row = first; row < last && column.type == MSPROF_TEXT; ++row) {
                const std::string_view text = strings[cell_at<Text>(column, row)];
                __builtin_prefetch(text.data());
                __builtin_prefetch(text.data() + text.size());
                text_size += text.size();
            }
        }
        return most_bytes(text_size) +
               (last - first) * (rows.columns.size() + 1) * most_number_bytes;
    }

    [[gnu::flatten]] static char* put_row(char* out, const View& rows, std::size_t row,
                                          const StringPool& strings) {
        out = put_bytes(out, Style::row_start);
        for (const msprof_column& column : rows.columns) {
            out = put_cell<Style>(out, column, row, strings);
            *out++ = ',';
        }
        out -= rows.columns.empty() ? 0 : 1;
        *out++ = Style::row_end;
        return out;
    }

    std::string room_;
    std::size_t size_ = 0;
};

template <class Style>
void write_rows(const View& rows, const StringPool& strings, const Sink& sink) {
    constexpr std::size_t rows_per_chunk = 1024;
    std::vector<RowText<Style>> chunks(slot_count());
    for_each_in_order((rows.size + rows_per_chunk - 1) / rows_per_chunk,
                      [&](std::size_t index, std::uint32_t slot) {
                          chunks[slot].format(rows, index * rows_per_chunk,
                                              std::min(rows.size, (index + 1) * rows_per_chunk),
                                              strings);
                      },
                      [&](std::size_t, std::uint32_t slot) { sink(chunks[slot].text()); });
}

} // namespace

void append_number(std::string& out, std::int64_t value) {
    append_with(out, most_number_bytes, [&](char* at) { return put_number(at, value); });
}

void append_number(std::string& out, double value) {
    append_with(out, most_number_bytes, [&](char* at) { return put_number(at, value); });
}

void append_json(std::string& out, std::string_view text) {
    append_with(out, most_bytes(text.size()),
                [&](char* at) { return JsonStyle::put_text(at, text); });
}

void append_json(std::string& out, const msprof_column& column, std::size_t row,
                 const StringPool& strings) {
    append_with(out, most_bytes(text_in(column, row, strings).size()),
                [&](char* at) { return put_cell<JsonStyle>(at, column, row, strings); });
}

void append_csv(std::string& out, std::string_view text) {
    append_with(out, most_bytes(text.size()),
                [&](char* at) { return CsvStyle::put_text(at, text); });
}

void write_json_rows(const View& rows, const StringPool& strings, const Sink& sink) {
    std::size_t leading_commas = 1;
    write_rows<JsonStyle>(rows, strings, [&](std::string_view text) {
        sink(text.substr(std::exchange(leading_commas, 0)));
    });
}

void write_csv(const View& rows, const StringPool& strings, const Sink& sink) {
    std::string header;
    for (const msprof_column& column : rows.columns) {
        append_csv(header, column.name);
        header += &column == &rows.columns.back() ? '\n' : ',';
    }
    sink(header);
    write_rows<CsvStyle>(rows, strings, sink);
}

} // namespace host
