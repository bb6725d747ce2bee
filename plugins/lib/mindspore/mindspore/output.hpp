// Text for the `mindspore` export, with numbers as Python prints them.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace mindspore {

inline constexpr const char* export_format = "mindspore";

// value / 10^decimals, printed as the nearest double would be. At most nine decimals.
struct Scaled {
    std::int64_t value;
    int decimals;
};

// A buffer that keeps its memory when cleared.
class Output {
public:
    std::string_view text() const { return {bytes_.data(), size_}; }
    std::size_t size() const { return size_; }
    void clear() { size_ = 0; }

    template <class... Parts> Output& add(const Parts&... parts) {
        (put(parts), ...);
        return *this;
    }

    // The parts, then spaces up to `width` bytes, then one more.
    template <std::size_t Width, class... Parts> Output& padded(const Parts&... parts) {
        const std::size_t least = size_ + Width;
        add(parts...);
        std::memset(room(Width + 1), ' ', Width + 1);
        size_ = std::max(size_, least) + 1;
        return *this;
    }

private:
    static constexpr std::size_t longest_number = 32;

    char* room(std::size_t bytes) {
        if (size_ + bytes > bytes_.size()) [[unlikely]] {
            bytes_.resize(2 * (size_ + bytes));
        }
        return bytes_.data() + size_;
    }

    void put(char c) {
        *room(1) = c;
        ++size_;
    }

    void put(std::string_view text) { size_ += text.copy(room(text.size()), text.size()); }

    template <class Number, class... Style> void put_number(Number value, Style... style) {
        char* const at = room(longest_number);
        size_ += std::to_chars(at, at + longest_number, value, style...).ptr - at;
    }

    void put(std::integral auto value) { put_number(value); }

    void put(double value) {
        if (value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= 1e16)) {
            put_number(value, std::chars_format::scientific);
            return;
        }
        const std::size_t first = size_;
        put_number(value, std::chars_format::fixed);
        put(text().find('.', first) == std::string_view::npos ? ".0" : "");
    }

    void put(Scaled number) {
        constexpr std::array<std::int64_t, 10> powers{
            1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
        const std::int64_t unit = powers.at(number.decimals);
        // Up to 15 digits, the shortest decimal that reads back as the double is the exact one.
        if (number.value <= unit / 10'000 || number.value >= 1'000'000'000'000'000) {
            put(static_cast<double>(number.value) / static_cast<double>(unit));
            return;
        }
        put(number.value / unit);
        const std::size_t point = size_;
        put(unit + number.value % unit); // a 1, then the fraction with its leading zeros
        bytes_[point] = '.';
        while (size_ > point + 2 && bytes_[size_ - 1] == '0') {
            --size_;
        }
    }

    std::vector<char> bytes_;
    std::size_t size_ = 0;
};

} // namespace mindspore
