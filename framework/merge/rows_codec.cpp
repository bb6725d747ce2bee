#include "merge/rows_codec.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cstring>

namespace host {
namespace {

template <class T> void put(std::string& out, T value) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_text(std::string& out, std::string_view text) {
    put(out, static_cast<std::uint32_t>(text.size()));
    out += text;
}

// Numbers the strings of some rows in the order they appear.
class Dictionary {
public:
    // An array by id is quickest, unless clearing it would cost more than the rows themselves.
    Dictionary(const StringPool& strings, std::size_t rows)
        : strings_(strings), by_id_(strings.size() / 16 <= rows ? strings.size() : 0),
          hashed_(by_id_.empty() ? 2 * rows : 0) {}

    std::uint32_t size() const { return static_cast<std::uint32_t>(order_.size()); }

    std::uint32_t number_of(Text id) {
        std::uint32_t& number = by_id_.empty() ? hashed_[id] : by_id_[index_of(id)];
        if (number == 0 && id != Text::null) {
            order_.push_back(id);
            number = size();
        }
        return number;
    }

    // Also starts to bring the strings into the cache.
    std::size_t encoded_size() const {
        std::size_t bytes = 0;
        for (const Text id : order_) {
            bytes += sizeof(std::uint32_t) + strings_[id].size();
            __builtin_prefetch(strings_[id].data());
        }
        return bytes;
    }

    void write(std::string& out) const {
        for (const Text id : order_) {
            put_text(out, strings_[id]);
        }
    }

private:
    const StringPool& strings_;
    std::vector<std::uint32_t> by_id_;
    boost::unordered_flat_map<Text, std::uint32_t> hashed_;
    std::vector<Text> order_;
};

class Cursor {
public:
    explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

    static void require(bool condition) {
        if (!condition) {
            throw std::runtime_error("its rows are malformed");
        }
    }

    std::string_view take(std::uint64_t size) {
        require(size <= bytes_.size());
        const std::string_view taken = bytes_.substr(0, size);
        bytes_.remove_prefix(size);
        return taken;
    }

    template <class T> T take() {
        T value;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

    std::string_view take_text() { return take(take<std::uint32_t>()); }

private:
    std::string_view bytes_;
};

} // namespace

std::string encode_rows(const View& rows, const StringPool& strings) {
    Dictionary dictionary(strings, rows.size);
    std::string columns;
    columns.reserve(rows.columns.size() * (rows.size * 8 + 64));
    std::uint32_t column_count = 0;
    for (const msprof_column& column : rows.columns) {
        with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
            const std::span values(static_cast<const T*>(column.values),
                                   column.values != nullptr ? rows.size : 0);
            // The first column stays even if it is all unknown, so the bytes vouch for the row
            // count.
            if (values.empty() || (column_count > 0 && std::ranges::all_of(values, is_null<T>))) {
                return;
            }
            ++column_count;
            put(columns, static_cast<std::uint8_t>(column.type));
            put_text(columns, column.name);
            const std::size_t first = columns.size();
            columns.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
            if constexpr (std::is_same_v<T, Text>) {
                std::uint32_t number = 0;
                for (std::size_t row = 0; row < values.size(); ++row) {
                    if (row == 0 || values[row] != values[row - 1]) {
                        number = dictionary.number_of(values[row]);
                    }
                    std::memcpy(&columns[first + row * sizeof number], &number, sizeof number);
                }
            }
        });
    }
    std::string out;
    out.reserve(16 + dictionary.encoded_size() + columns.size());
    put<std::uint64_t>(out, column_count > 0 ? rows.size : 0);
    put(out, dictionary.size());
    put(out, column_count);
    dictionary.write(out);
    out += columns;
    return out;
}

Table decode_rows(std::string_view bytes, StringPool& strings) {
    Cursor cursor(bytes);
    const auto row_count = cursor.take<std::uint64_t>();
    const auto string_count = cursor.take<std::uint32_t>();
    const auto column_count = cursor.take<std::uint32_t>();
    Cursor::require(row_count <= bytes.size() / 4 && column_count <= 2000);
    std::vector<msprof_string> texts{{"", 0}};
    while (texts.size() <= string_count) {
        const std::string_view text = cursor.take_text();
        texts.push_back({text.data(), text.size()});
    }
    std::vector<Text> ids(texts.size());
    strings.intern(texts, ids);
    Table table;
    table.resize(row_count);
    for (std::uint32_t i = 0; i < column_count; ++i) {
        const auto type = cursor.take<std::uint8_t>();
        Cursor::require(type >= MSPROF_INT && type <= MSPROF_TEXT);
        const std::string_view name = cursor.take_text();
        with_stored_type(static_cast<Type>(type), [&]<class T>(T) {
            const std::string_view stored = cursor.take(row_count * sizeof(T));
            const std::span<T> values = table.values<T>(name);
            std::ranges::copy(stored, reinterpret_cast<char*>(values.data()));
            if constexpr (std::is_same_v<T, Text>) {
                for (Text& value : values) {
                    Cursor::require(index_of(value) < ids.size());
                    value = ids[index_of(value)];
                }
            }
        });
    }
    return table;
}

} // namespace host
